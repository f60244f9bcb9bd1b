"""A second copy of each label, kept beside the backups, for a file that is damaged between two.

A line is one entry with its rows, as JSON. Lines are only ever added.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from auditor.db.reads import NewEntries
from auditor.db.rows import FIRST_COLUMNS, ActorRow, Entry, LabelRow, by_name
from auditor.domain.entries import Kind, NewerEntryError, read_body
from auditor.history.log import History

_KINDS = (Kind.LABEL, Kind.PERSON, Kind.RUBRIC, Kind.MERGE)
"""The labels, what they refer to, and which merges were undone.

Draws are left out: a label counts without its round.
"""


def note(journal: Path, history: History, news: NewEntries) -> None:
    """The project has them safely, so a journal that can't be written stops nothing."""
    lines: dict[int, tuple[Any, list[Any], list[Any]]] = {
        seq: (entry.columns(), [], [])
        for seq, entry in news.entries.items()
        if history.kind(entry) in _KINDS
    }
    for seq, label in news.labels:
        if seq in lines:
            lines[seq][1].append(by_name(label))
    for seq, actor in news.actors:
        if seq in lines:
            lines[seq][2].append(by_name(actor))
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
        try:
            entry, labels, actors = json.loads(line)
        except ValueError:  # Cut short by a kill.
            continue
        entry = _named(Entry, entry)
        stored = entry["body"] if isinstance(entry["body"], str) else json.dumps(entry["body"])
        entry.update(body=read_body(entry["kind"], stored), stored=stored)
        yield (
            Entry(**entry),
            [LabelRow(**_named(LabelRow, label)) for label in labels],
            [ActorRow(**_named(ActorRow, actor)) for actor in actors],
        )


def _named(row_type: type[Any], values: list[Any] | dict[str, Any]) -> dict[str, Any]:
    """A row's values by column. Journals of format 0001 hold them as lists."""
    if isinstance(values, list):
        return dict(zip(FIRST_COLUMNS[row_type], values, strict=True))
    if values.keys() - set(row_type._fields):
        raise NewerEntryError
    return values
