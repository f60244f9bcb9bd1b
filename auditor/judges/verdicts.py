"""A verdict, whoever gives it: finding the rows that lack one, and storing it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from auditor.db.rows import Entry, VerdictRow
from auditor.db.writer import Writer
from auditor.domain.entries import ImportBody, SourceFile
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.stats.types import NONE, Bools, Ints
from auditor.util.ids import stable_uniform


class Verdict(NamedTuple):
    label: str | None
    score: float | None = None
    reason: str = ""
    raw: str = ""
    failed: bool = False
    """The call didn't go through, so it is worth making again."""


BLANK = Verdict(None, reason="The response has no text to judge.")


def check_subjects(snapshot: Snapshot, wanted: Bools) -> None:
    if not wanted.any():
        raise InputError(f"There are no {snapshot.rubric.subject}s to judge. Import or run some.")


def unjudged(snapshot: Snapshot, judge: int) -> Bools:
    """The rows in the figures to which this judge has given no label."""
    if judge not in snapshot.verdicts.judges:
        return snapshot.included
    silent: Bools = snapshot.verdicts.labels[:, snapshot.verdicts.judges.index(judge)] == NONE
    return snapshot.included & silent


def in_random_order(snapshot: Snapshot, rows: Ints) -> list[int]:
    """The same order for every judge, so that a part of a run is a fair sample."""
    ids = snapshot.ids.tolist()
    return sorted(rows.tolist(), key=lambda row: stable_uniform("judge", ids[row]))


def counts_of(verdicts: Iterable[Verdict]) -> Counter[str]:
    return Counter("verdicts" if it.label else "no_verdict" for it in verdicts)


def add_verdicts(
    writer: Writer, entry: Entry, rubric: str, judge: int, verdicts: Mapping[int, Verdict]
) -> None:
    """`verdicts` is by the id of what was judged."""
    bodies = list({text: None for it in verdicts.values() for text in (it.reason, it.raw) if text})
    n = dict(zip(bodies, writer.texts(bodies), strict=True)).get
    rows = [
        VerdictRow(subject, rubric, judge, it.label, it.score, n(it.reason), n(it.raw))
        for subject, it in verdicts.items()
    ]
    writer.add(entry, rows)


def import_verdicts(
    snapshot: Snapshot, judge: str, source: str, verdicts: Mapping[int, Verdict]
) -> int:
    """Store them as an import of their own, which can be withdrawn. Gives their number."""
    if verdicts:
        store, rubric, actor = (
            snapshot.store,
            snapshot.rubric.name,
            snapshot.actors.row("judge", judge),
        )
        body = ImportBody(
            [SourceFile({"name": source, "format": "judge"})], rubric, {"verdicts": len(verdicts)}
        )
        with store.write() as writer:
            store.adopt(writer, store.rubric(rubric))
            entry = writer.entry(body)
            writer.add(entry, [actor])
            add_verdicts(writer, entry, rubric, actor.id, verdicts)
    return len(verdicts)
