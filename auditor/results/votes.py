"""How reviewers' votes fell, and how often each judge is wrong by how far they agreed."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from auditor.history.labels import is_close
from auditor.history.snapshot import Snapshot
from auditor.results.ratings import Ratings
from auditor.stats.estimation.proportions import weighted_proportion
from auditor.stats.types import NONE, Bools, Estimate

BANDS = {
    "unanimous": "All agreed",
    "strong": "80% or more agreed",
    "weak": "Under 80% agreed",
    "close": "A close vote",
}
_STRONG, _CLOSEST = 0.8, 8


class Errors(NamedTuple):
    """One judge's, among the items that have its verdict and a final label."""

    wrong: int
    of: int
    rate: Estimate


class Band(NamedTuple):
    items: int
    judges: list[Errors]


class CloseVote(NamedTuple):
    prompt_id: str
    model: str
    votes: list[int]
    """For each label."""


@dataclass(frozen=True)
class Votes:
    """On the items that have two independent labels or more."""

    most: int
    """The most votes on one item."""
    shares: list[float]
    """Each label's share of an item's votes, on average."""
    bands: dict[str, Band]
    """By the names in `BANDS`, less those with no item."""
    closest: list[CloseVote]
    """The closest few that nobody has ruled on."""

    def to_dict(self, labels: list[str], judges: list[str]) -> dict[str, Any]:
        def errors(it: Errors) -> dict[str, Any]:
            return {"wrong": it.wrong, "of": it.of, "error_rate": it.rate.to_dict()}

        return {
            "shares": dict(zip(labels, self.shares, strict=True)),
            "by_agreement": {
                name: {"items": items, "judges": dict(zip(judges, map(errors, of), strict=True))}
                for name, (items, of) in self.bands.items()
            },
        }


def votes(snapshot: Snapshot, ratings: Ratings, chosen: Bools) -> Votes | None:
    """`chosen` is a mask over `ratings.rows`. None if nothing there has two labels."""
    codes = ratings.codes[chosen]
    counts = np.stack([(codes == code).sum(axis=1) for code in range(ratings.labels)], axis=1)
    twice = counts.sum(axis=1) > 1
    if ratings.labels < 2 or not twice.any():
        return None
    counts, rows, weights = (
        counts[twice],
        ratings.rows[chosen][twice],
        ratings.weights[chosen][twice],
    )
    weights = weights if weights.any() else np.ones(len(rows))
    cast, (second, first) = counts.sum(axis=1), np.sort(counts)[:, -2:].T
    band = np.select(
        [first == cast, is_close(first - second, cast), first >= _STRONG * cast],
        ["unanimous", "close", "strong"],
        "weak",
    )
    final = snapshot.final[rows]

    def errors(judge: int, among: Bools) -> Errors:
        verdicts = snapshot.verdicts.labels[rows, judge]
        known = among & (verdicts != NONE) & (final != NONE)
        wrong = (verdicts != final)[known]
        reason = "Nothing there has both a verdict and a final label."
        rate = weighted_proportion(wrong, weights[known], reason)
        return Errors(int(wrong.sum()), len(wrong), rate)

    bands = {
        name: Band(int(among.sum()), [errors(at, among) for at in range(len(snapshot.judges))])
        for name in BANDS
        if (among := band == name).any()
    }
    close = np.flatnonzero(band == "close")
    close = close[np.argsort(((first - second) / cast)[close], kind="stable")].tolist()
    unruled = [at for at in close if not snapshot.label_states[int(snapshot.ids[rows[at]])].ruling]
    closest = [
        CloseVote(
            snapshot.dataset.prompts[snapshot.prompt[rows[at]]].name,
            snapshot.models.get(int(snapshot.model[rows[at]]), ""),
            counts[at].tolist(),
        )
        for at in unruled[:_CLOSEST]
    ]
    shares = np.average(counts / cast[:, None], axis=0, weights=weights).tolist()
    return Votes(int(cast.max()), shares, bands, closest)
