"""Panels of how reviewers' votes fell."""

from auditor.charts.grid import Cell, Grid
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.domain.terms import TERMS, number
from auditor.results.votes import BANDS, Errors
from auditor.stats.estimation.reviewer_pairs import FEWEST_SHARED, QUANTILES, PairSummary
from auditor.util.words import pluralize, title

_CLOSE = "A vote is close when the winner leads by at most two votes, or a fifth of all votes."
_FEW = 3
"""With no more votes than this on any item, shares say nothing that agreement doesn't."""


def pair_summary(scope: Scope, summary: PairSummary) -> Panel:
    heading = "Agreement within pairs of reviewers"
    if not summary.pairs:
        return Panel(heading, f"No two reviewers have {FEWEST_SHARED} items in common yet.")
    rows = [
        [TERMS[name].title, *(number(it, TERMS[name].coefficient) for it in spread.values())]
        for name, spread in (("percent", summary.percent), ("cohen_kappa", summary.cohen_kappa))
        if spread
    ]
    caption = (
        f"Over {pluralize(summary.pairs, 'pair')} with at least {FEWEST_SHARED} items in common."
    )
    names = scope.results.reviewers
    furthest = ", ".join(f"{names[at]} ({number(it)})" for at, it in summary.furthest.items())
    grid = Grid.of(["Measure", *map(title, QUANTILES)], rows)
    return Panel(heading, caption, grid, [f"Those who agree least with the others: {furthest}."])


def vote_panels(scope: Scope) -> list[Panel]:
    """Vote shares and the closest votes, where items have many."""
    votes, labels = scope.part.votes, scope.results.rubric.labels
    if not votes or votes.most <= _FEW:
        return []
    items = scope.part.agreement.items
    shares = zip(labels, votes.shares, strict=True)
    caption = f"An item has up to {votes.most:,} votes. On average they fall: "
    caption += ", ".join(f"{label.title.lower()} {number(share)}" for label, share in shares) + "."
    rows = [
        [BANDS[name], f"{it.items:,}", number(it.items / items)] for name, it in votes.bands.items()
    ]
    panels = [Panel("Vote shares", caption, Grid.of(["Votes", "Items", "Share"], rows), [_CLOSE])]
    if votes.closest:
        rows = [
            [it.prompt_id, it.model, *(f"{n:,} ({n / sum(it.votes):.0%})" for n in it.votes)]
            for it in votes.closest
        ]
        grid = Grid.of(["Prompt id", "Model", *(label.title for label in labels)], rows, 2)
        panels.append(Panel("The closest votes", "Nobody has ruled on these.", grid))
    return panels


def errors_by_agreement(scope: Scope) -> list[Panel]:
    """Each judge's errors where people agreed and where they didn't, if there are both."""
    votes, judges = scope.part.votes, scope.results.judges
    if not votes or not judges:
        return []
    bands = {name: it for name, it in votes.bands.items() if any(of.of for of in it.judges)}
    if len(bands) < 2:
        return []

    def cell(errors: Errors) -> Cell:
        if not errors.of:
            return Cell.of(errors.rate)
        return Cell(number(errors.rate.value), f"{errors.wrong:,} of {errors.of:,}")

    rows = [
        [Cell(judge), *(cell(band.judges[at]) for band in bands.values())]
        for at, judge in enumerate(judges)
    ]
    caption = "Where all agreed, an error is plain. Where they split, the case may be hard."
    notes = [_CLOSE] * ("close" in bands and votes.most > _FEW)
    if scope.part.agreement.items < scope.part.metrics.responses:
        notes.append(
            "Counts are of the items with two independent labels. Rates weigh each by its chance "
            "of getting them."
        )
    grid = Grid(["Judge", *(BANDS[name] for name in bands)], rows)
    return [Panel("Judges' errors, by how far reviewers agreed", caption, grid, notes)]
