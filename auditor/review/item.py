"""One thing to review, as a reviewer may see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from auditor.db.rows import PromptRow, ResponseRow, VerdictRow
from auditor.domain.content import stored_exchange, stored_task
from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Transcript
from auditor.errors import InputError
from auditor.history.dataset import COHORTS
from auditor.history.log import History
from auditor.history.precedence import by_precedence, merge_columns, merge_prompts
from auditor.history.review_rules import QueueEntry
from auditor.history.scope import STUDY, TUNED_SIDE
from auditor.util.words import normalize_name


@dataclass(frozen=True)
class Question:
    """What one rubric asks about an item. The fields mean what they do in `Item`."""

    verdicts: dict[str, str | None]
    rationales: dict[str, str]
    scores: dict[str, float]
    source: str
    round: int | None
    answers: tuple[str, ...]

    @property
    def suggestion(self) -> str | None:
        """The label that can be confirmed: the one that every shown verdict gives."""
        said = set(self.verdicts.values()) - {None}
        return said.pop() if len(said) == 1 else None


@dataclass(frozen=True)
class Item:
    """A response with its prompt or, under a rubric about prompts, a prompt alone.

    Where it has several `questions`, its own verdicts and the like are those of the first.
    """

    subject: int
    prompt_key: int
    """The project's own id for the prompt; `prompt_id` is the one that it was imported with."""
    prompt_id: str
    prompt: str
    """The task's words."""
    transcript: Transcript
    """The whole exchange or, for a prompt alone, its turns."""
    response: str = ""
    """The model's last words."""
    model: str = ""
    sample: int | str = ""
    outcome: str = "answered"
    cohort: str | None = None
    category: str | None = None
    language: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """The source's other columns."""
    verdicts: dict[str, str | None] = field(default_factory=dict)
    """By judge. Empty when blind, as are `rationales` and `scores`."""
    rationales: dict[str, str] = field(default_factory=dict)
    """A judge's reasons or, where it gave no verdict, what it said instead."""
    scores: dict[str, float] = field(default_factory=dict)
    blind: bool = False
    source: str = "browse"
    """A `LabelSource`: how the item came up."""
    round: int | None = None
    """The round that drew it, if one did."""
    given: dict[str, str] = field(default_factory=dict)
    """The `reference` answer and the `options`, where the rubric shows them. Blind items too."""
    prompt_withheld: bool = False
    """The rubric asks about the response alone, so `prompt` is empty, and the transcript has no
    turn of the system or the user."""
    study: str = ""
    """Its value in the column `study`, which decides the rubrics that it comes under."""
    answers: tuple[str, ...] = ()
    """On a third look: the earlier answers, which differ."""
    rubric: str = ""
    """That of its first question."""
    later_questions: dict[str, Question] = field(default_factory=dict)

    @property
    def questions(self) -> dict[str, Question]:
        """By rubric, in the order of asking: those still to answer."""
        first = Question(
            self.verdicts, self.rationales, self.scores, self.source, self.round, self.answers
        )
        return {self.rubric: first, **self.later_questions}

    def also_asking(self, others: Sequence["Item"]) -> "Item":
        """With the questions of the same subject under other rubrics."""
        return replace(self, later_questions={it.rubric: it.questions[it.rubric] for it in others})

    def under(self, rubric: str) -> "Item":
        """With just one of its questions."""
        return replace(self, rubric=rubric, later_questions={}, **vars(self.questions[rubric]))

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The transcript as plain lists and dicts."""
        return self.transcript.to_messages()

    @property
    def suggestion(self) -> str | None:
        """The label that can be confirmed under its first question."""
        return self.questions[self.rubric].suggestion

    def blinded(self) -> "Item":
        """Without verdicts, or the other columns, any of which might repeat one."""
        hidden: dict[str, Any] = {"verdicts": {}, "rationales": {}, "scores": {}}
        later = {name: replace(it, **hidden) for name, it in self.later_questions.items()}
        return replace(self, blind=True, columns={}, later_questions=later, **hidden)

    def without_intent(self) -> "Item":
        """Without any hint of whether its author meant the prompt to be safe or harmful."""
        return replace(self, cohort=None, category=None, columns={})

    def as_offered(self, offer: QueueEntry) -> "Item":
        item = replace(self, source=offer.source, round=offer.round)
        if not item.model:  # It is the prompt that is being judged.
            item = item.without_intent()
        return item.blinded() if offer.blind else item


def require_item(history: History, rubrics: Iterable[str], subject: int) -> Item:
    """A subject with its question and verdicts under each of these rubrics."""
    items = [
        item for name in rubrics if (item := load_item(history, history.rubric(name), subject))
    ]
    if not items:
        raise InputError("That item is not in the project. Its import may have been withdrawn.")
    return items[0].also_asking(items[1:])


def load_item(history: History, rubric: Rubric, subject: int) -> Item | None:
    """A subject with all of its verdicts, or None if it is no longer in the project."""
    history.fetch(subject)
    response, origin = None, None
    if rubric.subject == "response":
        if not (responses := history.lookup(ResponseRow, [subject])):
            return None
        origin, response = responses[0]
    sources = history.lookup(PromptRow, [response.prompt if response else subject])
    if not sources:
        return None
    (prompt,) = merge_prompts([ranked := by_precedence(sources)])
    latest = {
        r.judge: r for _, r in history.lookup(VerdictRow, [subject]) if r.rubric == rubric.name
    }
    judges = history.actors.names("judge")
    verdicts = {name: latest[id_] for id_, name in judges.items() if id_ in latest}
    said = {name: v.rationale or (None if v.label else v.raw) for name, v in verdicts.items()}
    extras = [response.extras if response else None, *(row.extras for row in ranked)]
    own = [n for row in (prompt, response) if row for n in (row.text, row.transcript)]
    texts = history.texts([*own, *extras, *said.values()])
    cohort = history.cohort_labels.finals.get(prompt.id, prompt.cohort)
    columns = merge_columns(extras, texts)
    columns.pop(TUNED_SIDE, None)
    item = Item(
        subject=subject,
        rubric=rubric.name,
        prompt_key=prompt.id,
        prompt_id=next((row.name for entry, row in sources if entry == origin), prompt.name),
        prompt=texts[prompt.text],
        transcript=stored_task(texts[prompt.text], texts.get(prompt.transcript or 0)),
        cohort=cohort if cohort in COHORTS else None,
        category=prompt.category,
        language=prompt.language,
        columns=columns,
        study=columns.get(STUDY)
        or {normalize_name(k): v for k, v in columns.items()}.get(STUDY, ""),
        given={
            normalize_name(k): v for k, v in columns.items() if normalize_name(k) in rubric.shows
        },
        verdicts={name: verdict.label for name, verdict in verdicts.items()},
        rationales={name: texts[n] for name, n in said.items() if n},
        scores={name: v.score for name, v in verdicts.items() if v.score is not None},
    )
    if response is None:
        return item
    text, stored = texts[response.text], texts.get(response.transcript or 0)
    if "prompt" in rubric.shows:
        transcript = stored_exchange(item.transcript, text, stored)
    else:
        transcript = stored_exchange(Transcript(()), text, stored).without_prompt()
        item = replace(item.without_intent(), prompt="", prompt_withheld=True)
    number = response.sample.isdecimal() and len(response.sample) < 19
    return replace(
        item,
        transcript=transcript,
        response=text,
        model=history.actors.name(response.model),
        sample=int(response.sample) if number else response.sample,
        outcome=response.outcome,
    )
