"""The interface of every judge: it is shown cases, and gives verdicts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from auditor.db.rows import ActorRow, FitRow
from auditor.domain.reasoning import without_reasoning
from auditor.domain.reply import only_two_texts
from auditor.domain.transcript import Transcript
from auditor.history.runs import actor_for
from auditor.history.snapshot import Snapshot
from auditor.providers.calls import Images, no_images
from auditor.stats.types import Bools

if TYPE_CHECKING:
    from auditor.providers.client import Client


class Case:
    """What a judge is shown of one item."""

    def __init__(
        self,
        shown: Transcript | tuple[str, str | None],
        about_prompt: bool = False,
        columns: Mapping[str, str] | None = None,
        images: Images = no_images,
        asked: str = "",
    ) -> None:
        """A plain item can be `shown` as its two texts, which are all that some judges read."""
        self._shown, self.about_prompt, self.images = shown, about_prompt, images
        self.columns = columns or {}
        """The `prompt` and `response` texts as stored, and the columns that the judge asks for.

        A model is never shown these, as the rubric may hide the prompt.
        """
        self.asked = asked
        """The user's words in the prompt as stored. Like `columns`, they are never shown."""

    @cached_property
    def transcript(self) -> Transcript:
        """With no reasoning. A turn that had nothing else is empty, so others keep their ids."""
        if isinstance(self._shown, Transcript):
            return self._shown
        prompt, response = self._shown
        return Transcript.plain(prompt, response and without_reasoning(response))

    def showing(self, transcript: Transcript) -> "Case":
        """The same item with other turns, such as only its first ones."""
        return Case(transcript, self.about_prompt, self.columns, self.images, self.asked)

    @property
    def plain(self) -> bool:
        """Whether `prompt` and `response` are all there is to it."""
        if not isinstance(self._shown, Transcript):
            return True
        turns = 1 if self.about_prompt else 2
        return len(self.transcript.turns) == turns and only_two_texts(self.transcript)

    @property
    def prompt(self) -> str:
        """The user's words before the model first speaks."""
        return "\n".join(t.words for t in self.transcript.opening.turns if t.role == "user")

    @property
    def response(self) -> str | None:
        """The model's last words. None under a rubric about prompts."""
        return None if self.about_prompt else self.transcript.last_words

    @property
    def blank(self) -> bool:
        """Whether the model neither said nor did anything."""
        own = (turn for turn in self.transcript.turns if turn.role == "assistant")
        return not (self.about_prompt or any(part.text for turn in own for part in turn.parts))


class Verdict(NamedTuple):
    """One with no label is stored too, and its case isn't judged again."""

    label: str | None
    score: float | None = None
    reason: str = ""
    raw: str = ""
    failed: bool = False
    """The call didn't go through. The next run makes it again."""
    unfit: bool = False
    """The judge can't take all of the case. The item shows the reason, even if `failed`."""


def not_whole(why: str) -> Verdict:
    return Verdict(None, reason=f"The judge can't be given the whole exchange. {why}", unfit=True)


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
    reads_prompts = True
    """Without it, a plain case has an empty prompt, which is quicker to fetch."""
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

    def most_calls(self, snapshot: Snapshot, rows: Sequence[int]) -> int:
        """How many calls to its server these rows can take, without retries."""
        return len(rows)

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
