"""What the readers of the studies' files share."""

from collections.abc import Iterable, Sequence

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.history.scope import STUDY
from auditor.importers.table import Cells, Rows, Table, is_filled

OF_PROMPT = ("prompt", "reference", "options", "taxonomy")
"""The columns of a study's table that describe the prompt, whoever answers it."""


def fields(table: Table, *needed: str) -> Rows | None:
    """The rows that hold anything, by their columns' plain names, if it has those columns."""
    names = {column: column_roles.key(column) for column in table.columns}
    if not set(needed) <= set(names.values()):
        return None

    def rows() -> Rows:
        blank = dict.fromkeys(names.values(), "")
        for number, cells in table.rows():
            if is_filled(cells):
                yield number, blank | {names[column]: text for column, text in cells.items()}

    return rows()


def study_table(source: Table, format_: str, rows: Iterable[tuple[int, Cells]]) -> Table:
    """`source` as rows in the standard table, each of which names its `study`."""
    renamed = [(n, {_column(name): text for name, text in cells.items()}) for n, cells in rows]
    if not renamed:
        raise InputError(f"{source.name} has no rows to make prompts from. Check the file.")
    columns = list(dict.fromkeys(name for _, cells in renamed for name in cells))
    studies = dict.fromkeys(cells[_column(STUDY)] for _, cells in renamed)
    return Table(
        source.name,
        format_,
        columns,
        lambda: ((number, dict(cells)) for number, cells in renamed),
        len(renamed),
        source.unit,
        source.sha256,
        {**source.about, "studies": " ".join(studies)},
        notes=source.notes,
    )


def studies_in(table: Table) -> list[str]:
    return table.about.get("studies", "").split()


def prompts_of(tables: Sequence[Table]) -> Table | None:
    """The prompts of any studies' responses, as a table of their own.

    Other columns are stored with a row's response, but a new run needs them with its prompt.
    """
    tables = [table for table in tables if studies_in(table) and "response" in table.columns]
    if not tables:
        return None
    wanted = {_column(name) for name in (*OF_PROMPT, STUDY)}
    distinct: dict[str, Cells] = {}
    for _, cells in (row for table in tables for row in table.rows()):
        if cells["prompt"].strip() and cells["prompt"] not in distinct:
            distinct[cells["prompt"]] = {name: cells[name] for name in cells if name in wanted}
    columns = list({name: None for table in tables for name in table.columns if name in wanted})
    rows = list(enumerate(distinct.values(), 1))
    return Table("the studies' prompts", "prompts", columns, lambda: rows, len(rows), derived=True)


def _column(name: str) -> str:
    return name if column_roles.written(name) else f"other:{name}"
