"""How far seeing the judge's verdict pulls reviewers towards it."""

from dataclasses import dataclass
from itertools import compress

from auditor.db.rows import LabelKind, LabelRow
from auditor.domain.entries import LeanBody, SettingBody
from auditor.domain.terms import number
from auditor.history.log import in_order
from auditor.history.snapshot import Snapshot
from auditor.review.recording import FIRST_REVIEWS
from auditor.stats.arrays import locate
from auditor.stats.estimation.proportions import difference
from auditor.stats.types import NONE, Estimate


@dataclass(frozen=True)
class Anchoring:
    shown: int
    shown_agreed: int
    blind: int
    blind_agreed: int
    effect: Estimate
    """Agreement with the judge when its verdict is shown, less that when it isn't."""

    @property
    def points(self) -> str:
        """“+4 points (−3 to +11)”, or a dash."""
        effect = self.effect
        if effect.value is None or effect.low is None or effect.high is None:
            return "–"
        value, low, high = (f"{x * 100:+z.0f}" for x in (effect.value, effect.low, effect.high))
        return f"{value} points ({low} to {high})".replace("-", "−")

    def sentence(self) -> str:
        if not (self.shown and self.blind):
            return self.effect.reason or ""
        return (
            f"Reviewers agreed with the judge on {number(self.shown_agreed / self.shown)} of "
            f"{self.shown:,} items when they saw its verdict, and on "
            f"{number(self.blind_agreed / self.blind)} of {self.blind:,} when they didn't."
        )


def anchoring(snapshot: Snapshot) -> Anchoring:
    """Compare first answers to first reviews, where chance alone decided what was shown."""
    history = snapshot.store
    with history.lock:
        turned = [
            e.clock for e in history.of_kind(SettingBody) if e.body.values.get("blind_share") == 1
        ]
        # Once every item is blind there is nothing to compare the later ones with.
        until = turned[-1] if turned and snapshot.settings.blind_share == 1 else float("inf")
        leant = {
            e.body.reviewer: e.clock
            for e in reversed(history.of_kind(LeanBody))
            if e.body.rubric == snapshot.rubric.name
        }
        first: dict[tuple[int | None, int], LabelRow] = {}
        for reviewer, records in history.labels(snapshot.rubric.name).made_by.items():
            for entry, row in sorted(records, key=lambda record: in_order(record.entry)):
                if (
                    row.kind == LabelKind.LABEL
                    and entry.seq <= snapshot.seq
                    and entry.clock < min(until, leant.get(reviewer, until))
                ):
                    first.setdefault((row.reviewer, row.subject), row)
    answers = [row for row in first.values() if row.source in FIRST_REVIEWS and not row.saw_others]
    rows = locate(snapshot.ids, (row.subject for row in answers))
    counts = {True: [0, 0], False: [0, 0]}
    for answer, row in compress(zip(answers, rows, strict=True), rows != NONE):
        said = set(snapshot.verdicts.labels[row].tolist()) - {NONE}
        if len(said) == 1:
            counts[answer.saw_verdict][0] += 1
            counts[answer.saw_verdict][1] += snapshot.rubric.names[said.pop()] == answer.label
    (shown, shown_agreed), (blind, blind_agreed) = counts[True], counts[False]
    effect = Estimate.missing("It needs reviews both with the verdict shown and blind.")
    if shown and blind:
        effect = difference(shown_agreed, shown, blind_agreed, blind)
    return Anchoring(shown, shown_agreed, blind, blind_agreed, effect)
