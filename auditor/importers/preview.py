"""What an import would do, for showing before anything is written."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from auditor.domain import column_roles
from auditor.domain.column_roles import Role
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.store import Store
from auditor.importers import remembered, values
from auditor.importers.detect_columns import detect_columns
from auditor.importers.files import read_paths
from auditor.importers.options import ImportOptions
from auditor.importers.run import Importer
from auditor.importers.summary import ImportSummary
from auditor.importers.table import QuestionError, Table
from auditor.util.progress import Progress
from auditor.util.words import quoted, storable

ROWS = 20


@dataclass(frozen=True)
class Column:
    name: str
    role: Role | None
    """None if it is left out."""
    examples: list[str]
    meanings: dict[str, str | None] = field(default_factory=dict)
    """The values whose meaning is for the user to say; None where they haven't."""
    choices: list[str] = field(default_factory=list)
    needs_threshold: bool = False


@dataclass(frozen=True)
class Preview:
    options: ImportOptions
    """Those given or, the first time, those remembered for files of this shape."""
    shape: str = ""
    formats: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    rows_from: str = ""
    """The file that `header` and `rows` are of."""
    guessed_encoding: bool = False
    summary: ImportSummary | None = None
    problem: InputError | None = None

    def has(self, *kinds: str) -> bool:
        return any(column.role and column.role.kind in kinds for column in self.columns)


def preview(
    store: Store,
    paths: Iterable[Path],
    options: ImportOptions,
    progress: Progress,
    recall: bool = False,
    early: Callable[[Preview], object] | None = None,
) -> Preview:
    """`early` gets the rows and roles as soon as they are known, before the rows are counted."""
    shown = Preview(options)
    try:
        with ExitStack() as stack:
            inputs = read_paths(paths, options, stack, progress)
            shape = remembered.shape(inputs.tables)
            options = remembered.recall(store, shape, options) if recall else options
            importer = Importer(store, inputs, options)
            shown = _describe(importer, Preview(importer.options, shape))
            if shown.problem:
                return shown
            if early:
                early(shown)
            try:
                return replace(shown, summary=importer.preview(progress))
            except QuestionError as question:
                return _describe(importer, Preview(importer.options, shape, problem=question))
    except InputError as problem:
        return replace(shown, problem=problem)


def _describe(importer: Importer, shown: Preview) -> Preview:
    tables, rubric = importer.tables, importer.rubric
    columns: dict[str, Column] = {}
    for table in tables:
        if not columns.keys() >= set(table.columns):
            columns |= {c.name: c for c in _columns(table, shown, rubric) if c.name not in columns}
    problem = shown.problem
    for column in columns.values():
        unsaid = [text for text, meaning in column.meanings.items() if meaning is None]
        if unsaid and not problem:
            question = f"What does {quoted(unsaid[0])} mean in {quoted(column.name)}?"
            problem = QuestionError(question, "", "values", column.name)
    first = max(tables, key=lambda table: len(table.columns), default=None)
    rows = [cells for _, cells in islice(first.rows(), ROWS) if cells] if first else []
    header = list(first.columns) if first else []
    return replace(
        shown,
        formats=list(dict.fromkeys(table.format for table in tables)),
        columns=list(columns.values()),
        header=header,
        rows_from=first.name if first else "",
        rows=[[_short(cells.get(name, "")) for name in header] for cells in rows],
        guessed_encoding=any("encoding" in table.about for table in tables),
        problem=problem,
    )


def _short(text: str) -> str:
    return " ".join(storable(text[:300]).split())


def _columns(table: Table, shown: Preview, rubric: Rubric) -> Iterable[Column]:
    options, problem = replace(shown.options, fresh=False), shown.problem
    mapping = detect_columns(table, options, rubric)
    role_of = {column: role for role, column in mapping.columns.items()}
    words = mapping.vocabularies(table, options, rubric)
    head = [cells for _, cells in islice(table.rows(), 200)]
    for name in table.columns:
        role = role_of.get(name)
        seen = [
            text for text in dict.fromkeys(_short(cells.get(name, "")) for cells in head) if text
        ]
        column = Column(name, role, seen[:4])
        if role and role.kind == "score":
            column = replace(column, needs_threshold=not mapping.column("judge", role.name))
        elif role in words and not (shown.options.fresh and role.kind in ("human", "final")):
            vocabulary = words[role]
            asked = (
                problem.choices
                if isinstance(problem, QuestionError) and problem.column == name
                else ()
            )
            meanings: dict[str, str | None] = {}
            for text in dict.fromkeys([*seen, *asked, *options.values.get(name, ())]):
                word = values.plain(text)
                # Given its role by hand, a column's name still doesn't say what its 1 means.
                open_ = word in (*values.YES, *values.NO) and name in options.map.values()
                open_ = open_ and role.kind in column_roles.LABELS and text not in rubric.names
                if word in vocabulary.told:
                    meanings[text] = vocabulary.get(text)
                elif open_ or text in asked:
                    meanings[text] = None
            by_cohort = (
                values.BY_COHORT if vocabulary.by_cohort and mapping.column("cohort") else ()
            )
            column = replace(column, meanings=meanings, choices=[*vocabulary.choices, *by_cohort])
        yield column
