"""What an import would do, for showing before anything is written."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor.db.database import Database
from auditor.domain.column_roles import Role
from auditor.domain.sources import ValueReading
from auditor.errors import InputError
from auditor.history.store import Store
from auditor.importers import paths as json_paths
from auditor.importers import remembered, values
from auditor.importers.files import InputFiles, open_paths
from auditor.importers.options import ImportOptions
from auditor.importers.reading import Reading
from auditor.importers.run import Importer
from auditor.importers.summary import ImportSummary, OpenQuestionsError, questions_in
from auditor.importers.table import QuestionError
from auditor.team.merging import copy_project
from auditor.util.progress import Progress
from auditor.util.words import storable

ROWS = 20
_FIRST_LOOK = 200


@dataclass(frozen=True)
class Column:
    name: str
    role: Role | None
    """None if it is left out."""
    examples: list[str]
    values: list[ValueReading] = field(default_factory=list)
    meanings: dict[str, str | None] = field(default_factory=dict)
    """The values whose meaning is for the user to say or change; None where it is open."""
    choices: list[str] = field(default_factory=list)
    needs_threshold: bool = False
    looks_like_labels: bool = False


@dataclass(frozen=True)
class Preview:
    options: ImportOptions
    """Those given or, the first time, those remembered for files of this shape."""
    shape: str = ""
    formats: list[str] = field(default_factory=list)
    rubric: str = ""
    """Empty while it is an open question."""
    columns: list[Column] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    rows_from: str = ""
    """The file that `header` and `rows` are of."""
    guessed_encoding: bool = False
    joinable: bool = False
    """A file with no prompts or ids could be joined to another by the order of its rows."""
    paths: list[str] = field(default_factory=list)
    """Values inside cells of JSON, each of which could be a column."""
    summary: ImportSummary | None = None
    """While there are questions, it counts only what is certain, if anything."""
    problem: InputError | None = None

    @property
    def questions(self) -> Sequence[QuestionError]:
        return questions_in(self.problem)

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
    """`early` gets the roles as the first rows give them, before the rest are counted."""
    shown = Preview(options)
    try:
        with ExitStack() as stack:
            inputs = open_paths(paths, options, stack, progress)
            shape = remembered.shape(inputs.tables)
            options = remembered.recall(store, shape, options) if recall else options
            importer = Importer(store, inputs, options)
            shown = Preview(importer.options, shape, joinable=bool(inputs.joinable))
            if early and any(table.size > 10 * _FIRST_LOOK for table in importer.tables):
                reading, summary = importer.read(progress, _FIRST_LOOK)
                problem = reading.questions and OpenQuestionsError(reading.questions, summary)
                early(_describe(reading, replace(shown, problem=problem or None)))
            reading, summary = importer.read(progress)
            shown = _describe(reading, shown)
            importer.rehearse(reading, summary, progress)
            shown = replace(shown, summary=summary)
            if options.random_sample:
                summary.sampled = _sampled(store, inputs, options, progress)
            return shown
    except OpenQuestionsError as problem:
        return replace(shown, summary=problem.summary, problem=problem)
    except InputError as problem:
        return replace(shown, problem=problem)


def _sampled(store: Store, inputs: InputFiles, options: ImportOptions, progress: Progress) -> int:
    """A sample is checked against the project as it will be, so it is imported into a copy."""
    with TemporaryDirectory() as folder:
        location = str(Path(folder, "copy.audit"))
        copy_project(store, location, progress)
        copy = Store(Database.open(location))
        with closing(copy.db):
            return Importer(copy, inputs, options).run(progress).sampled


def _describe(reading: Reading, shown: Preview) -> Preview:
    tables = [table for table, _ in reading.tables if not table.derived]
    examples: dict[str, list[str]] = {}
    for table in tables:
        if new := [name for name in table.columns if name not in examples]:
            head = table.head(_FIRST_LOOK)
            for name in new:
                seen = dict.fromkeys(_short(cells.get(name, "")) for cells in head)
                examples[name] = list(filter(None, seen))[:4]
    first = max(tables, key=lambda table: len(table.columns), default=None)
    rows = [cells for _, cells in islice(first.rows(), ROWS) if cells] if first else []
    header = list(first.columns) if first else []
    return replace(
        shown,
        formats=list(dict.fromkeys(table.format for table in tables)),
        rubric=reading.rubric.name if reading.decided else "",
        columns=[_column(reading, name, seen, shown.options) for name, seen in examples.items()],
        header=header,
        paths=json_paths.offered(first) if first else [],
        rows_from=first.name if first else "",
        rows=[[_short(cells.get(name, "")) for name in header] for cells in rows],
        guessed_encoding=any("encoding" in table.about for table in tables),
    )


def _short(text: str) -> str:
    return " ".join(storable(text[:300]).split())


def _column(reading: Reading, name: str, examples: list[str], options: ImportOptions) -> Column:
    role = reading.roles.get(name)
    account = next(column for column in reading.columns if column.name == storable(name))
    asked = [question for question in reading.questions if question.column == name]
    scored = role and any(role.kind == "score" and m.decides(role) for _, m in reading.tables)
    graded = any(option == "--threshold" for q in asked for option, _ in q.answer)
    needs_threshold = bool(scored or graded or name in options.thresholds)
    meanings: dict[str, str | None] = {}
    if name in reading.choices:
        answers = (*values.YES, *values.NO)
        meanings = {v.value: v.meaning for v in account.values if values.plain(v.value) in answers}
        meanings |= {text: None for question in asked if not graded for text in question.choices}
        meanings |= options.values.get(name, {})
    return Column(
        name,
        role,
        examples,
        list(account.values),
        dict(sorted(meanings.items())),
        reading.choices.get(name, []),
        needs_threshold,
        account.looks_like_labels,
    )
