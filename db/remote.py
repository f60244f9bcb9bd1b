"""Small writes and reads that take a server one round trip each.

A write's statements travel as one message. The server takes the lock, commits and lets go without
waiting for the sender, and then answers the queries that follow in the same message.
"""

import time
from collections.abc import Callable, Collection, Sequence, Set
from typing import Any, NamedTuple

from auditor.db import leases, reads, schema
from auditor.db.body import Body
from auditor.db.dialects import column_list, quote
from auditor.db.reads import NewEntries
from auditor.db.rows import (
    ENTRY_COLUMNS,
    TABLE_OF,
    ActorRow,
    Entry,
    LabelRow,
    PromptRow,
    ResponseRow,
    RoundRow,
    Row,
    VerdictRow,
)
from auditor.db.writer import Appender
from auditor.util.ids import text_id

Results = Sequence[list[Any]]
"""The rows of each of several queries."""


def _select(kind: type[Any], where: str) -> str:
    """(entry's seq, *fields), in the order of writing."""
    columns = column_list(("entry", *kind._fields))
    return f"SELECT {columns} FROM {TABLE_OF[kind]} WHERE {where} ORDER BY entry, n"


def _rows(kind: type[Any], found: list[Any]) -> list[tuple[int, Any]]:
    return [(row[0], kind._make(row[1:])) for row in found]


class Rivals(NamedTuple):
    """The entries that overtake a write, if they are stored while it is being made.

    A purge always does, since it may erase a text that the write's rows point at.
    """

    kinds: Collection[str]
    naming: int | None = None
    """If given, only those whose body has this id."""

    def check(self, after: int) -> str:
        """A statement that fails if there is one whose `seq` is above `after`."""
        rival = f"kind IN ({quote(*map(str, self.kinds))})"
        if self.naming is not None:
            rival += f" AND strpos(body, '{self.naming:d}') > 0"
        return f"""DO $$ BEGIN
            IF EXISTS (
                SELECT FROM entries
                WHERE seq > {after:d} AND NOT auditor_is_new(xmin) AND (kind = 'purge' OR {rival})
            ) THEN RAISE USING ERRCODE = 'AU002'; END IF;
        END $$"""


class Batch(Appender):
    """Gathers a write as statements. The server gives entries their `seq` and `clock`."""

    def __init__(self) -> None:
        self.statements: list[str] = []
        self.has_texts = False

    def _append(self, entry: Entry) -> Entry:
        given = {k: v for k, v in entry.columns().items() if k not in ("seq", "clock")}
        self.statements.append(
            f"INSERT INTO entries (seq, clock, {column_list(given)})"
            " SELECT coalesce(max(seq), 0) + 1, coalesce(max(clock), 0) + 1,"
            f" {quote(*given.values())} FROM entries"
        )
        return entry

    def add(self, entry: Entry, rows: Sequence[Row]) -> None:
        def cell(name: str, value: Any) -> str:
            return _text_number(value) if name in schema.TEXT_COLUMNS else quote(value)

        if rows:
            fields, seq = rows[0]._fields, f"(SELECT seq FROM entries WHERE id = {entry.id:d})"
            values = ", ".join(f"({seq}, {', '.join(map(cell, fields, row))})" for row in rows)
            table = TABLE_OF[type(rows[0])]
            self.statements.append(
                f"INSERT INTO {table} (entry, {column_list(fields)}) VALUES {values}"
            )

    def texts(self, bodies: Sequence[str], searchable: bool = False) -> list[int]:
        """Only the server knows a text's `n`, so a negative number stands in for it in `add`."""
        self.has_texts = True
        ids = [text_id(body, searchable) for body in bodies]
        self.statements += [
            "INSERT INTO texts (n, id, searchable, body) SELECT coalesce(max(n), 0) + 1,"
            f" {quote(id_, searchable, body)} FROM texts ON CONFLICT (id) DO NOTHING"
            for id_, body in zip(ids, bodies, strict=True)
        ]
        return [~id_ for id_ in ids]

    def image_uses(self, uses: Set[tuple[int, str]]) -> None:
        self.statements += [
            "INSERT INTO image_uses (transcript, sha256)"
            f" VALUES ({_text_number(number)}, {quote(sha256)}) ON CONFLICT DO NOTHING"
            for number, sha256 in sorted(uses)
        ]


def _text_number(number: int | None) -> str:
    if number is None or number >= 0:
        return quote(number)
    return f"(SELECT n FROM texts WHERE id = {~number:d})"


_IN_MEMORY = LabelRow, RoundRow, ActorRow


def news_queries(after: int) -> list[str]:
    """For the entries whose `seq` is above `after`. `news` reads the results."""
    entries = f"SELECT {column_list(ENTRY_COLUMNS)} FROM entries WHERE seq > {after:d} ORDER BY seq"
    return [entries, *(_select(kind, f"entry > {after:d}") for kind in _IN_MEMORY)]


def news(results: Results, read_body: Callable[[str, str], Body]) -> NewEntries:
    entries = {entry.seq: entry for entry in reads.entries_from(results[0], read_body)}
    found = NewEntries(entries, *map(_rows, _IN_MEMORY, results[1:]))
    return found.keeping(lambda _: True)  # The later queries may have seen later entries' rows.


class SubjectRows:
    """All that is read to show one subject, as it stood at the entry `seq` or a little later."""

    def __init__(self, subject: int, seq: int, results: Results) -> None:
        self.subject, self.seq = subject, seq
        kinds = ResponseRow, PromptRow, VerdictRow
        self._rows = dict(zip(kinds, map(_rows, kinds, results), strict=True))
        self._prompts = {subject, *(row.prompt for _, row in self._rows[ResponseRow])}
        self.texts: dict[int, str] = dict(results[3])

    @staticmethod
    def queries(subject: int | str) -> list[str]:
        """`subject` is an id, or a subquery that gives one."""
        response, verdict = f"id = {subject}", f"subject = {subject}"
        prompt = f"id = ANY (ARRAY(SELECT prompt FROM responses WHERE {response}) || {subject})"
        own = "SELECT unnest(ARRAY[text, transcript, extras])"
        numbers = (
            f"{own} FROM responses WHERE {response} UNION {own} FROM prompts WHERE {prompt} UNION"
            " SELECT coalesce(rationale, CASE WHEN label IS NULL THEN raw END)"
            f" FROM verdicts WHERE {verdict}"
        )
        return [
            *map(_select, (ResponseRow, PromptRow, VerdictRow), (response, prompt, verdict)),
            f"SELECT n, body FROM texts WHERE n = ANY (ARRAY({numbers}))",
        ]

    def lookup(self, kind: type[Any], keys: Collection[int]) -> list[tuple[int, Any]] | None:
        """What `reads.lookup` would give, or None if that isn't here."""
        here = self._prompts if kind is PromptRow else {self.subject}
        if kind not in self._rows or not here.issuperset(keys):
            return None
        return [(seq, row) for seq, row in self._rows[kind] if row[0] in keys]


class Claim(NamedTuple):
    """Asks for a lease on the first of some subjects that is free, in place of the one held."""

    reviewer: int
    rubrics: Sequence[str]
    subjects: Sequence[int]
    after: int
    """The `seq` at which they were chosen. One that anyone has dealt with since isn't free."""
    seconds: float = leases.LEASE_SECONDS

    def _where(self, whose: str) -> str:
        return f"rubric IN ({quote(*self.rubrics)}) AND reviewer {whose} {self.reviewer:d}"

    def statements(self) -> list[str]:
        return [
            f"DELETE FROM leases WHERE {self._where('=')}",
            f"""INSERT INTO leases (reviewer, rubric, subject, until)
            SELECT {self.reviewer:d}, rubric, subject, {quote(time.time() + self.seconds)}
            FROM unnest(ARRAY[{quote(*self.rubrics)}]) AS rubric, (
                SELECT subject FROM unnest(ARRAY[{", ".join(map(str, self.subjects))}]::bigint[])
                    WITH ORDINALITY AS wanted (subject, place)
                WHERE subject NOT IN ({self.held_by_others()})
                    AND subject NOT IN (SELECT subject FROM labels WHERE entry > {self.after:d})
                ORDER BY place LIMIT 1
            ) AS free""",
        ]

    def granted(self) -> str:
        """A query of the subject that was leased, or of a null."""
        return f"SELECT min(subject) FROM leases WHERE {self._where('=')}"

    def held_by_others(self) -> str:
        now, latest = map(quote, leases.live_span())
        live = f"until BETWEEN {now} AND {latest}"
        return f"SELECT subject FROM leases WHERE {self._where('<>')} AND {live}"


class Grant(NamedTuple):
    """What came of a `Claim`."""

    subject: int | None
    held_by_others: set[int]
