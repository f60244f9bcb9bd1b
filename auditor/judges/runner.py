"""Running any judge: choosing the rows that it hasn't judged, and storing its verdicts."""

import time
from collections import Counter
from collections.abc import Mapping

import numpy as np

from auditor.db.rows import Entry, VerdictRow
from auditor.db.writer import Appender
from auditor.domain.entries import RunBody, WithdrawBody
from auditor.history.runs import Run, RunRecorder, limited
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Job, Judge, Verdict
from auditor.judges.cases import cases
from auditor.stats.types import NONE, Bools
from auditor.util.ids import stable_uniform
from auditor.util.progress import Progress
from auditor.util.words import pluralize


def run_judge(
    snapshot: Snapshot,
    judge: Judge,
    progress: Progress,
    name: str | None = None,
    among: Bools | None = None,
    limit: int | None = None,
) -> Run:
    """Judge under the snapshot's rubric. A run that is stopped keeps its verdicts, and resumes.

    `among` narrows the rows that the judge covers, and `limit` takes a random sample of those.
    """
    run = _JudgeRun(snapshot, judge, name)
    rows = run.rows_left(judge.covers(snapshot) & (True if among is None else among), limit)
    if judge.client:
        calls = judge.most_calls(snapshot, rows)
        items = pluralize(len(rows), snapshot.rubric.subject)
        most = "up to " * bool(calls)
        progress(f"The run will make {most}{pluralize(calls, 'call')}, for {items}.", 0, calls)
    read = cases(snapshot, rows, judge.columns, judge.reads_prompts)
    jobs = (job for job in read if job[0] not in run.judged)
    try:
        judge.judge_all(jobs, run.keep, lambda: progress(*run.recorder.status(run.done, len(rows))))
    finally:
        run.save()
    return run.recorder.finish(has_results=bool(run.judged or run.unfit) or run.saved)


class _JudgeRun:
    def __init__(self, snapshot: Snapshot, judge: Judge, name: str | None) -> None:
        self._snapshot, self._judge, self._rubric = snapshot, judge, snapshot.rubric.name
        self._actor = judge.actor(snapshot, name)
        self.recorder = RunRecorder(
            snapshot.store, self._actor, judge.client, self._rubric, judge.notes
        )
        self.done, self.saved = 0, False
        self.judged: set[int] = set()
        """The ids for which this judge's runs have stored a verdict."""
        self.unfit: dict[int, Entry] = {}
        """For each id that the server last couldn't take whole, the entry that says so."""
        self._unsaved: dict[int, Verdict] = {}
        self._saved_at = time.monotonic()
        self._catch_up()

    def _catch_up(self) -> None:
        for entry, row in self.recorder.new_rows(VerdictRow):
            if row.rubric != self._rubric:
                continue
            if isinstance(entry.body, RunBody) and "failed" in entry.body.counts:
                self.unfit[row.subject] = entry
            else:
                self.judged.add(row.subject)

    def rows_left(self, wanted: Bools, limit: int | None) -> list[int]:
        """In one random order for every judge, so that a part of a run is a fair sample."""
        verdicts, ids = self._snapshot.verdicts, self._snapshot.ids.tolist()
        left = ~np.isin(self._snapshot.ids, list(self.judged))
        if self._actor.id in verdicts.judges:  # Some of its labels may have been imported.
            left &= verdicts.labels[:, verdicts.judges.index(self._actor.id)] == NONE
        # A limit counts the rows already judged, so that a resumed run ends on the same sample.
        rows = np.flatnonzero(wanted if limit else wanted & left).tolist()
        rows.sort(key=lambda row: stable_uniform("judge", ids[row]))
        return [row for row in limited(rows, limit) if left[row]]

    def keep(self, results: list[tuple[Job, Verdict | None]]) -> None:
        self.done += len(results)
        for (subject, _), verdict in results:
            if verdict and verdict.failed:
                self.recorder.last_failure = verdict.reason
            if verdict and verdict.failed and not verdict.unfit:
                self.recorder.run.counts["failed"] += 1
            elif verdict:
                self._unsaved[subject] = verdict
        if time.monotonic() - self._saved_at >= self._judge.save_every:
            self.save()

    def save(self) -> None:
        store, unsaved, self._unsaved = self._snapshot.store, self._unsaved, {}

        def write(writer: Appender) -> None:
            self._catch_up()  # Another window may be running the same judge.
            store.adopt(writer, store.rubric(self._rubric))
            self._replace(writer, {k: v for k, v in unsaved.items() if k not in self.judged})

        if unsaved:
            self.saved = True
            self.recorder.save(len(unsaved), write)
        self._saved_at = time.monotonic()

    def _replace(self, writer: Appender, verdicts: Mapping[int, Verdict]) -> None:
        """A failed call has an entry to itself, which is retracted when the call is made again."""
        for earlier in filter(None, map(self.unfit.get, verdicts)):
            if self._snapshot.store.counts(earlier.seq):
                writer.entry(WithdrawBody(), target=earlier.id)
        results = {id_: verdict for id_, verdict in verdicts.items() if not verdict.failed}
        if results:
            counts = Counter("verdicts" if v.label else "no_verdict" for v in results.values())
            entry = self.recorder.entry(writer, counts)
            if self.recorder.lacks_actor:
                writer.add(entry, [self._actor])
                writer.add(entry, self._judge.fits(self._actor.id))
            self._add(writer, entry, results)
        else:
            self.recorder.begin(writer)
        for id_ in verdicts.keys() - results.keys():
            self._add(writer, self.recorder.entry(writer, {"failed": 1}), {id_: verdicts[id_]})

    def _add(self, writer: Appender, entry: Entry, verdicts: Mapping[int, Verdict]) -> None:
        actor = self._actor
        texts = list({text: None for v in verdicts.values() for text in (v.reason, v.raw) if text})
        number = dict(zip(texts, writer.texts(texts), strict=True)).get
        rows = [
            VerdictRow(
                id_, self._rubric, actor.id, v.label, v.score, number(v.reason), number(v.raw)
            )
            for id_, v in verdicts.items()
        ]
        writer.add(entry, rows)
