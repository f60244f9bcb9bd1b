"""Running a judge, and storing its verdicts as they arrive."""

from collections.abc import Iterator, Sequence

from auditor.db.rows import ActorRow, VerdictRow
from auditor.domain.conversation import Turn, turns
from auditor.history.runs import Run, RunRecorder
from auditor.history.scope import other_column
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.judges.remote.base import Case, Judge
from auditor.judges.verdicts import Verdict, add_verdicts, counts_of
from auditor.providers.calls import without_reasoning
from auditor.providers.client import Client
from auditor.providers.pool import Pool
from auditor.util.progress import Progress

_BATCH = 200
Job = tuple[int, Case]


def cases(snapshot: Snapshot, rows: Sequence[int]) -> Iterator[Job]:
    """What a judge is shown of each row, by subject. A response's reasoning is left out."""
    shows = snapshot.rubric.shows
    beside = [name for name in shows if name != "prompt" and not snapshot.about_prompts]
    given = {name: other_column(snapshot.dataset, name) for name in beside}
    for start in range(0, len(rows), _BATCH):
        batch = list(rows[start : start + _BATCH])
        asked, own = (
            snapshot.dataset.prompt_text[snapshot.prompt[batch]].tolist(),
            snapshot.text[batch].tolist(),
        )
        texts = snapshot.store.texts({*asked, *own})
        for row, prompt, text in zip(batch, asked, own, strict=True):
            response = None if snapshot.about_prompts else without_reasoning(texts[text])
            shown, withheld = (texts[prompt], "") if "prompt" in shows else ("", texts[prompt])
            *earlier, last = turns(shown)
            notes = (f"\n\n[For the judge, {k}: {it[row]}]" for k, it in given.items() if it[row])
            last = Turn(last.role, last.content + "".join(notes))
            yield int(snapshot.ids[row]), Case([*earlier, last], response, withheld)


class Judging:
    """One sitting of one judge. A failed call stores nothing, so the next sitting makes it."""

    def __init__(self, store: Store, actor: ActorRow, client: Client, judge: Judge) -> None:
        self._store, self._actor, self._client, self._judge = store, actor, client, judge
        self.sitting = RunRecorder(store, actor, client, judge.rubric.name)
        self.stored: set[int] = set()
        self._catch_up()

    def _catch_up(self) -> None:
        rows = (row for _, row in self.sitting.news(VerdictRow))
        self.stored.update(row.subject for row in rows if row.rubric == self._judge.rubric.name)

    def run(self, snapshot: Snapshot, rows: Sequence[int], progress: Progress) -> Run:
        client, sitting = self._client, self.sitting
        pool = Pool(self._ask, client.endpoint.concurrency, client.meter)
        jobs = (job for job in cases(snapshot, rows) if job[0] not in self.stored)
        pool.run(jobs, self._keep, lambda: progress(*sitting.status(len(rows))))
        self._catch_up()
        return sitting.finish()

    def _ask(self, job: Job) -> Verdict:
        return self._judge.verdict(self._client, job[1])

    def _keep(self, group: list[tuple[Job, Verdict]]) -> None:
        store, sitting, rubric = self._store, self.sitting, self._judge.rubric.name
        if given := {job[0]: verdict for job, verdict in group if not verdict.failed}:
            with store.write() as writer:
                self._catch_up()
                new = {subject: it for subject, it in given.items() if subject not in self.stored}
                store.adopt(writer, store.rubric(rubric))
                sitting.begin(writer)
                entry = sitting.entry(writer, counts_of(new.values()))
                add_verdicts(writer, entry, rubric, self._actor.id, new)
        for _, verdict in group:
            if verdict.failed:
                sitting.run.counts["failed"] += 1
                sitting.last_failure = verdict.reason
