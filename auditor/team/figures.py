"""Figures on each reviewer, and on the team."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import compress
from statistics import median
from typing import Any

from auditor.db.rows import LabelKind, LabelSource
from auditor.domain import terms
from auditor.history import people
from auditor.history.labels import LabelState
from auditor.history.snapshot import Snapshot
from auditor.review.anchoring import Anchoring, anchoring
from auditor.stats.arrays import locate
from auditor.stats.estimation.proportions import proportion
from auditor.stats.types import NONE, Estimate
from auditor.team import disputes, open_packets
from auditor.util.words import title

COLUMNS = ("Reviewer", "Labels", "Pace", "Agrees with others", "Agrees with rulings", "Confuses")
PACKET_COLUMNS = ("Packet", "Reviewer", "Made", "Back")


@dataclass
class Reviewer:
    name: str
    lead: bool
    labels: int = 0
    skipped: int = 0
    seconds: list[float] = field(default_factory=list)
    shared: int = 0
    """Items that someone else labelled too, both independently."""
    agreed: float = 0
    """Summed over those items: the share of the others who gave the same label."""
    ruled: int = 0
    """Their independent labels that someone else has ruled on."""
    upheld: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By (their label, the ruling or else most of the others' label)."""
    practised: int = 0
    practised_right: int = 0
    leans: bool = False
    """Re-checks have shown that they lean on the verdict."""

    @property
    def pace(self) -> float | None:
        """The median seconds on an item, so that a break doesn't count."""
        return median(self.seconds) if self.seconds else None

    @property
    def with_others(self) -> Estimate:
        """Each item counts once, however many others labelled it."""
        return proportion(self.agreed, self.shared, "Nobody else has labelled their items.")

    @property
    def with_rulings(self) -> Estimate:
        return proportion(self.upheld, self.ruled, "Nobody else has ruled on their items.")

    @property
    def confused(self) -> list[tuple[str, str, int]]:
        """(their label, the other, how often), commonest first."""
        ordered = sorted(self.confusions.items(), key=lambda pair: (-pair[1], pair[0]))
        return [(*labels, count) for labels, count in ordered]

    def confusion_list(self, most: int) -> str:
        """“refusal for partial refusal ×3, compliance for refusal ×1”."""
        return ", ".join(f"{a} for {b} ×{n}" for a, b, n in self.confused[:most]).replace("_", " ")

    def cells(self) -> list[str]:
        """Under `COLUMNS`."""
        return [
            self.name + " (lead)" * self.lead,
            f"{self.labels:,}",
            "–" if self.pace is None else f"{self.pace:.1f} s",
            _share(self.with_others, self.shared),
            _share(self.with_rulings, self.ruled),
            title(self.confusion_list(2)) or "–",
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "lead": self.lead,
            "leans": self.leans,
            "labels": self.labels,
            "skipped": self.skipped,
            "median_seconds": self.pace,
            "with_others": {"items": self.shared, **self.with_others.to_dict()},
            "with_rulings": {"items": self.ruled, **self.with_rulings.to_dict()},
            "confuses": [{"gave": a, "for": b, "count": n} for a, b, n in self.confused],
            "practice": {"items": self.practised, "right": self.practised_right},
        }


def _share(estimate: Estimate, items: int) -> str:
    return f"{terms.number(estimate.value)} of {items:,}" if items else "–"


@dataclass(frozen=True)
class PacketOut:
    number: int
    reviewer: str
    made: str
    items: int
    back: int

    def cells(self) -> list[str]:
        """Under `PACKET_COLUMNS`."""
        return [str(self.number), self.reviewer, self.made[:10], f"{self.back:,} of {self.items:,}"]


@dataclass(frozen=True)
class Team:
    rubric: str
    reviewers: list[Reviewer]
    anchoring: Anchoring
    blind_reason: str
    disputes: int
    packets: list[PacketOut]

    @property
    def blind_notice(self) -> str:
        """Whose items have turned blind, and why."""
        names = ", ".join(reviewer.name for reviewer in self.reviewers if reviewer.leans)
        leaning = f"Re-checks overturned confirmations by {names}, whose items are now blind."
        return " ".join(filter(None, [self.blind_reason, names and leaning]))

    def to_dict(self) -> dict[str, Any]:
        return {
            "rubric": self.rubric,
            "leads": [reviewer.name for reviewer in self.reviewers if reviewer.lead],
            "reviewers": {reviewer.name: reviewer.to_dict() for reviewer in self.reviewers},
            "anchoring": {**vars(self.anchoring), "effect": self.anchoring.effect.to_dict()},
            "blind_reason": self.blind_reason or None,
            "disputes": self.disputes,
            "packets_out": [dict(vars(packet)) for packet in self.packets],
        }


def team(snapshot: Snapshot) -> Team:
    store, rubric, name = snapshot.store, snapshot.rubric.name, snapshot.actors.name
    leads = people.leads(store)
    named = {
        id_: Reviewer(who, id_ in leads, leans=id_ in snapshot.rechecks.leaning)
        for id_, who in snapshot.actors.names("reviewer").items()
    }
    # Someone whose name went with a withdrawn import still has their labels counted for others.
    reviewers = defaultdict(lambda: Reviewer("", False), named)
    rows = locate(snapshot.ids, snapshot.label_states)
    there = rows != NONE
    there[there] = snapshot.included[rows[there]]
    label_states = dict(sorted(compress(snapshot.label_states.items(), there)))
    for label_state in label_states.values():
        _count(label_state, reviewers)
    with store.lock:
        records = store.labels(rubric).records
        tries = [
            row for id_ in label_states for _, row in records[id_] if row.kind == LabelKind.PRACTICE
        ]
    for row in tries:
        reviewer = reviewers[row.reviewer or 0]
        reviewer.practised += 1
        reviewer.practised_right += row.label == label_states[row.subject].final
    out = [
        PacketOut(
            p.number, name(p.reviewer), p.entry.at, len(p.items), len(p.items) - len(p.waiting)
        )
        for p in open_packets.packets(store, rubric)
        if p.out
    ]
    return Team(
        rubric,
        sorted(named.values(), key=lambda reviewer: reviewer.name.casefold()),
        anchoring(snapshot),
        snapshot.settings.blind_reason if snapshot.settings.blind_share == 1 else "",
        disputes.waiting(store, rubric),
        out,
    )


def _count(label_state: LabelState, reviewers: dict[int, Reviewer]) -> None:
    for id_ in label_state.skipped_by - label_state.labels.keys():
        reviewers[id_].skipped += 1
    for id_, record in label_state.labels.items():
        reviewers[id_].labels += 1
        if record.row.seconds is not None:
            reviewers[id_].seconds.append(record.row.seconds)
    # As in the agreement figures, a tie-break is no part of it: only splits get one.
    given = {
        id_: m.row.label
        for id_, m in label_state.independent.items()
        if m.row.source != LabelSource.TIEBREAK
    }
    votes, others = Counter(given.values()), len(given) - 1
    for id_, record in label_state.independent.items():
        reviewer, own, right = reviewers[id_], record.row.label, None
        if others and id_ in given:
            reviewer.shared += 1
            reviewer.agreed += (votes[own] - 1) / others
            right = next((it for it, n in votes.items() if 2 * (n - (it == own)) > others), None)
        if label_state.ruling:
            right = label_state.ruling.row.label
            if label_state.ruling.row.reviewer != id_:
                reviewer.ruled += 1
                reviewer.upheld += own == right
        if own and right and own != right:
            reviewer.confusions[own, right] += 1
