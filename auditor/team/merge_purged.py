"""Keeping out of a merge what was purged here, and what another copy has said about it."""

from collections.abc import Sequence

from auditor.db import reads
from auditor.db.rows import Entry, PromptRow, ResponseRow
from auditor.domain.entries import Kind, PairBody
from auditor.history.log import History
from auditor.history.purging import without_text
from auditor.team.merge_filter import Arrival
from auditor.team.merge_source import MergeSource


class PurgeFilter:
    """`gone` are the purged subjects that nothing holds here, and no import among the arrivals."""

    def __init__(self, store: History, arrivals: Sequence[Arrival]) -> None:
        self.gone = store.purged_subjects()
        self._holding: set[int] = set()
        """The ids of the arrivals with a row for a purged subject."""
        if self.gone:
            self._read(store, arrivals)
        self.held = {
            entry.id
            for entry, _ in arrivals
            if isinstance(entry.body, PairBody) and entry.id in self._holding
            if any(half.prompt in self.gone for half in entry.body.members)
        }
        """The versions of pairs that have a purged prompt as a half, and so can't be taken."""

    def _read(self, store: History, arrivals: Sequence[Arrival]) -> None:
        new = {entry.id for entry, _ in arrivals} - {entry.id for entry in store.stored.values()}
        kinds: list[type[PromptRow | ResponseRow]] = [PromptRow, ResponseRow]
        for kind in kinds:
            self.gone -= {row.id for _, row in store.lookup(kind, self.gone)}
            for history in {source.history for entry, source in arrivals if entry.id in new}:
                with history.db.read() as connection:
                    rows = reads.lookup(connection, kind, self.gone)
                for seq, row in rows:
                    if (entry := history.stored[seq]).id in new:
                        self._holding.add(entry.id)
                        if entry.kind == Kind.IMPORT and history.counts(seq):
                            self.gone.discard(row.id)

    def cleaned(self, entry: Entry, source: MergeSource) -> Entry:
        withdrawn = entry.id in self._holding and not source.history.counts(entry.seq)
        return without_text(entry, self.gone, withdrawn) if self.gone else entry
