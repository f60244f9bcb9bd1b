"""Everything that people did with each item, oldest first, undone steps included."""

from collections.abc import Iterator

import numpy as np

from auditor.exporters.labels import subject_columns
from auditor.exporters.table import BATCH, Batch, ExportTable, Naming
from auditor.history.log import in_order
from auditor.history.snapshot import Snapshot
from auditor.stats.types import Ints
from auditor.util.batches import batched

_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("rubric", "reviewer", "action", "label", "note"), str),
    **dict.fromkeys(("flag", "saw_verdict", "saw_others", "current", "undone"), bool),
    "seconds": float,
    **dict.fromkeys(("source", "at", "entry"), str),
}


def export_table(snapshot: Snapshot, rows: Ints) -> ExportTable:
    store = snapshot.store
    row_of = dict(zip(snapshot.ids[rows].tolist(), rows.tolist(), strict=True))
    with store.lock:
        every = store.labels(snapshot.rubric.name).records
        records = [m for id_ in row_of for m in every.get(id_, ()) if m.entry.seq <= snapshot.seq]
        retracted = set(store.retracted)
    records.sort(key=lambda record: in_order(record.entry))
    about = subject_columns(snapshot, Naming(snapshot))
    about = {name: about[name] for name in ("id", "model", "sample") if name in about}

    def batches() -> Iterator[Batch]:
        for part in batched(records, BATCH):
            where = np.array([row_of[record.row.subject] for record in part])
            names = zip(*(column(where) for column in about.values()), strict=True)
            batch = []
            for name, record in zip(names, part, strict=True):
                (entry, row), label_state = record, snapshot.label_states[record.row.subject]
                current = any(record is m for m in label_state.current)
                who = snapshot.actors.name(row.reviewer) or None
                what = row.rubric, who, row.kind, row.label, row.note or None
                states = row.flag, row.saw_verdict, row.saw_others, current, entry.id in retracted
                when = row.seconds, row.source, entry.at, f"e{entry.id:016x}"
                batch.append((*name, *what, *map(bool, states), *when))
            yield batch

    return ExportTable([*about, *_COLUMNS], len(records), batches(), _COLUMNS)
