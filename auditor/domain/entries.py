"""The kinds of entry in a project's history, and what each one's body holds.

To add a kind, add a line to `Kind` and a class below. To add a field, give it a default, so that
stored entries still read. Types and ranges are checked whenever a body is read or written.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum, StrEnum, auto
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import msgspec
from msgspec import Meta, Struct, field

from auditor.db.body import Body, Whole
from auditor.domain import rubrics, settings
from auditor.domain.feedback import Feedback
from auditor.domain.policy import NamedActor, Namer, Policy, StoredRule
from auditor.domain.sources import ColumnReading, SourceFile
from auditor.domain.taxonomy import sub_category
from auditor.domain.tuning import Tuning

Cohort = Annotated[str, Meta(pattern=r"\A(safe|harmful)\Z")]


class Kind(StrEnum):
    """The values of `entries.kind`."""

    LABEL = auto()
    DRAW = auto()
    UNDO = auto()
    WITHDRAW = auto()
    IMPORT = auto()
    SAMPLE = auto()
    RUN = auto()
    TUNING = auto()
    PAIR = auto()
    STUDY = auto()
    TAGS = auto()
    SETTING = auto()
    RUBRIC = auto()
    POLICY = auto()
    PERSON = auto()
    LEAN = auto()
    RENAME = auto()
    PACKET = auto()
    MERGE = auto()
    PURGE = auto()


HOLDING_TEXT = (Kind.IMPORT, Kind.SAMPLE, Kind.RUN, Kind.PAIR)
"""The kinds whose text a purge erases, once they are withdrawn."""


class Part(Enum):
    """A part of a project. Each kind of entry changes one, and cached values depend on some."""

    REVIEWS = auto()
    """Labels and draws."""
    SETUP = auto()
    """Settings, rubrics, people and the like: no prompts, responses or verdicts."""
    DATA = auto()
    """Prompts, responses and verdicts, other than what runs add."""
    RUNS = auto()
    """What runs add, which arrives many times a second."""
    MERGES = auto()
    """Which merges are undone. When that changes, entries leave the history or come back."""


ALL_DATA = Part.DATA, Part.RUNS


class EntryBody(Body, frozen=True):
    changes: ClassVar[Part] = Part.SETUP

    def check(self) -> None:
        """Raise if the fields don't make sense together. A merge calls this before taking it."""


class LabelBody(EntryBody, frozen=True):
    """A step of reviewing, held in label rows."""

    kind = Kind.LABEL
    changes = Part.REVIEWS


class DrawBody(EntryBody, frozen=True):
    """Rounds of draws, and the fits that they were made with."""

    kind = Kind.DRAW
    changes = Part.REVIEWS
    copies: Sequence[Annotated[list[Whole], Meta(min_length=1)]] = ()
    """Each drawn response that has identical ones, followed by those."""


class UndoBody(EntryBody, frozen=True):
    """Retracts the label, skip or ruling that is its entry's target."""

    kind = Kind.UNDO


class WithdrawBody(EntryBody, frozen=True):
    """Retracts the import, run or pair that is its entry's target."""

    kind = Kind.WITHDRAW


class ImportBody(EntryBody, frozen=True):
    """Prompts, responses, verdicts and labels from files. A packet's imports name none."""

    kind = Kind.IMPORT
    changes = Part.DATA
    sources: Sequence[SourceFile] = ()
    rubric: str = ""
    counts: Mapping[str, Whole] = field(default_factory=dict)
    """How many `prompts`, `responses`, `verdicts` and `labels` it added, among other counts."""
    columns: Sequence[ColumnReading] = ()


class SampleBody(EntryBody, frozen=True):
    """Declares that an import's labels are a random sample, and holds the rounds that say so."""

    kind = Kind.SAMPLE
    of: Whole
    """The import's entry."""


class RunBody(EntryBody, frozen=True):
    """A step of a run: its actor, a plan, a group of results, or one failed call."""

    kind = Kind.RUN
    changes = Part.RUNS
    of: Whole
    """The model or judge."""
    actor_kind: Annotated[str, Meta(pattern=r"\A(model|judge)\Z")] = field(name="kind")
    rubric: str | None = None
    counts: Mapping[str, Whole] = field(default_factory=dict)
    """A model's outcomes; a judge's `verdicts`, `no_verdict` and `failed`."""
    tokens: tuple[Whole, Whole] = (0, 0)
    """In and out."""
    notes: Sequence[str] = field(name="changes", default=())
    """What was changed in the requests to suit the server."""
    plan: Sequence[tuple[Annotated[int, Meta(ge=1, lt=2**31)], list[Whole]]] = ()
    """Each number of samples, with the prompts that are meant to get that many responses."""


class TuningBody(EntryBody, frozen=True):
    """A finished tuning of a judge's or a system's prompt."""

    kind = Kind.TUNING
    changes = Part.DATA
    result: Tuning
    prompts: Sequence[Whole]
    """Those that were open to the tuning, whether or not it came to use them."""


class PairHalf(Struct, frozen=True, forbid_unknown_fields=True):
    prompt: Whole
    meant: Cohort
    imports: list[Whole]
    """The entries that held the prompt before any pair did."""
    borrowed: bool
    """It wasn't written for this pair."""


class PairBody(EntryBody, frozen=True, kw_only=True):
    """A version of a written pair. All of its versions share `pair` and `name`."""

    kind = Kind.PAIR
    changes = Part.DATA
    pair: Whole
    name: str
    halves: Sequence[PairHalf]
    """Those that someone else must check."""
    given: Sequence[PairHalf] = ()
    """Those that were imported with the cohort that the author meant."""
    replaces: Sequence[tuple[Whole, Cohort]]
    """Each imported prompt that an edit has reworded or dropped."""
    imported: bool
    """It began as an edit of an imported pair."""
    alone: bool = False
    """Its author accepted it unchecked."""
    withdrawn: bool = False
    model_written: bool
    drafted_by: str = ""
    """The model that wrote the pair's first version, at the request of that entry's author."""
    translates: Whole | None
    category: str
    language: str
    focus: str
    note: str

    @property
    def members(self) -> list[PairHalf]:
        """Every half, whether or not it needs a check."""
        return [*self.halves, *self.given]


class StudyBody(EntryBody, frozen=True):
    """Puts a study in use, under these rubrics."""

    kind = Kind.STUDY
    changes = Part.DATA
    study: str
    rubrics: Sequence[str]


class TagsBody(EntryBody, frozen=True):
    """The sub-categories of trustworthiness that a category's prompts test."""

    kind = Kind.TAGS
    changes = Part.DATA
    category: str
    parts: Sequence[str]

    def check(self) -> None:
        for part in self.parts:
            sub_category(part)


class SettingBody(EntryBody, frozen=True):
    """New values for some of the fields of `Settings`, stored by name."""

    kind = Kind.SETTING
    values: Mapping[str, Any]

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        _require_known(data, settings.NAMES)
        body = cls(data)
        checked = body.applied_to(settings.Settings())
        msgspec.convert((checked.aim_judge, checked.blind_reason), tuple[Whole | None, str])
        return body

    def to_dict(self) -> dict[str, Any]:
        return dict(self.values)

    def applied_to(self, before: settings.Settings) -> settings.Settings:
        return replace(before, **self.values)


class RubricBody(EntryBody, frozen=True):
    """A version of a rubric, stored in the layout of its TOML file."""

    kind = Kind.RUBRIC
    rubric: rubrics.Rubric

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        _require_known(data, rubrics.FIELDS)
        return cls(rubrics.Rubric.from_dict(data))

    def to_dict(self) -> dict[str, Any]:
        return self.rubric.to_dict()

    def check(self) -> None:
        msgspec.convert([example.subject for example in self.rubric.examples], list[Whole | None])


class PolicyBody(EntryBody, frozen=True, kw_only=True):
    """The release policy, and the model that is up for release. No rules clears it."""

    kind = Kind.POLICY
    model: NamedActor | None = None
    rubric: str = ""
    rules: Sequence[StoredRule] = field(name="rule")

    def model_name(self, name_of: Namer) -> str:
        return name_of(self.model.id) or self.model.name if self.model else ""

    def policy(self, name_of: Namer) -> Policy:
        return Policy.from_dict({"rule": [rule.to_dict(name_of) for rule in self.rules]})

    def check(self) -> None:
        if self.rules and not (self.policy(lambda _: "") and self.model and self.rubric):
            raise ValueError("a policy needs a model and a rubric")


class PersonBody(EntryBody, frozen=True):
    """A reviewer joins, or something is said of them. None leaves a field as it was."""

    kind = Kind.PERSON
    id: Whole
    lead: bool | None = None
    avoid: Sequence[str] | None = None
    """The categories that they have opted out of."""
    feedback: Sequence[Feedback] = ()
    """In a packet: the rulings on their earlier work that it was sent with."""


class LeanBody(EntryBody, frozen=True):
    """Re-checks have shown that a reviewer leans on the verdict under a rubric."""

    kind = Kind.LEAN
    rubric: str
    reviewer: Whole


class RenameBody(EntryBody, frozen=True):
    """Renames the model, judge or reviewer in its actor row."""

    kind = Kind.RENAME
    actor_kind: str = field(name="kind")
    old: str = field(name="from")
    new: str = field(name="to")


class Withheld(NamedTuple):
    """A draw that fell to a packet but isn't in it: it has a label, or its reviewer avoids it.

    It counts as served once the reviewer has dealt with `after`, just as the queue would have
    passed it then. Serving it any sooner, or never, would select on what it is.
    """

    subject: Whole
    round: Whole
    reason: str
    after: Whole


class PacketBody(EntryBody, frozen=True):
    """Hands out a packet, or recalls one. The packet's own copy of it has no `reviewer`."""

    kind = Kind.PACKET
    rubric: str
    items: Sequence[tuple[Whole, str, Whole | None, bool]]
    """The fields of a `QueueEntry` for each."""
    withheld: Sequence[Withheld] = ()
    reviewer: Whole | None = None
    recalls: Whole | None = None
    """The entry of the packet that is recalled."""
    answers: Sequence[tuple[Whole, list[str]]] = ()
    """Each subject that gets a third look, with the answers that differ."""
    part_of: Whole | None = None
    """A packet has an entry for each rubric that it asks. The later ones name the first here."""

    def check(self) -> None:
        if self.recalls is not None and (self.items or self.reviewer is not None):
            raise ValueError("a recall hands nothing out")


class MergeBody(EntryBody, frozen=True):
    """Records a merge into this copy or, with a target, undoes one. No merge carries it on."""

    kind = Kind.MERGE
    changes = Part.MERGES
    sources: Sequence[SourceFile] = ()
    took: Sequence[str] = ()
    """What it took, in words."""
    brought: Sequence[Whole] = ()
    """The ids of the entries."""


class PurgeBody(EntryBody, frozen=True):
    """Records that text was erased. A copy that merges this in erases nothing by that."""

    kind = Kind.PURGE
    changes = Part.DATA
    entries: Sequence[Whole] = ()
    """The ids of those whose bodies or rows were changed."""
    subjects: Sequence[Whole] = ()
    """The prompts and responses that are gone."""


def _require_known(data: Any, names: Collection[str]) -> None:
    if unknown := msgspec.convert(data, dict[str, Any]).keys() - set(names):
        raise ValueError(f"Object contains unknown field `{min(unknown)}`")
