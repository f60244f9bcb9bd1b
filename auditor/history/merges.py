"""A copy's record of its own merges, from which follows what an undone one takes out.

The record is kept in `merge` entries. One lists what a merge `brought`; one with a target undoes
that merge. They concern this copy alone, so no merge carries them on, and no report rests on them.
"""

from collections.abc import Collection, Iterable

from auditor.db.rows import Entry
from auditor.domain.entries import MergeBody


def brought(records: Iterable[Entry[MergeBody]]) -> set[int]:
    """The ids of the entries that these merges brought."""
    return {id_ for record in records for id_ in record.body.brought}


def taken_out(records: Collection[Entry[MergeBody]], undoing: int | None = None) -> set[int]:
    """The ids of the entries that only undone merges brought, if `undoing` were undone too."""
    undone = {undoing, *(record.target for record in records)}
    gone = brought(record for record in records if record.id in undone)
    return gone and gone - brought(record for record in records if record.id not in undone)
