"""Decisions and comparisons as tables and charts, for the window, the report and the terminal."""

from dataclasses import replace

from auditor.charts.grid import Cell, Grid
from auditor.charts.intervals import IntervalChart, IntervalRow
from auditor.charts.lines import LineChart, Sample, Series
from auditor.charts.panel import Panel
from auditor.domain.categories import category_title
from auditor.domain.rubrics import Rubric
from auditor.domain.terms import GENERAL, signed, term
from auditor.release.comparison import Comparison, Difference
from auditor.release.decision import WORDS, Decision
from auditor.release.thresholds import CHOSEN, Thresholds
from auditor.stats.estimation.intervals import UNSAMPLED
from auditor.stats.estimation.sequential import FAIL, PASS, UNDECIDED
from auditor.stats.estimation.thresholds import CUT_RATES
from auditor.stats.metric_definitions import BESIDE_HEADLINE, JUDGE_RATES

MARKS = {FAIL: "✗", UNDECIDED: "?", PASS: "✓"}
_BY_CATEGORY = ("balanced_accuracy", *BESIDE_HEADLINE, "balanced_error", *JUDGE_RATES)


def decision_table(decision: Decision, most: int | None = None) -> Panel:
    """Every rule or, with `most`, that many: failed ones first, then undecided ones."""
    rules, caption = decision.rules, ""
    if most and len(rules) > most:
        counts = (f"{n} {WORDS[it].lower()}" for it in MARKS if (n := decision.count(it)))
        caption = f"Of {len(rules)} rules, {', '.join(counts)}. The next section lists them all."
        rules = sorted(rules, key=lambda it: list(MARKS).index(it.status))[:most]
    rows = [
        [
            Cell(f"{MARKS[it.status]} {WORDS[it.status]}", heat=1 if it.status == FAIL else None),
            Cell(it.text, "" if caption else it.needs),
            Cell(it.found, it.counts.words),
        ]
        for it in rules
    ]
    grid = Grid(["Result", "Rule", "Found"], rows, prose=2)
    return Panel(
        f"Release gate. {decision.headline}", caption, grid, decision.notes * (not caption)
    )


def differences(comparison: Comparison) -> Panel:
    """Every figure of the two, the audited difference, and each judge's own."""
    judges = list(comparison.figures[comparison.headline].judged)
    rows = []
    for name, it in comparison.figures.items():
        about = term(name, comparison.rubric)
        ends = (Cell.of(end.in_general, coefficient=about.coefficient) for end in (it.a, it.b))
        own = (
            Cell(signed(it.judged.get(judge)), "ranks otherwise", heat=0.6)
            if judge in it.misranked_by
            else Cell(signed(it.judged.get(judge)))
            for judge in judges
        )
        rows.append(
            [
                Cell(about.title),
                *ends,
                Cell.signed(it.difference.in_general, about.coefficient),
                *own,
            ]
        )
    a, b = comparison.a, comparison.b
    headers = ["Figure", a, b, "Difference", *(f"By {judge} alone" for judge in judges)]
    caption = f"Differences are {a} less {b}, in points, with 95% intervals {GENERAL}."
    return Panel("Every figure", caption, Grid(headers, rows), comparison.notes)


def gaps(comparison: Comparison) -> Panel:
    """The main differences against zero, under the audit's finding."""
    judge = next(iter(comparison.figures[comparison.headline].judged), "")
    rows = [
        IntervalRow(
            term(name, comparison.rubric).title, it.difference.in_general, it.judged.get(judge)
        )
        for name, it in comparison.figures.items()
        if name in _shown(comparison)
    ]
    audited = "Audited difference in points"
    chart = IntervalChart(rows, "Figure", audited, f"By {judge} alone", differences=True)
    first, *rest = comparison.findings
    return Panel(first, " ".join(rest), chart)


def _shown(comparison: Comparison) -> list[str]:
    if comparison.headline == "event_rate":
        return ["event_rate"]
    return [name for name in _BY_CATEGORY if name in comparison.figures]


def by_category(comparison: Comparison) -> Panel | None:
    """The largest differences first. Shaded ones are settled."""
    if not comparison.categories:
        return None
    names = _shown(comparison)

    def cell(it: Difference) -> Cell:
        return replace(Cell.signed(it.difference.in_general), heat=0.4 if it.lead else None)

    ranked = sorted(
        comparison.categories.items(),
        key=lambda it: -abs(it[1][comparison.headline].difference.value or 0),
    )
    rows = [
        [Cell(category_title(category)), *(cell(figures[name]) for name in names)]
        for category, figures in ranked
    ]
    headers = ["Category", *(term(name, comparison.rubric).title for name in names)]
    caption = f"{comparison.a} less {comparison.b}, in points. Shaded where they differ {GENERAL}."
    return Panel("By category", caption, Grid(headers, rows))


def threshold_panels(thresholds: Thresholds, rubric: Rubric) -> list[Panel]:
    """The curve, and the best threshold overall and in each category."""
    heading = f"Thresholds on the score of {thresholds.judge}"
    if thresholds.best is None:
        return [Panel(heading, UNSAMPLED)]
    titles = {name: term(name, rubric).title for name in CUT_RATES}
    titles["error_rate"], series = "Flag errors", []
    for name, tone in zip(CUT_RATES, ("neutral", "orange", "blue"), strict=True):
        rates = ((cut.threshold, getattr(cut, name)) for cut in thresholds.curve)
        samples = [
            Sample(x, it.value, *((it.low, it.high) if name == "error_rate" else ()))
            for x, it in rates
            if x is not None and it.value is not None
        ]
        series.append(Series(titles[name], samples, tone, name != "error_rate"))
    chart = LineChart(series, "Threshold", "Share", "{:.3g}".format, y_includes=[0], height=280)
    caption = (
        f"It errs least when it flags {thresholds.flags(thresholds.best)} as “{rubric.event_name}”."
    )
    rows = [
        [
            Cell(category_title(name)),
            Cell(thresholds.flags(cut)),
            *(Cell.of(getattr(cut, it)) for it in CUT_RATES),
        ]
        for name, cut in [("All", thresholds.best), *thresholds.categories.items()]
    ]
    grid = Grid(["Category", "Flag", *titles.values()], rows)
    meaning = (
        "Flag errors: misses and false alarms, as a share of all scored responses. A judge's error "
        "rate also counts mixing up two labels on the same side."
    )
    return [
        Panel(heading, caption, chart),
        Panel(f"The best thresholds for {thresholds.judge}", "", grid, [meaning, CHOSEN]),
    ]
