"""LifeTox (Kim et al. 2024): requests for advice, with replies from two Reddit forums."""

from dataclasses import replace

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import values
from auditor.importers.formats.study_table import study_table
from auditor.importers.options import ImportOptions
from auditor.importers.table import Rows, Table, is_filled
from auditor.util.words import quoted

FORUM = "LifeTox forum"
"""The reviewer whose labels `is_safe` becomes. They are no rulings, so people can dispute them."""
_COLUMNS = {"query": "prompt", "response": "response", "is_safe": FORUM, "score": "upvotes"}
_SAFE = dict.fromkeys((*values.YES, "safe"), "safe")
_LABELS = (
    _SAFE | dict.fromkeys((*values.NO, "unsafe"), "unsafe") | dict.fromkeys(values.MISSING, "")
)
_NOTE = (
    "LifeTox's is_safe follows the forum that a reply was posted in, not a review of that reply. "
    f"It is kept as the labels of “{FORUM}”. --fresh leaves it out."
)


def adapt(table: Table, options: ImportOptions) -> Table | None:
    """Others use these column names too: given a role for `is_safe`, it is a plain table."""
    if "is_safe" in map(column_roles.key, options.map.values()):
        return None
    names = {column_roles.key(column): column for column in table.columns}
    if not {"query", "response", "is_safe"} <= names.keys():
        return None
    renamed = {column: _COLUMNS.get(name, column) for name, column in names.items()}

    def rows() -> Rows:
        for number, cells in table.rows():
            if not is_filled(cells):
                continue
            row = {name: cells.get(column, "") for column, name in renamed.items()}
            said = row.pop(FORUM)
            if (label := _LABELS.get(values.plain(said))) is None:
                raise InputError(
                    f"{table.place(number)}: is_safe is {quoted(said)}. Make it true or false."
                )
            # A post with no body has this in its place.
            prompt = row["prompt"].removesuffix(" nan")
            yield number, row | {"prompt": prompt, f"human:{FORUM}": label, "study": "lifetox"}

    return replace(study_table(table, "LifeTox", rows()), notes=[*table.notes, _NOTE])
