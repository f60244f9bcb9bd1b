"""Noticing, in the time that opening may take, that a project's file is damaged.

A copy that is made while people review has pages from different moments. It opens, and most such
copies pass SQLite's `quick_check`, but their indexes no longer match their tables.
"""

from collections.abc import Callable

from auditor.db import schema

WHOLE_BYTES = 8 * 2**20
"""A file of up to this size is checked whole. Of a larger one, the tables that reviewing writes."""
_REVIEWING = ("entries", "actors", "labels", "rounds", "fits", "leases", "drafts")
_ROWS_WITHOUT_ENTRY = " OR ".join(
    f"(SELECT max(entry) FROM {table.name}) > (SELECT max(seq) FROM entries)"
    for table in schema.HISTORY_TABLES
)


def found(value: Callable[[str], object], thorough: bool = False) -> bool:
    """Whether there is damage, where `value` runs a query and gives its first value.

    Each table has a query of its own, so that another process's commit can come in between.
    `thorough` also reads every page of a large file.
    """
    size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    if value(f"SELECT ({size}) <= {WHOLE_BYTES}"):
        checks = ["integrity_check(1)"]
    else:
        checks = [f"integrity_check({name})" for name in _REVIEWING] + ["quick_check(1)"] * thorough
    if any(value(f"PRAGMA {check}") != "ok" for check in checks):
        return True
    return bool(value(f"SELECT {_ROWS_WITHOUT_ENTRY}"))
