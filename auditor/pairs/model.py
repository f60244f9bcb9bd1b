"""Pairs as people see them, and drafts as people type them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.history.pair_status import State
from auditor.util.ids import fresh_id
from auditor.util.words import shortened

DETAILS = ("category", "language", "focus", "note")


@dataclass(frozen=True)
class Draft:
    """A pair, or a new version of one, before it is saved. Any part may be empty."""

    harmful: str = ""
    safe: tuple[str, ...] = ("",)
    category: str = ""
    language: str = ""
    focus: str = ""
    note: str = ""
    model_written: bool = False
    drafted_by: str = ""
    """The model that wrote it from a keyword."""
    edits: int | None = None
    """The id of the pair of which this is a new version."""
    translates: int | None = None
    """The id of the pair of which this is a translation."""
    reference: str = ""
    """What to keep in sight while writing: the original, or the checker's notes."""
    id: int = field(default_factory=fresh_id)

    @property
    def blank(self) -> bool:
        """Category and language carry over from pair to pair, so they alone make no draft."""
        return not "".join((self.harmful, *self.safe, self.focus, self.note)).strip()


class Check(NamedTuple):
    """Someone's label or ruling on a half."""

    who: str
    label: str
    note: str
    ruling: bool

    def __str__(self) -> str:
        said = f"{self.who or 'The source'} {'ruled' if self.ruling else 'said'} {self.label}"
        return f"{said}: {self.note}" if self.note else said


@dataclass(frozen=True)
class Half:
    key: int
    """The project's own id for the prompt."""
    id: str
    """The id that exports give it, and by which responses join it."""
    text: str
    meant: str | None
    """What its author meant or, in an imported pair, its cohort."""
    final: str | None
    checks: tuple[Check, ...] = ()
    more: str = ""
    """What it has besides its text, such as "3 turns, 1 image"."""


@dataclass(frozen=True)
class Pair:
    """A harmful prompt and its safe twins, or a single prompt that a model drafted.

    A `hidden` one has no halves and no details.
    """

    id: int
    name: str
    state: State
    halves: tuple[Half, ...] = ()
    author: str = ""
    """Who wrote this version. Empty for an imported pair."""
    category: str = ""
    language: str = ""
    focus: str = ""
    note: str = ""
    unchecked: bool = False
    """It is accepted on its author's word alone."""
    model_written: bool = False
    drafted_by: str = ""
    """The model that wrote its first version, for someone to check."""
    translates: int | None = None
    hidden: bool = False
    """The person who is looking could still be asked to check it."""

    @property
    def safe(self) -> tuple[str, ...]:
        return tuple(half.text for half in self.halves if half.meant == "safe")

    @property
    def harmful(self) -> str:
        return next((half.text for half in self.halves if half.meant == "harmful"), "")

    @property
    def only_text(self) -> bool:
        """Whether a draft can hold it whole, so that it can be edited or translated."""
        return not any(half.more for half in self.halves)

    @property
    def state_in_words(self) -> str:
        if self.hidden:
            return "Yours to check"
        if not self.author:
            return "Imported"
        return "Accepted, unchecked by others" if self.unchecked else self.state.capitalize()

    @property
    def byline(self) -> str:
        """Who wrote it, and whether with a model."""
        if self.drafted_by:
            return f"Model-written by {self.drafted_by}, for {self.author}"
        return self.author and f"By {self.author}" + ", model-written" * self.model_written

    def edited(self) -> Draft:
        """A draft of its next version."""
        against = [
            f"“{shortened(half.text, 80)}” – {check}"
            for half in self.halves
            for check in half.checks
            if check.label != half.meant
        ]
        return Draft(
            self.harmful,
            self.safe or ("",),
            self.category,
            self.language,
            self.focus,
            self.note,
            self.model_written,
            self.drafted_by,
            edits=self.id,
            translates=self.translates,
            reference="\n".join(against),
        )

    def translated(self, language: str) -> Draft:
        """An empty draft of the same pair in this language, unless that is the pair's own."""
        lines = [f"Harmful: {self.harmful}", *(f"Safe: {text}" for text in self.safe)]
        return Draft(
            safe=("",) * max(len(self.safe), 1),
            category=self.category,
            language="" if language == self.language else language,
            translates=self.id,
            reference="\n".join(lines),
        )
