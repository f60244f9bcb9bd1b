"""From the paths that a user gives to tables."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import formats, row_order
from auditor.importers.formats.study_table import studies_in
from auditor.importers.options import ImportOptions
from auditor.importers.source import Source
from auditor.importers.summary import ImportSummary, OpenQuestionsError
from auditor.importers.table import NotDataError, QuestionError, Table
from auditor.util.paths import expand
from auditor.util.progress import Progress
from auditor.util.words import storable

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl", ".ndjson", ".eval")
"""What is looked at in a folder. A file given by name is known by its content."""
_ITEMS = ("id", "prompt", "response", "messages")


@dataclass
class InputFiles:
    tables: list[Table] = field(default_factory=list)
    optional: set[str] = field(default_factory=set)
    """The hashes of the tables that were come upon in a folder."""
    passed_over: list[str] = field(default_factory=list)
    joinable: list[str] = field(default_factory=list)
    """The files that `by_row_order` would join to another."""
    questions: list[QuestionError] = field(default_factory=list)
    """About sheets and encodings. Until they are answered, `tables` must not be stored."""
    complete: bool = True
    """False if a file can't be read at all until its question is answered."""

    def unanswered(self) -> OpenQuestionsError:
        return OpenQuestionsError(self.questions, ImportSummary(""))


def read_paths(
    paths: Iterable[str | Path], options: ImportOptions, stack: ExitStack, progress: Progress
) -> InputFiles:
    """Open every file. The tables can be read for as long as `stack` is open."""
    inputs = open_paths(paths, options, stack, progress)
    if inputs.questions:
        raise inputs.unanswered()
    return inputs


def open_paths(
    paths: Iterable[str | Path], options: ImportOptions, stack: ExitStack, progress: Progress
) -> InputFiles:
    """The same, but a file's question is kept, to be asked with those that its columns raise."""
    inputs = InputFiles()
    tables: dict[Path, Table] = {}
    for path in dict.fromkeys(expand(paths)):
        try:
            if path.is_dir():
                tables |= _read_folder(path.resolve(), inputs, options, stack, progress)
            elif table := _read(path, inputs, options, stack, progress):
                tables[path.parent.resolve() / path.name] = table
        except OSError as error:
            raise InputError(
                f"{error.filename or path} can't be read: {error.strerror}. Check the name."
            ) from None
    if inputs.questions and not tables:
        raise inputs.unanswered()
    if any(map(studies_in, tables.values())):  # A benchmark's repository holds other tables too.
        for path, table in list(tables.items()):
            if table.sha256 in inputs.optional and not (studies_in(table) or _has_items(table)):
                inputs.passed_over.append(tables.pop(path).name)
    try:
        inputs.tables = row_order.join(formats.join(_told_apart(tables), options, stack), options)
    except InputError:
        if inputs.questions:  # It may just follow from what is unanswered.
            raise inputs.unanswered() from None
        raise
    inputs.joinable = row_order.could_join(inputs.tables, options)
    if not inputs.tables and not inputs.passed_over:
        raise InputError("Choose at least one file to import.")
    return inputs


def _has_items(table: Table) -> bool:
    """Whether its columns' names show prompts, responses or their ids."""
    return any(column_roles.kind_of(name).endswith(_ITEMS) for name in table.columns)


def _told_apart(tables: dict[Path, Table]) -> list[Table]:
    """a/results.csv and b/results.csv are two models' answers, not one's."""
    folders: dict[str, set[tuple[str, ...]]] = {}
    for path, table in tables.items():
        folders.setdefault(table.stem, set()).add(path.parent.parts)
    shared = {
        stem: len(list(takewhile(lambda level: len(set(level)) == 1, zip(*parts, strict=False))))
        for stem, parts in folders.items()
    }
    return [
        replace(
            table, folder="".join(f"{part}/" for part in path.parent.parts[shared[table.stem] :])
        )
        for path, table in tables.items()
    ]


def _read(
    path: Path, inputs: InputFiles, options: ImportOptions, stack: ExitStack, progress: Progress
) -> Table | None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Save its data to one, and import that.")
    source = Source.open(path, options, stack, progress)
    source.tick()
    table: Table | None
    try:
        table = formats.read(source)
    except QuestionError as question:
        inputs.questions.append(question)
        table = _provisional(source)
        inputs.complete &= table is not None
    return table and replace(table, sha256=source.sha256, image_folders=[path.parent])


def _provisional(source: Source) -> Table | None:
    """The table, if its columns are the same whatever the answer on its sheet or encoding."""
    with suppress(InputError):
        table = formats.read(replace(source, provisional=True))
        if all(name.isascii() and name.isprintable() for name in table.columns) or source.members:
            return table
    return None


def _read_folder(
    folder: Path, inputs: InputFiles, options: ImportOptions, stack: ExitStack, progress: Progress
) -> dict[Path, Table]:
    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not any(
            part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts
        )
        and path.is_file()
    )
    if not paths:
        raise InputError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}.")
    tables: dict[Path, Table] = {}
    for path in paths:
        try:
            if table := _read(path, inputs, options, stack, progress):
                tables[path] = replace(table, image_folders=[path.parent, folder])
        except NotDataError:
            inputs.passed_over.append(storable(path.name))
    runs = {path.parent for path, table in tables.items() if table.format in formats.RUN_FOLDERS}
    for path in [path for path in tables if path.parent in runs and tables[path].format == "JSON"]:
        inputs.passed_over.append(tables.pop(path).name)
    inputs.optional.update(table.sha256 for table in tables.values())
    return tables
