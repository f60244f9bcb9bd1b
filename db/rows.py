"""The rows that an entry can hold. Fields that name a text hold its `texts.n`."""

from enum import StrEnum, auto
from typing import Any, Generic, NamedTuple

from typing_extensions import TypeVar

from auditor.db.body import Body

B = TypeVar("B", bound=Body, default=Body, covariant=True)


class Entry(NamedTuple, Generic[B]):
    """One event in the history. `Entry[RunBody]` is an entry whose body is a `RunBody`."""

    seq: int
    id: int
    clock: int
    kind: str
    at: str
    author: int | None
    target: int | None
    body: B
    stored: str
    """The body's JSON as it was written, which copies, journals and seals keep to."""

    def columns(self) -> dict[str, Any]:
        """Its row of the table `entries`."""
        return {name: getattr(self, name) for name in ENTRY_COLUMNS} | {"body": self.stored}

    def with_body(self, body: Body) -> "Entry":
        entry: Entry = self
        return entry._replace(kind=body.kind, body=body, stored=body.to_json())


ENTRY_COLUMNS = tuple(name for name in Entry._fields if name != "stored")


class ActorRow(NamedTuple):
    id: int
    kind: str  # model, judge or reviewer
    name: str
    config: str | None = None  # JSON


class PromptRow(NamedTuple):
    id: int
    name: str  # the id that its source gave it
    text: int
    cohort: str | None = None
    category: str | None = None
    language: str | None = None
    pair: int | None = None
    pair_name: str | None = None
    extras: int | None = None  # a JSON object of the source's other columns
    transcript: int | None = None  # its messages as JSON, where it is more than its text
    words: int | None = None  # the text of every part of that, for searching


class ResponseRow(NamedTuple):
    id: int
    model: int
    prompt: int
    sample: str
    outcome: str
    text: int  # the model's last words
    extras: int | None = None
    transcript: int | None = None  # the whole exchange, where it is more than its prompt and text
    words: int | None = None


class VerdictRow(NamedTuple):
    subject: int
    rubric: str
    judge: int
    label: str | None  # None is "no verdict"
    score: float | None = None
    rationale: int | None = None
    raw: int | None = None


class LabelKind(StrEnum):
    """The values of `labels.kind`."""

    LABEL = auto()
    RULING = auto()
    """It outranks labels. An imported `final` is one, with no reviewer."""
    SKIP = auto()
    PASS = auto()
    """A draw that the queue went past without showing it."""
    PRACTICE = auto()
    """An answer to a settled item, which counts in no figure."""
    SIGHT = auto()
    """A look outside the queue at verdicts or others' labels."""


class LabelSource(StrEnum):
    """The values of `labels.source`: how the subject came up."""

    IMPORT = auto()
    BROWSE = auto()
    AUDIT = auto()
    """A random draw."""
    SECOND = auto()
    TIEBREAK = auto()
    RECHECK = auto()
    """A blind second look at a label that may be wrong."""
    THIRD_LOOK = auto()
    """It settles a label and a re-check that differ, with both in view."""
    CHANGE = auto()
    """A blind answer, changed to the verdict once that was shown."""
    MISTAKES = auto()
    """The list of a judge's likeliest errors."""
    CHECK = auto()
    """The list of prompts whose cohort needs checking."""
    PRACTICE = auto()
    KNOWN = auto()
    """A pass of a draw that had a label already."""
    OPT_OUT = auto()
    """A pass of a draw that its reviewer avoids."""


class LabelRow(NamedTuple):
    """What a person did with a subject."""

    subject: int
    rubric: str
    reviewer: int | None
    kind: str  # a LabelKind
    label: str | None
    source: str  # a LabelSource
    note: str = ""
    flag: bool = False
    seconds: float | None = None
    saw_verdict: bool = False
    saw_others: bool = False
    round: int | None = None
    guideline: int | None = None  # the id of the entry that holds the rubric as it stood

    @property
    def answer(self) -> tuple[object, ...]:
        """Who said what of which subject. Rows are compared by this, never column by column."""
        return self.subject, self.rubric, self.reviewer, self.kind, self.label


class FitRow(NamedTuple):
    id: int
    model: int
    data: bytes


class RoundRow(NamedTuple):
    id: int
    rubric: str
    model: int
    fit: int
    draws: str  # JSON: [[subject, chance], ...] in serving order
    data: bytes


Row = ActorRow | PromptRow | ResponseRow | VerdictRow | LabelRow | FitRow | RoundRow
TABLE_OF: dict[type[Row], str] = {
    ActorRow: "actors",
    PromptRow: "prompts",
    ResponseRow: "responses",
    VerdictRow: "verdicts",
    LabelRow: "labels",
    FitRow: "fits",
    RoundRow: "rounds",
}
FIRST_COLUMNS: dict[type[Any], list[str]] = {
    Entry: ["seq", "id", "clock", "kind", "at", "author", "target", "body"],
    ActorRow: ["id", "kind", "name", "config"],
    LabelRow: [
        *("subject", "rubric", "reviewer", "kind", "label", "source", "note", "flag", "seconds"),
        *("saw_verdict", "saw_others", "round", "guideline"),
    ],
}
"""The columns of format 0001, in the order in which its seals and journals list their values.

Never change these. A column that is added needs a default, and goes into both by name.
"""


def by_name(row: Row) -> dict[str, Any]:
    """A row's values, less those at their defaults, so that adding a column changes nothing."""
    defaults = row._field_defaults
    return {k: v for k, v in row._asdict().items() if k not in defaults or v != defaults[k]}
