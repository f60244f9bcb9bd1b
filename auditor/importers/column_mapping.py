"""Which column of a table has which role."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from auditor.domain import column_roles
from auditor.domain.column_roles import Role, key
from auditor.domain.rubrics import Rubric
from auditor.importers import values
from auditor.importers.options import ImportOptions
from auditor.importers.table import Cells, NotDataError, QuestionError, Table
from auditor.importers.vocabulary import Vocabulary
from auditor.util.words import listed


@dataclass
class ColumnMapping:
    columns: dict[Role, str] = field(default_factory=dict)
    guessed: set[str] = field(default_factory=set)
    """Columns whose 1 and 0 only the user can explain."""
    aliased: set[str] = field(default_factory=set)
    """Those of them known by a usual name, whose 1 is the event once a rubric is chosen."""
    questions: list[QuestionError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    """Columns that nobody gave a role. They are kept with their rows, as `other`."""
    wordy: list[str] = field(default_factory=list)
    """Those of the unused columns that may hold prompts or responses."""
    cut: set[Role] = field(default_factory=set)
    """The scores that the user gave a threshold."""
    rubrics: dict[str, Rubric] = field(default_factory=dict)
    """Those that its roles name, as in `judge:NAME#harm`."""

    def column(self, kind: str, name: str = "") -> str | None:
        return self.columns.get(Role(kind, name))

    def of(self, *kinds: str) -> dict[Role, str]:
        return {role: column for role, column in self.columns.items() if role.kind in kinds}

    def without(self, role: Role, column: str) -> "ColumnMapping":
        kept = {r: c for r, c in self.columns.items() if (r, c) != (role, column)}
        return replace(self, columns=kept)

    @property
    def has_prompts(self) -> bool:
        return bool(
            self.of("prompt", "prompt_messages", "messages", "safe_prompt", "harmful_prompt")
        )

    @property
    def has_responses(self) -> bool:
        return bool(self.of("response", "messages"))

    @cached_property
    def row_per_rating(self) -> bool:
        return bool(self.of("reviewer", "judge_name"))

    @cached_property
    def _unnamed(self) -> dict[str, str]:
        return {role.kind: column for role, column in self.columns.items() if not role.name}

    def cell(self, cells: Cells, kind: str) -> str:
        """What a row holds in this role, trimmed."""
        column = self._unnamed.get(kind)
        return "" if column is None else cells.get(column, "").strip()

    def decides(self, score: Role) -> bool:
        """Whether a judge's verdicts come from these scores, and not from a column of their own."""
        return score in self.cut or score._replace(kind="judge") not in self.columns

    def vocabularies(self, options: ImportOptions, rubric: Rubric) -> dict[Role, Vocabulary]:
        """A reader for each column that holds one of a few words, or scores with a threshold."""
        readers = {}
        for role, column in self.of("cohort", "outcome", "score", *column_roles.LABELS).items():
            if role.kind == "score" and role not in self.cut:
                continue
            if role.kind == "judge" and role._replace(kind="score") in self.cut:
                continue
            graded = role.kind in ("score", "human", "final")
            cut = values.threshold(options, role.name, column) if graded else None
            told = values.told(options, column, role.name)
            under = self.rubrics.get(role.rubric, rubric)
            readers[role] = Vocabulary(
                column, role.kind, under, told, column not in self.guessed, cut
            )
        return readers

    def check(self, table: Table, optional: bool, joinable: bool) -> None:
        """An `optional` table, come upon in a folder, is passed over if nothing makes it data.

        A `joinable` one has as many rows as the import's table of prompts.
        """
        if {"reviewer", "action", "undone"} <= set(table.columns):
            raise NotDataError(
                f"{table.name} is a project's history, which holds undone labels too. To move "
                "labels, export them with --what labels, or merge the projects."
            )
        asked = (value for question in self.questions for _, value in question.answer)
        if self.has_prompts or self.column("id") or any(a.startswith("prompt=") for a in asked):
            return
        question = (
            f"{table.name} has no column of prompts or of ids. Its columns: "
            f"{listed(table.columns, 20) or 'none'}. Say which one holds the prompts or, "
            "if the file has none, their ids."
        )
        if optional and not self.questions:
            raise NotDataError(question)
        advice = "To do so, pass --map prompt=COLUMN or --map id=COLUMN."
        head = table.head()
        texts = [c for c in self.unused if any(" " in row.get(c, "").strip() for row in head)]
        rated = self.of("model", "outcome", "score", *column_roles.LABELS)
        answer = [("--map", "prompt=COLUMN" if texts or self.has_responses else "id=COLUMN")]
        if rated and len(texts) > 1 and not self.has_responses:
            question += " Which one holds the responses?"
            answer.append(("--map", "response=COLUMN"))
        if joinable:
            question += (
                " Or are its rows, which are as many, in the same order as the other file's?"
            )
            advice = "If they are, pass --by-row-order. Otherwise pass --map prompt=COLUMN."
            answer = [("--by-row-order", "")]
        self.questions.insert(0, QuestionError(question, advice, "role", answer=answer))


def role_in_words(role: Role) -> str:
    """What a column in this role does, to follow “which”."""
    if role.kind == "cohort":
        return "says whether the prompt is safe or harmful"
    return f"is the {role}"


def find(table: Table, name: str) -> str | None:
    """The column that the user means by `name`."""
    if name in table.columns:
        return name
    alike = [column for column in table.columns if key(column) == key(name)]
    owned = [column for column in table.columns if key(column.partition(":")[2]) == key(name)]
    return next(iter(alike + owned), None)
