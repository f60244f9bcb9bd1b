"""Runs in the history. A run is one model's or judge's entries of the kind "run".

The first holds the actor. Each later one holds a plan ([samples, prompt ids] pairs), a group of
results, or one failed call, which is retracted when that call is made again.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

from auditor.db import reads
from auditor.db.reads import R
from auditor.db.rows import ActorRow, Entry
from auditor.db.writer import Writer
from auditor.domain.entries import RunBody, WithdrawBody
from auditor.errors import InputError
from auditor.history.actors import MAX_NAME, tidy
from auditor.history.log import having
from auditor.history.store import Store
from auditor.util.ids import stable_id
from auditor.util.words import pluralize, title

if TYPE_CHECKING:
    from auditor.providers.client import Client


@dataclass
class Run:
    """What a model or judge has produced: in one sitting, or in all."""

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


def runs(store: Store) -> list[Run]:
    """Every run that hasn't been withdrawn, oldest first."""
    store.sync()
    with store.lock:
        entries, actors = store.of_kind(RunBody), store.actors
    found: dict[int, Run] = {}
    for entry in entries:
        body, id_ = entry.body, entry.body.of
        if id_ not in found and actors.name(id_):
            found[id_] = Run(id_, body.actor_kind, actors.name(id_), actors.config(id_))
        if run := found.get(id_):
            run.at, run.rubric = entry.at, body.rubric
            run.counts.update(body.counts)
            run.tokens_in += body.tokens[0]
            run.tokens_out += body.tokens[1]
            run.notes = list(dict.fromkeys([*run.notes, *body.notes]))
    return list(found.values())


def withdraw(store: Store, kind: str, name: str) -> Run:
    with store.write() as writer:
        listed = [run for run in runs(store) if (run.kind, run.name) == (kind, tidy(kind, name))]
        if not listed:
            raise InputError(f"No {kind} called “{name}” was run here. `auditor runs` lists them.")
        for entry in store.of_kind(RunBody):
            if entry.body.of == listed[0].id:
                writer.entry(WithdrawBody(), target=entry.id)
    return listed[0]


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
    """One go at a run: it writes the run's entries and counts what they hold."""

    def __init__(self, store: Store, actor: ActorRow, client: "Client", rubric: str | None) -> None:
        self._store, self._actor, self._client = store, actor, client
        self._read, self._tokens, self._changes = 0, (0, 0), 0
        config = json.loads(actor.config or "{}")
        self.run = Run(actor.id, actor.kind, actor.name, config, rubric)
        self.last_failure = ""
        self._plan: dict[int, list[int]] = {}

    def news(self, kind: type[R]) -> Iterator[tuple[Entry, R]]:
        """The rows that runs of this actor have stored since the last call, in any process."""
        store, after = self._store, self._read
        self._read = until = store.seq
        if self._actor.id in store.actors.names(self._actor.kind):
            new = (store.entries[seq] for seq in range(after + 1, until + 1) if store.counts(seq))
            own = {e.seq: e for e in having(RunBody, new) if e.body.of == self._actor.id}
            if own:
                with store.db.read() as connection:
                    for seq, row in reads.rows(connection, kind, min(own) - 1, max(own)):
                        if seq in own:
                            yield own[seq], row

    def begin(self, writer: Writer) -> None:
        """Start a write, with the actor and the plan if the project doesn't have them."""
        if self._actor.id not in self._store.actors.names(self._actor.kind):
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

    def entry(self, writer: Writer, counts: Mapping[str, int]) -> Entry:
        """An entry for results, which also takes the tokens and changes not yet recorded."""
        body = self._about().replace(counts=dict(counts))
        self.run.counts.update(counts)
        if "failed" not in counts:
            tokens, changes = self._client.meter.tokens, self._client.changes[self._changes :]
            used = tuple(now - before for now, before in zip(tokens, self._tokens, strict=True))
            body = body.replace(tokens=used, notes=tuple(changes))
            self._tokens, self._changes = tokens, self._changes + len(changes)
        return writer.entry(body)

    def _about(self) -> RunBody:
        return RunBody(self._actor.id, self._actor.kind, self.run.rubric)

    def status(self, total: int) -> tuple[str, int, int]:
        """What a progress callback is given."""
        client, run = self._client, self.run
        run.tokens_in, run.tokens_out = client.meter.tokens
        done = run.counts.total()
        step = f"{done:,} of {total:,}" + (
            f" ({run.counts['failed']:,} failed)" if run.counts["failed"] else ""
        )
        if client.meter.stopping.is_set():
            step += " · stopping once the calls under way end"
        elif client.paused:
            step += " · waiting, as the server asks"
        return f"{step} · {run.used}", done, total

    def finish(self) -> Run:
        run = self.run
        run.tokens_in, run.tokens_out = self._client.meter.tokens
        run.notes += self._client.changes
        if run.counts["failed"]:
            run.notes.append(
                f"Run it again to retry the failed calls. The last: {self.last_failure}"
            )
        return run
