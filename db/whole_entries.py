"""Entries with all that they hold, as lines of JSON that any copy of the project can take in.

A line is `[entry, labels, actors, rest]`. `rest` has the other rows by table, and the texts and
images that they point at. It is null for an import that was too large, and absent in format 0001.
"""

import json
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, bindparam, select

from auditor.db import reads, schema
from auditor.db.rows import FIRST_COLUMNS, TABLE_OF, ActorRow, Entry, LabelRow, by_name
from auditor.db.writer import Writer
from auditor.util.batches import batched

MOST_ROWS, MOST_BYTES = 5_000, 4 * 2**20
"""An import with more is left out: writing it twice would slow it, and its files still hold it."""
_TEXTS_AT_ONCE = 100
_texts = schema.texts.c
_TEXTS = select(_texts.n, _texts.searchable, _texts.body).where(_texts.n.in_(bindparam("keys")))
Line = list[Any]


class UnknownColumnError(ValueError):
    """A newer version wrote the line."""


def lines(connection: Connection, entries: Sequence[Entry]) -> Iterator[Line]:
    """A line for each of these entries, which are in the order of their `seq`."""
    for labelling, alike in groupby(entries, lambda entry: entry.kind == "label"):
        if not labelling:
            yield from (_line(connection, entry) for entry in alike)
            continue
        run, labels = list(alike), defaultdict(list)
        for seq, row in reads.rows(connection, LabelRow, run[0].seq - 1, run[-1].seq):
            labels[seq].append(by_name(row))
        yield from ([entry.columns(), labels[entry.seq], [], {}] for entry in run)


def encode(line: Line) -> str:
    return json.dumps(line, default=lambda data: b64encode(data).decode())


def is_whole(line: Line) -> bool:
    return line[3:] != [None]


def _line(connection: Connection, entry: Entry) -> Line:
    limited, span = entry.kind == "import", (entry.seq - 1, entry.seq)
    left_out: Line = [entry.columns(), [], [], None]
    if limited:
        parts = (part for kind in TABLE_OF for part in reads.spans(connection, kind, *span))
        if sum(part["last"] - part["first"] + 1 for part in parts) > MOST_ROWS:
            return left_out
    rest: dict[str, list[Any]] = {
        name: [by_name(row) for _, row in reads.rows(connection, kind, *span)]
        for kind, name in TABLE_OF.items()
    }
    rows = (row for of_table in rest.values() for row in of_table)
    numbers = sorted({row[name] for row in rows for name in schema.TEXT_COLUMNS & row.keys()})
    size = 0
    for name, values in _contents(connection, numbers):
        rest.setdefault(name, []).append(values)
        if limited and (size := size + len(values[-1])) > MOST_BYTES:
            return left_out
    return [entry.columns(), rest.pop("labels"), rest.pop("actors"), rest]


def _contents(connection: Connection, numbers: list[int]) -> Iterator[tuple[str, Sequence[Any]]]:
    """These texts and their images, a row at a time, each after its table's name."""
    for batch in batched(numbers, _TEXTS_AT_ONCE):
        yield from (("texts", tuple(row)) for row in reads.in_batches(connection, _TEXTS, batch))
    uses = sorted(reads.image_uses(connection, numbers))
    yield from (("image_uses", use) for use in uses)
    for sha256 in {sha256 for _, sha256 in uses}:
        yield "images", (sha256, reads.image(connection, sha256) or b"")


def entry_columns(line: Line) -> dict[str, Any]:
    """The line's row of the table `entries`."""
    columns = _named(Entry, line[0])
    body = columns["body"]
    return {**columns, "body": body if isinstance(body, str) else json.dumps(body)}


def add_rows(writer: Writer, entry: Entry, line: Line) -> None:
    """Give an entry that was just added all that its line holds."""
    _, labels, actors, rest, *_ = *line, {}
    numbers: dict[int, int] = {}
    for searchable in (True, False):
        if alike := {n: body for n, kind, body in rest.get("texts", ()) if kind == searchable}:
            numbers.update(zip(alike, writer.texts(list(alike.values()), searchable), strict=True))
    if uses := rest.get("image_uses"):
        writer.images({sha256: b64decode(data) for sha256, data in rest["images"]})
        writer.image_uses({(numbers[n], sha256) for n, sha256 in uses})

    def stored(name: str, value: Any) -> Any:
        if name in schema.TEXT_COLUMNS:
            return numbers[value]
        return b64decode(value) if name == "data" else value

    tables = {**rest, TABLE_OF[LabelRow]: labels, TABLE_OF[ActorRow]: actors}
    for kind, table in TABLE_OF.items():
        named = (_named(kind, row) for row in tables.get(table, ()))
        writer.add(entry, [kind(**{k: stored(k, v) for k, v in row.items()}) for row in named])


def _named(row_type: type[Any], values: list[Any] | dict[str, Any]) -> dict[str, Any]:
    """A row's values by column. Format 0001 has them as lists."""
    if isinstance(values, list):
        return dict(zip(FIRST_COLUMNS[row_type], values, strict=True))
    if values.keys() - set(row_type._fields):
        raise UnknownColumnError
    return values
