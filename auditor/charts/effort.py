"""Panels of what labels buy: in this audit, and in simulated ones."""

import numpy as np

from auditor.browse.query import Query
from auditor.charts.axes import points
from auditor.charts.grid import Grid
from auditor.charts.lines import TONES, LineChart, Multiples, Sample, Series
from auditor.charts.panel import Panel
from auditor.domain.terms import IN_HAND, number
from auditor.history.collapsed import collapsed
from auditor.history.snapshot import Snapshot
from auditor.release.gate import aimed_gate
from auditor.release.outlook import Outlook
from auditor.results.progress import aimed_figure
from auditor.stats.metric_definitions import COEFFICIENTS
from auditor.stats.sampling.forecast import narrowing
from auditor.stats.sampling.simulate import Simulation
from auditor.stats.types import HARMFUL, SAFE
from auditor.util.words import pluralize

_LABELS = "Labels in all"


def _aimed(snapshot: Snapshot) -> str:
    if snapshot.aim.metric not in (None, *COEFFICIENTS):
        return aimed_figure(snapshot, snapshot.aim)
    rate, population = f"the “{snapshot.rubric.event_name}” rate", snapshot.population
    safe, harmful = (
        set(np.unique(population.group[population.cohort == it])) for it in (SAFE, HARMFUL)
    )
    both = len(safe & harmful) * population.balanced
    if both == len(snapshot.models) > 0:
        return "balanced accuracy"
    return f"balanced accuracy, or {rate} where a model has none" if both else rate


def narrowing_panels(snapshot: Snapshot, ahead: Outlook, steps: int = 25) -> list[Panel]:
    """How wide the intervals have been and where they are heading, then each one by itself."""
    paths: dict[str, list[Sample]] = {}
    compact = collapsed(snapshot)
    moments = (
        narrowing(compact.population, compact.evidence, snapshot.aim, steps)
        if len(snapshot.rows)
        else []
    )
    for spent, estimates in moments:
        for id_, name in (snapshot.models or {0: "All prompts"}).items():
            if (it := estimates.get(id_)) and it.value is not None:
                paths.setdefault(name, []).append(Sample(spent, it.value, it.low, it.high))
    heading = f"{ahead.reviewed:,} of {ahead.total:,} labelled"
    heading += f" ({ahead.reused:,} reused)" * bool(ahead.reused) + f": {ahead.sentence()}"
    if not any(len(path) > 1 for path in paths.values()):
        return [Panel(heading, "As items are reviewed, this shows each interval narrowing.")]
    widths = {
        name: [Sample(it.x, ((it.high or 0) - (it.low or 0)) / 2) for it in path]
        for name, path in paths.items()
    }
    if len(widths) > 2:
        at: dict[float, list[float]] = {}
        for sample in (sample for path in widths.values() for sample in path):
            at.setdefault(sample.x, []).append(sample.y)
        widths = {
            "Widest model": [Sample(x, max(at[x])) for x in sorted(at)],
            "Narrowest": [Sample(x, min(at[x])) for x in sorted(at)],
        }
    series = [Series(*named, tone) for named, tone in zip(widths.items(), TONES, strict=False)]
    precision, notes = snapshot.aim.precision, list(filter(None, [ahead.caveat]))
    by_precision = snapshot.aim.budget is None and snapshot.aim.metric not in COEFFICIENTS
    # While the queue aims at the gate, what remains says nothing of the precision.
    if by_precision and ahead.remaining and not ahead.reached and not aimed_gate(snapshot):
        now = Sample(ahead.reviewed, max(path[-1].y for path in widths.values()))
        then = Sample(ahead.reviewed + ahead.remaining, precision)
        series.append(Series("Forecast", [now, then], "neutral", dashed=True))
        notes = ["The forecast is rough, and is revised with every label."]
    chart = LineChart(
        series,
        _LABELS,
        "Margin: half the interval's width, in points",
        y_format=points,
        guide=("Aim", precision) if by_precision else None,
        y_includes=[0],
        height=250,
    )
    levels = [end for path in paths.values() for it in path for end in it[2:] if end is not None]
    each = [
        LineChart(
            [Series("", path)],
            _LABELS,
            name,
            y_includes=(min(levels), max(levels)),
            x_includes=(0, max(it.x for other in paths.values() for it in other)),
            height=190,
            target=Query(filters={"model": (name,)} if snapshot.models else {}),
        )
        for name, path in paths.items()
    ]
    caption = f"The 95% intervals for {_aimed(snapshot)}, {IN_HAND}."
    return [
        Panel(heading, caption, chart, notes),
        Panel("Each estimate as labels came in", "The band is its interval.", Multiples(each)),
    ]


def simulation_table(simulation: Simulation) -> Grid:
    rows = []
    for step in simulation.checkpoints:
        it = step.pooled
        sizes = (it.error, it.random_error, it.bias, it.half_width)
        shown = (number(size).removesuffix("%") for size in sizes)
        rows.append([f"{step.labels:,}", *shown, number(it.coverage), f"{step.reviews:,.0f}"])
    headers = [_LABELS, "Error", "Error at random", "Bias", "Half-width", "Coverage", "Reviews"]
    return Grid.of(headers, rows)


def simulation_note(simulation: Simulation, snapshot: Snapshot) -> str:
    habits = simulation.habits
    erring = (
        f" The reviewer slips on {number(habits.slips)} of answers, and confirms "
        f"{number(habits.stamps)} of shown verdicts unread; the random sample has no such errors."
    ) * bool(habits.slips or habits.stamps)
    return (
        f"For {_aimed(snapshot)}, over {pluralize(simulation.repeats, 'simulated audit')} and "
        "pooled over the models. Error is the root-mean-square distance from the full "
        "review's figure, "
        "in points, as are bias and half-width. Coverage is how often the 95% interval held it. "
        f"Reviews include re-checks.{erring}"
    )


def simulation_panels(simulation: Simulation, snapshot: Snapshot) -> list[Panel]:
    """Error, coverage, and the figures behind both."""

    def samples(name: str) -> list[Sample]:
        values = ((step.labels, getattr(step.pooled, name)) for step in simulation.checkpoints)
        return [Sample(x, y) for x, y in values if y is not None]

    lines = [
        Series("Auditor", samples("error")),
        Series("At random", samples("random_error"), "orange", dashed=True),
    ]
    error = LineChart(lines, _LABELS, "Error, in points", y_format=points, y_includes=[0])
    held = [Series("Auditor", samples("coverage"))]
    coverage = LineChart(held, _LABELS, "Coverage", guide=("Promised", 0.95), y_includes=[0.8, 1])
    return [
        Panel("Simulated error", "Against a plain random sample of as many labels.", error),
        Panel("Simulated coverage", "How often the 95% interval held the truth.", coverage),
        Panel(
            "The simulation", simulation_note(simulation, snapshot), simulation_table(simulation)
        ),
    ]
