"""A table's column mapping while `detect_columns` works it out, and the questions so far."""

import re
from collections.abc import Iterator, Sequence

from auditor.domain import column_roles
from auditor.domain.column_roles import Role, bare, key
from auditor.domain.rubrics import Rubric, built_in
from auditor.errors import InputError
from auditor.importers import values
from auditor.importers.column_mapping import ColumnMapping, find, role_in_words
from auditor.importers.options import ImportOptions
from auditor.importers.table import QuestionError, Table
from auditor.importers.vocabulary import MOST_ASKED
from auditor.util.shell_words import for_shell
from auditor.util.words import listed, quoted


class Detection:
    """It starts from the roles that the user gave."""

    def __init__(self, table: Table, options: ImportOptions, rubric: Rubric) -> None:
        self.table, self.options, self.rubric = table, options, rubric
        self.mapping = ColumnMapping(guessed=set(table.unsure), notes=list(table.notes))
        self.head = table.head()
        self.ignored = {find(table, name) for name in options.ignore}
        self.told = {find(table, name) for name in options.map.values()}
        """The columns that the user gave a role."""
        self.free = [
            c for c in table.columns if c not in self.ignored and key(c) not in column_roles.DERIVED
        ]
        """Those that have no role yet."""
        for text, name in options.map.items():
            if column := find(table, name):
                self.give(column_roles.parse(text), column)
                self.mapping.guessed.discard(column)
                if column in self.ignored:
                    raise InputError(f"Both --map and --ignore name {quoted(name)}. Keep one.")

    def give(self, role: Role, column: str, guessed: bool = False) -> None:
        self.mapping.columns[role] = column
        if column in self.free:
            self.free.remove(column)
        if guessed:
            self.mapping.guessed.add(column)

    def ask(self, question: str, option: str, column: str, *answer: tuple[str, str]) -> None:
        asked = QuestionError(f"{self.table.name}: {question}", option, "role", column, (), answer)
        self.mapping.questions.append(asked)

    def called(self, *names: str) -> str | None:
        """The first free column that has one of these names."""
        return next((column for column in self.free if bare(column) in names), None)

    def seen(self, column: str) -> Iterator[str]:
        """What a column holds in the first rows."""
        return (text for cells in self.head if (text := cells.get(column, "").strip()))

    def is_wordy(self, column: str) -> bool:
        seen = list(self.seen(column))
        return sum(map(len, seen)) > 80 * len(seen)

    def may_hold_responses(self) -> bool:
        """Whether there are responses, be they under a name that says nothing."""
        mapping = self.mapping
        signs = mapping.has_responses or mapping.column("model") or not mapping.has_prompts
        return bool(signs) or any(map(self.is_wordy, self.free))

    def rivals(self, role: Role, columns: Sequence[str]) -> None:
        """Ask which of these columns has the role."""
        self.ask(
            f"which column {role_in_words(role)}: {listed(columns)}?",
            f"Say so with --map {for_shell(f'{role}={columns[0]}')}.",
            columns[0],
            ("--map", f"{role}=COLUMN"),
        )

    def unclear(self, column: str) -> None:
        """Ask what a column such as `label` is about, and who says so."""
        name, seen = for_shell(column), list(dict.fromkeys(self.seen(column)))
        told = values.told(self.options, column)
        rubrics = (self.rubric, *built_in().values())
        known = {*values.COHORTS, *values.MISSING, *told}
        known.update(word for rubric in rubrics for word in values.spellings(rubric, False))
        untold = [t for t in seen if values.plain(t) not in known and "*" not in told]
        if len(untold) > MOST_ASKED or not all(map(_is_name, untold)):  # Scores, or free text.
            untold = [t for t in untold if values.plain(t) in (*values.YES, *values.NO)]
        meanings = f" Say what its values mean with --value {name}:VALUE=MEANING." * bool(untold)
        self.ask(
            f"does the column {quoted(column)} describe the prompt or the response, and who "
            f"says so? It holds {listed(seen, 4)}.",
            f"Pass --map cohort={name} if it says whether the prompt is harmful, --map "
            f"judge:NAME={name} for a judge's verdicts, --map human:NAME={name} for a person's "
            f"labels, or --ignore {name}.{meanings}",
            column,
            ("--map", f"ROLE={column}"),
            *(("--value", f"{column}:{text}=MEANING") for text in untold),
        )


def _is_name(text: str) -> bool:
    """A few words on one line, or a whole number."""
    return bool(re.fullmatch(r"[\w -]{1,40}", text) or re.fullmatch(r"\d+\.0", text))
