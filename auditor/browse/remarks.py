"""What people and judges added to each row: their words, and when people gave their labels."""

from datetime import datetime

import numpy as np

from auditor.db import reads
from auditor.db.rows import Entry
from auditor.history.categorical import Categorical
from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import locate, present
from auditor.stats.types import NONE, Bools


def times(snapshot: Snapshot, person: int, hide_labels: Bools) -> Categorical:
    """When they labelled or ruled on each row, or else anyone last did. Codes run newest first."""
    found: list[tuple[int, Entry]] = []
    states = snapshot.label_states
    for row, state in zip(locate(snapshot.ids, states).tolist(), states.values(), strict=True):
        records = state.current if row != NONE else []
        own = [record for record in records if record.row.reviewer == person]
        if seen := own or (records if not hide_labels[row] else []):
            found.append((row, max((record.entry for record in seen), key=_when)))
    entries = sorted({entry.seq: entry for _, entry in found}.values(), key=_when, reverse=True)
    code_of = {entry.seq: code for code, entry in enumerate(entries)}
    codes = np.full(len(snapshot.ids), NONE, np.int32)
    codes[[row for row, _ in found]] = [code_of[entry.seq] for _, entry in found]
    local = (datetime.fromisoformat(entry.at).astimezone() for entry in entries)
    return Categorical(codes, [f"{at:%Y-%m-%d %H:%M}" for at in local])


def _when(entry: Entry) -> tuple[str, int]:
    return entry.at, entry.clock


def notes(snapshot: Snapshot, hide_labels: Bools) -> Categorical:
    """What people wrote beside each row's present labels and ruling."""
    states = snapshot.label_states
    codes, found = np.full(len(snapshot.ids), NONE, np.int32), dict[str, int]()
    for row, state in zip(locate(snapshot.ids, states).tolist(), states.values(), strict=True):
        note = " · ".join(record.row.note for record in state.current if record.row.note)
        if note and row != NONE and not hide_labels[row]:
            codes[row] = found.setdefault(note, len(found))
    return Categorical(codes, list(found))


def in_notes(snapshot: Snapshot, search: str, person: int, hide_labels: Bools) -> Bools:
    """Rows with a note that holds every word. Where labels are hidden, only one's own count."""
    store, words = snapshot.store, search.casefold().split()
    with store.lock:
        records = [m for of in store.labels(snapshot.rubric.name).records.values() for m in of]
    hits = [
        row
        for entry, row in records
        if row.note and store.counts(entry.seq) and all(w in row.note.casefold() for w in words)
    ]
    own = _among(snapshot, [row.subject for row in hits if row.reviewer == person])
    return own | (_among(snapshot, [row.subject for row in hits]) & ~hide_labels)


def in_rationales(snapshot: Snapshot, search: str, hide_verdicts: Bools) -> Bools:
    """Rows whose verdicts may be seen, with a judge's reason that holds every word."""
    store = snapshot.store
    with store.db.read() as connection:
        hits = reads.reasoned(connection, snapshot.rubric.name, search.split(), snapshot.seq)
        subjects = [subject for seq, subject in hits if store.counts(seq)]
    return _among(snapshot, subjects) & ~hide_verdicts


def _among(snapshot: Snapshot, subjects: list[int]) -> Bools:
    found = np.zeros(len(snapshot.ids), bool)
    found[present(snapshot.ids, set(subjects))] = True
    return found
