"""Runs in the history. A run is all that one model or judge has produced here.

Each of its entries holds a plan ([samples, prompt ids] pairs), a group of results, or one failed
call, which is retracted when that call is made again. The first also holds the actor.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

from auditor.db import reads
from auditor.db.dialects import MANY
from auditor.db.patience import retried
from auditor.db.reads import R
from auditor.db.remote import Rivals
from auditor.db.rows import ActorRow, Entry
from auditor.db.writer import Appender
from auditor.domain.entries import ImportBody, RunBody, WithdrawBody
from auditor.errors import InputError, OvertakenError
from auditor.history.actors import MAX_NAME, tidy
from auditor.history.log import having, in_order
from auditor.history.store import Store
from auditor.providers.endpoint import EndpointError
from auditor.util.ids import stable_id
from auditor.util.words import pluralize, title

if TYPE_CHECKING:
    from auditor.providers.client import Client

_SEVERAL_RUBRICS = "It judges under several rubrics. Results gives its error rate under each."


@dataclass
class Run:
    """What a model or judge has produced: since it was last started, or in all."""

    id: int
    kind: str
    name: str
    config: dict[str, Any]
    rubric: str | None = None
    at: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    """A model's outcomes; a judge's `verdicts`, `no_verdict` and `failed`."""
    tokens_in: int = 0
    tokens_out: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def contents(self) -> str:
        words = {"verdicts": "judged", "no_verdict": "with no verdict"}
        parts = [f"{n:,} {words.get(k) or title(k).lower()}" for k, n in self.counts.items() if n]
        return ", ".join(parts) or "nothing new"

    @property
    def used(self) -> str:
        return f"{pluralize(self.tokens_in, 'token')} in, {self.tokens_out:,} out"

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"counts": dict(self.counts), "id": str(self.id)}


def _entries(store: Store) -> list[tuple[Entry, RunBody]]:
    """Every run's entries, oldest first.

    Format 0001 holds the verdicts of built-in judges and of the studies' judges as imports, each
    of which is given here with the body that it would have today.
    """
    with store.lock:
        imports, steps = store.of_kind(ImportBody), store.of_kind(RunBody)
    entries: list[tuple[Entry, RunBody]] = [(entry, entry.body) for entry in steps]
    for entry in imports:
        if any(source.format == "judge" for source in entry.body.sources):
            with store.db.read() as connection:
                for _, judge in reads.rows(connection, ActorRow, entry.seq - 1, entry.seq):
                    body = RunBody(judge.id, "judge", entry.body.rubric, entry.body.counts)
                    entries.append((entry, body))
    return sorted(entries, key=lambda pair: in_order(pair[0]))


def runs(store: Store) -> list[Run]:
    """Every run that hasn't been withdrawn, oldest first."""
    store.sync()
    actors, by_actor = store.actors, dict[int, Run]()
    for entry, body in _entries(store):
        if body.of not in by_actor and (name := actors.name(body.of)):
            by_actor[body.of] = Run(body.of, body.actor_kind, name, actors.config(body.of))
        if run := by_actor.get(body.of):
            if body.rubric and run.rubric not in (None, body.rubric):
                run.notes.append(_SEVERAL_RUBRICS)
            run.at, run.rubric = entry.at, body.rubric or run.rubric
            run.counts.update(body.counts)
            run.tokens_in += body.tokens[0]
            run.tokens_out += body.tokens[1]
            run.notes = list(dict.fromkeys([*run.notes, *body.notes]))
    return list(by_actor.values())


def withdraw(store: Store, kind: str, name: str) -> Run:
    with store.append() as writer:
        named = [run for run in runs(store) if (run.kind, run.name) == (kind, tidy(kind, name))]
        if not named:
            raise InputError(f"No {kind} called “{name}” was run here. `auditor runs` lists them.")
        for entry, body in _entries(store):
            if body.of == named[0].id:
                writer.entry(WithdrawBody(), target=entry.id)
    return named[0]


def limited(order: list[int], limit: int | None) -> list[int]:
    if limit is not None and limit < 1:
        raise InputError("The limit is at least 1. Leave it out to run everything.")
    return order[:limit]


def actor_for(store: Store, kind: str, config: Mapping[str, Any], name: str | None) -> ActorRow:
    """The model or judge with just this configuration: one to resume, or a new one."""
    store.sync()
    if store.db.is_packet:
        raise InputError("A packet is for reviewing. Run models and judges in its project.")
    actors, text = store.actors, json.dumps(config, sort_keys=True)
    wanted = tidy(kind, name or config["model"][:MAX_NAME])
    id_ = stable_id(kind, text, wanted)
    for known, called in actors.names(kind).items():
        same = actors.config(known) == json.loads(text)
        if same and (not name or known == id_ or called == wanted):
            return ActorRow(known, kind, called, text)
    numbered = (f"{wanted[: MAX_NAME - 8]} ({n})" if n > 1 else wanted for n in count(1))
    return ActorRow(id_, kind, next(n for n in numbered if not actors.named(kind, n)), text)


class RunRecorder:
    """Writes a run's entries, from when it is started or resumed until it stops.

    `client` is None for a judge on this computer.
    """

    def __init__(
        self,
        store: Store,
        actor: ActorRow,
        client: "Client | None",
        rubric: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._store, self._actor, self._client, self._notes = store, actor, client, notes
        self._seq_read, self._tokens_recorded, self._notes_recorded = 0, (0, 0), 0
        self._has_entries = False
        self._plan: dict[int, list[int]] = {}
        self.run = Run(actor.id, actor.kind, actor.name, json.loads(actor.config or "{}"), rubric)
        self.last_failure = ""

    def new_rows(self, kind: type[R]) -> Iterator[tuple[Entry, R]]:
        """The rows that runs of this actor have stored since the last call, in any process."""
        store, after = self._store, self._seq_read
        self._seq_read = until = store.seq
        if self._actor.id in store.actors.names(self._actor.kind):
            new = (store.entries[seq] for seq in range(after + 1, until + 1) if store.counts(seq))
            own = {e.seq: e for e in having(RunBody, new) if e.body.of == self._actor.id}
            if own:
                self._has_entries = True
                with store.db.read() as connection:
                    for seq, row in reads.rows(connection, kind, min(own) - 1, max(own)):
                        if seq in own:
                            yield own[seq], row

    @property
    def lacks_actor(self) -> bool:
        """Whether the run has yet to store its actor. An import's copy may be withdrawn."""
        return not (self._has_entries and self._store.actors.name(self._actor.id))

    @retried
    def save(self, count: int, write: Callable[[Appender], object]) -> None:
        """Store so many results. Within `write`, `new_rows` has all that other windows stored."""
        store, rivals = self._store, Rivals([RunBody.kind], naming=self._actor.id)
        before = self.run.counts.copy(), self._plan, self._tokens_recorded, self._notes_recorded
        try:
            with store.append(rivals) if count < MANY else store.write(rivals) as writer:
                write(writer)
        except OvertakenError:
            self.run.counts, self._plan, self._tokens_recorded, self._notes_recorded = before
            raise

    def begin(self, writer: Appender) -> None:
        """Start a write, with the actor and the plan if the project doesn't have them."""
        if self.lacks_actor:
            writer.add(writer.entry(self._about()), [self._actor])
        if self._plan:
            writer.entry(self._about().replace(plan=list(self._plan.items())))
            self._plan = {}

    def plan(self, samples: Mapping[int, int]) -> None:
        """Say how many responses each prompt is meant to get. The first write records it."""
        known: dict[int, int] = {}
        for entry in self._store.of_kind(RunBody):
            if entry.body.of == self._actor.id:
                for number, prompts in entry.body.plan:
                    known.update((id_, max(number, known.get(id_, 0))) for id_ in prompts)
        self._plan = {}
        for id_, number in samples.items():
            if number > known.get(id_, 0):
                self._plan.setdefault(number, []).append(id_)

    def entry(self, writer: Appender, counts: Mapping[str, int]) -> Entry:
        """An entry for results, which also takes the tokens and notes not yet recorded."""
        body, run = self._about().replace(counts=dict(counts)), self._updated()
        run.counts.update(counts)
        if "failed" not in counts:
            (sent, received), notes = self._tokens_recorded, run.notes[self._notes_recorded :]
            tokens = run.tokens_in - sent, run.tokens_out - received
            body = body.replace(tokens=tokens, notes=tuple(notes))
            self._tokens_recorded = run.tokens_in, run.tokens_out
            self._notes_recorded = len(run.notes)
        return writer.entry(body)

    def _about(self) -> RunBody:
        return RunBody(self._actor.id, self._actor.kind, self.run.rubric)

    def _updated(self) -> Run:
        run, client = self.run, self._client
        run.tokens_in, run.tokens_out = client.meter.tokens if client else (0, 0)
        run.notes = [*self._notes, *(client.changes if client else ())]
        return run

    def status(self, done: int, total: int) -> tuple[str, int, int]:
        """The arguments for a progress callback."""
        client, run, step = self._client, self._updated(), f"{done:,} of {total:,}"
        if not client:
            return f"Judging: {step}", done, total
        if run.counts["failed"]:
            step += f" ({run.counts['failed']:,} failed)"
        if client.meter.stopping.is_set():
            step += " · stopping once the calls under way end"
        elif client.paused:
            step += " · waiting, as the server asks"
        return f"{step} · {run.used}", done, total

    def finish(self, has_results: bool) -> Run:
        """Raises if calls failed and the run has no results, not even from before."""
        run, failure = self._updated(), self.last_failure
        if run.counts["failed"]:
            if not has_results:
                raise EndpointError(f"Every call failed. Check the settings. {failure}")
            run.notes.append(f"Run it again to retry the failed calls. The last: {failure}")
        return run
