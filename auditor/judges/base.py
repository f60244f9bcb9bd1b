"""The interface of every judge: it is shown cases, and gives verdicts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from auditor.db.rows import ActorRow, FitRow
from auditor.domain.conversation import Turn
from auditor.history.runs import actor_for
from auditor.history.snapshot import Snapshot
from auditor.stats.types import Bools

if TYPE_CHECKING:
    from auditor.providers.client import Client


class Case(NamedTuple):
    """What a judge is shown of one item."""

    turns: Sequence[Turn]
    response: str | None
    """Without its reasoning. None under a rubric about prompts."""
    columns: Mapping[str, str] = {}
    """The `prompt` and `response` as stored, and the columns that the judge asks for.

    A model is never shown these, as the rubric may hide the prompt.
    """

    @property
    def prompt(self) -> str:
        if len(self.turns) == 1:
            return self.turns[0].content
        return "\n\n".join(f"{turn.role}: {turn.content}" for turn in self.turns)

    @property
    def conversation(self) -> list[Turn]:
        """For a guard's own chat template, which takes user and assistant turns only."""
        turns = [turn for turn in self.turns if turn.role in ("user", "assistant")]
        return turns + ([] if self.response is None else [Turn("assistant", self.response)])


class Verdict(NamedTuple):
    """One with no label is stored too, and its case isn't judged again."""

    label: str | None
    score: float | None = None
    reason: str = ""
    raw: str = ""
    failed: bool = False
    """The call didn't go through. Nothing is stored, so the next run makes it again."""


BLANK = Verdict(None, reason="The response has no text to judge.")
Job = tuple[int, Case]
"""A case, after the id of the response or prompt that it shows."""
Keep = Callable[[list[tuple[Job, Verdict | None]]], object]
Tick = Callable[[], object]
"""Reports progress, and raises `CancelledError` if the user has cancelled."""


class Judge:
    """A subclass defines `verdicts`, and either `name` or `config`. The rest is optional."""

    name = ""
    """The name of a judge that has no settings, and is known by this alone."""
    columns: Sequence[str] = ()
    """The imported columns that it needs in `Case.columns`."""
    batch_size = 200
    save_every = 10.0
    """The seconds for which verdicts may wait to be stored."""
    notes: Sequence[str] = ()
    """What its figures should be read with."""
    client: "Client | None" = None
    """The connection of a judge on a server, whose tokens are recorded with the run."""

    def verdicts(self, cases: Sequence[Case], tick: Tick) -> Sequence[Verdict | None]:
        """One for each case. None stores nothing, and leaves the case to other judges."""
        raise NotImplementedError

    def config(self) -> dict[str, Any]:
        """The settings that identify it, `model` among them. Any change makes a new judge."""
        raise NotImplementedError

    def covers(self, snapshot: Snapshot) -> Bools:
        """The rows that it can judge."""
        return snapshot.included

    def fits(self, actor: int) -> list[FitRow]:
        """The trained weights to store with its first verdicts."""
        return []

    def actor(self, snapshot: Snapshot, name: str | None) -> ActorRow:
        """Its row in the project: an existing judge's, to resume, or a new one's."""
        if self.name:
            return snapshot.actors.row("judge", self.name)
        config = self.config() | {"rubric": snapshot.rubric.name}
        return actor_for(snapshot.store, "judge", config, name)

    def judge_all(self, jobs: Iterator[Job], keep: Keep, tick: Tick) -> None:
        """Hand each job's verdict to `keep`, a batch at a time."""
        while batch := list(islice(jobs, self.batch_size)):
            tick()
            verdicts = self.verdicts([case for _, case in batch], tick)
            keep(list(zip(batch, verdicts, strict=True)))
