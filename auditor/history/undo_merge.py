"""Undoing a merge, without breaking the work that was done here since."""

from collections.abc import Iterator

from auditor.db import checks, reads
from auditor.db.rows import ActorRow, Entry, FitRow, LabelRow, RoundRow, VerdictRow
from auditor.db.writer import Appender
from auditor.domain.entries import DrawBody, Kind, MergeBody, PersonBody, RubricBody, RunBody
from auditor.domain.rubrics import Rubric, built_in
from auditor.history.log import History, having
from auditor.history.merges import taken_out
from auditor.history.rounds import fit_from
from auditor.stats.records import frame_fit_of, read_fit


def undo_merge(history: History, writer: Appender, record: int) -> None:
    """Take out what only this merge brought. What the rest needs of it is stored afresh."""
    gone = taken_out(history.merges, record)
    left = {seq: entry for seq, entry in history.entries.items() if entry.id not in gone}
    if len(left) < len(history.entries):
        for rubric in _rubrics(history, left):
            writer.entry(RubricBody(rubric))
        for row in _actors(history, left):
            body = PersonBody(row.id) if row.kind == "reviewer" else RunBody(row.id, row.kind)
            writer.add(writer.entry(body), [row])
        if fits := _fits(history, left):
            writer.add(writer.entry(DrawBody()), fits)
    writer.entry(MergeBody(), target=record)


def _rubrics(history: History, left: dict[int, Entry]) -> Iterator[Rubric]:
    """The rubrics that remaining work would otherwise lack, or lack a label of."""
    needed: dict[str, int] = {}
    for kind in (LabelRow, VerdictRow):
        with history.db.read() as connection:
            uses = checks.count_by(connection, kind, "rubric", "label")
        for seq, name, label, _ in uses:
            if seq in left and name in history.rubrics:
                names = history.rubrics[name].names
                place = names.index(label) + 1 if label in names else 1
                needed[name] = max(needed.get(name, 0), place)
    for name, rubric in history.rubrics.items():
        versions = [entry for entry in history.guidelines[name] if entry.seq in left]
        if versions:
            labels_left = len(versions[-1].body.rubric.labels)
        else:
            labels_left = len(rubric.names) if name in built_in() else 0
        if labels_left < len(rubric.names):
            used = {stored.round.fit for stored in history.rounds(name) if stored.entry.seq in left}
            with history.db.read() as connection:
                rows = reads.lookup(connection, FitRow, used)
            widths = (len(read_fit(fit_from(row)).shares) for _, row in rows)
            if max([needed.get(name, 0), *widths]) > labels_left:
                yield rubric


def _actors(history: History, left: dict[int, Entry]) -> list[ActorRow]:
    """The people, models and judges who have worked here under a name that the merge brought."""
    rows = [(entry.seq, row) for entry, row in history.actor_rows if entry.kind != Kind.RENAME]
    live = {seq: entry for seq, entry in left.items() if history.counts(seq)}
    active = {entry.author for entry in live.values()}
    active |= {entry.body.of for entry in having(RunBody, live.values())}
    active -= {row.id for seq, row in rows if seq in live}
    return list({row.id: row for _, row in rows if row.id in active}.values())


def _fits(history: History, left: dict[int, Entry]) -> list[FitRow]:
    """The merged predictions that later draws were made with."""
    with history.db.read() as connection:
        used = checks.count_by(connection, RoundRow, "fit")
        fits = reads.lookup(connection, FitRow, {fit for seq, fit, _ in used if seq in left})
        holders = {frame_fit_of(fit_from(row)) for _, row in fits}
        fits += reads.lookup(connection, FitRow, holders)
    staying = {row.id for seq, row in fits if seq in left}
    return list({row.id: row for _, row in fits if row.id not in staying}.values())
