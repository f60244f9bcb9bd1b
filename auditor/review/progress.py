"""How a reviewer's queue is going, in a sentence."""

from dataclasses import dataclass

from auditor.history.store import Store
from auditor.history.view import View
from auditor.results.outlook import outlook
from auditor.results.terms import counted
from auditor.review import lists
from auditor.stats.arrays import present
from auditor.stats.types import NONE


@dataclass(frozen=True)
class QueueProgress:
    sentence: str
    share: float | None
    """How far along it is, where there is an end."""
    reached: str
    """The aim, once it has been reached."""
    judges: list[str]
    can_practise: bool


def queue_progress(
    store: Store, rubric: str, person: int, queue: str = "audit", judge: str | None = None
) -> QueueProgress:
    view = View(store, rubric)
    settled = (now.ruling or len(now.labels) > 1 for now in view.standings.values())
    offers = view.judges, rubric != "cohort" and any(settled)
    if "packet" in store.db.meta:
        items = [view.standings.get(offer.subject) for offer in lists.packed(store, rubric)]
        done = sum(bool(now and person in now.labels) for now in items)
        return QueueProgress(f"{done:,} of {len(items):,} done", done / len(items), "", [], False)
    if rubric == "cohort":
        left = len(lists.unchecked_prompts(store, person, len(view.ids)))
        return QueueProgress(f"{counted(left, 'prompt')} to check", None, "", [], False)
    if queue == "practice":
        return QueueProgress("Practice counts in no figure", None, "", *offers)
    if queue == "mistakes":
        return QueueProgress(_found(view, view.judge(judge)), None, "", *offers)
    ahead = outlook(view)
    counts = f"{ahead.reviewed - ahead.reused:,} reviewed"
    counts += f" · {ahead.reused:,} reused" * bool(ahead.reused)
    sentence = f"{counts} · {ahead.sentence()}" if ahead.total else ""
    share = None
    if ahead.total and ahead.remaining is not None:
        share = 1 if ahead.reached else ahead.reviewed / max(1, ahead.reviewed + ahead.remaining)
    return QueueProgress(sentence, share, ahead.goal if ahead.reached else "", *offers)


def _found(view: View, judge: int) -> str:
    hunted = [
        subject
        for subject, now in view.standings.items()
        if any(mark.row.source == "mistakes" for mark in now.labels.values())
    ]
    rows = present(view.ids, hunted)
    final, verdict = view.final[rows], view.verdicts.labels[rows, judge]
    found = int(((final != NONE) & (verdict != NONE) & (final != verdict)).sum())
    return f"{counted(found, 'mistake')} found in {counted(len(final), 'review')}"
