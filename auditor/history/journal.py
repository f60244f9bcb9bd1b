"""A second copy of each label, kept beside the backups, for a file that is damaged between two.

A line is one entry with its rows, as JSON. Lines are only ever added.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from auditor.db.rows import ActorRow, Entry, LabelRow
from auditor.history.log import History, NewEntries

_KINDS = ("label", "person", "rubric", "merge")
"""The labels, what they refer to, and which merges were undone.

Draws are left out: a label counts without its round.
"""


def note(journal: Path, history: History, news: NewEntries) -> None:
    """The project has them safely, so a journal that can't be written stops nothing."""
    lines: dict[int, tuple[Entry, list[LabelRow], list[ActorRow]]] = {
        seq: (entry, [], []) for seq, entry in news.entries.items() if history.kind(entry) in _KINDS
    }
    for seq, label in news.labels:
        if seq in lines:
            lines[seq][1].append(label)
    for seq, actor in news.actors:
        if seq in lines:
            lines[seq][2].append(actor)
    if lines:
        # Each starts its own line, so that one cut short by a kill spoils no other.
        text = "".join(f"\n{json.dumps(line)}" for line in lines.values())
        with suppress(OSError), journal.open("ab", buffering=0) as file:
            file.write(text.encode())


def replay(journal: Path, history: History) -> None:
    """Add what the journal has and this history lacks."""
    known = {entry.id for entry in history.stored.values()}
    with history.write() as writer:
        for entry, labels, actors in _lines(journal):
            if entry.id not in known:
                known.add(entry.id)
                added = writer.copy(entry)
                writer.add(added, labels)
                writer.add(added, actors)


def _lines(journal: Path) -> Iterator[tuple[Entry, list[LabelRow], list[ActorRow]]]:
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError):
            entry, labels, actors = json.loads(line)
            yield Entry(*entry), [*map(LabelRow._make, labels)], [*map(ActorRow._make, actors)]
