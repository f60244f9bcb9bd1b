"""Panels of which judge is best, and where it fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from auditor.browse.query import Query
from auditor.charts.axes import Axis
from auditor.charts.grid import Cell, Grid
from auditor.charts.panel import Panel
from auditor.charts.shapes import Drawing, Region, Style, Words
from auditor.domain.rubrics import Rubric
from auditor.domain.terms import GENERAL, TERMS, certain, number, span, telling, too_wide
from auditor.results.judges import Errors, JudgeRanking, Part, WeakSpot
from auditor.stats.types import Estimate
from auditor.util.words import joined, listed, pluralize

_IN_GENERAL = f"95% intervals {GENERAL}"
_MOST_SPOTS = 8
_RANKS = "A judge drops one rank for each other judge that is clearly better on the same labels."


@dataclass(frozen=True)
class ShowJudge:
    """A target: show this judge's figures."""

    name: str


@dataclass(frozen=True)
class ImprovePrompt:
    """A target: tune a prompt on this judge's weak spots."""

    judge: str


@dataclass(frozen=True)
class _Table:
    """A grid that is drawn with more than `table` has: bars in it, or links under it."""

    plain: Grid
    drawn: Grid
    links: Sequence[tuple[str, object]] = ()

    @property
    def description(self) -> str:
        return self.plain.description

    def table(self) -> Grid:
        return self.plain

    def draw(self, width: float, style: Style) -> Drawing:
        drawing = self.drawn.draw(width, style) if self.drawn.rows else Drawing(width)
        x, y, height, pad = 0.0, drawing.height + 6 * style.scale, 26 * style.scale, 8 * style.scale
        for text, target in self.links:
            room = style.measure(text, style.body, False) + 2 * pad
            if x and x + room > width:
                x, y = 0, y + height
            drawing.add(Words(x + pad, y + height / 2, text, style.palette.accent, style.body))
            drawing.regions.append(Region(x, y, room, height, text, target))
            x, drawing.height = x + room + pad, y + height + 1
        return drawing


def verdict_on(ranking: JudgeRanking) -> str:
    """What the ranking comes to, in a sentence with no full stop."""
    rated = ranking.rated
    if not rated:
        return "There are too few labels to rank the judges"
    if len(rated) == 1:
        error = rated[0].balanced_error
        stated = span(error.in_general) if too_wide(error) else number(error.value)
        return f"{rated[0].name} has a balanced error of {stated}"
    top = [it for it in rated if it.rank == rated[0].rank]
    names = [it.name for it in top]
    clear = all(it.ahead_of >= len(rated) - len(top) for it in top)
    if len(top) == len(rated):
        return f"{joined(names) if len(top) == 2 else 'The judges'} can't be told apart"
    if len(rated) == 2:
        return f"{names[0]} is clearly better than {rated[1].name}"
    if len(top) == 1:
        return f"{names[0]} {'is ahead of the rest' if clear else 'ranks first'}"
    who = joined(names) if len(top) <= 4 else f"{len(top)} judges"
    return f"{who} share first place{', ahead of the rest' * clear}"


def events(rubric: Rubric) -> str:
    """What a judge is there to catch, in the plural."""
    known = {"refusal": "refusals", "harm": "harmful responses", "cohort": "harmful prompts"}
    return known.get(rubric.name, f"“{rubric.event_name}” {rubric.subject}s")


def caught_title(rubric: Rubric) -> str:
    what = events(rubric)
    return f"{what[0].upper()}{what[1:]} caught"


def caught(miss: Estimate) -> Estimate:
    """The share of events that are not missed."""
    if not miss.numbers:
        return miss
    value, low, high = miss.numbers
    general = miss.general and (1 - miss.general[1], 1 - miss.general[0])
    return replace(miss, value=1 - value, low=1 - high, high=1 - low, general=general)


def _cells(errors: Errors) -> list[Cell]:
    shown = errors.balanced_error, caught(errors.miss_rate), errors.false_alarm_rate
    ranked_by, *others = (Cell.of(estimate.in_general) for estimate in shown)
    return [replace(ranked_by, strong=True), *others]


def _query(ranking: JudgeRanking, judge: str, state: str | None, spot: WeakSpot | None) -> Query:
    filters = {"model": (ranking.model,)} if ranking.model else {}
    filters |= {spot.group.column: (spot.group.value,)} if spot else {}
    return Query(filters=dict(filters), state=state, judge=judge)


def ranking_panel(ranking: JudgeRanking, chosen: str | None = None) -> Panel:
    """In the window one judge is `chosen`, and the others' names lead to their own figures."""
    rubric, rows = ranking.rubric, []
    event, other = rubric.names_where(event=True), rubric.names_where(event=False)
    for judge in ranking.judges:
        every = _query(ranking, judge.name, None, None)
        crossed = (
            replace(every, filters={**every.filters, "final": human, f"judge:{judge.name}": said})
            for human, said in ((event, other), (other, event))
        )
        targets = _query(ranking, judge.name, "overridden", None), *crossed
        cells = (replace(c, target=to) for c, to in zip(_cells(judge), targets, strict=True))
        link = ShowJudge(judge.name) if chosen not in (None, judge.name) else None
        name = Cell(judge.name, target=link, strong=judge.name == chosen)
        silent = Cell(
            f"{judge.no_verdict:,}", target=_query(ranking, judge.name, "no_verdict", None)
        )
        rows.append([Cell(ranking.place(judge)), name, *cells, silent])
    notes = [_RANKS] * (len(ranking.rated) > 1)
    if len(top := [it for it in ranking.rated if it.rank == 1]) > 1:
        counts = (
            f"{it.name} has {pluralize(it.seen[0], 'miss', 'misses')} and "
            f"{pluralize(it.seen[1], 'false alarm')}"
            for it in top[:4]
        )
        notes.insert(0, f"Where reviewers labelled, {'; '.join(counts)}.")
    if ranking.people:
        people = Cell("", "One reviewer, against the others")
        rows.append([Cell(""), people, *_cells(ranking.people), Cell("")])
        notes.append("A reviewer is checked against the others alone, whose slips count too.")
    if ranking.unsampled:
        notes.append(f"Left out, as not yet sampled: {pluralize(ranking.unsampled, 'response')}.")
    balanced = TERMS["balanced_error"].title
    headers = ["Rank", "Judge", balanced, caught_title(rubric), "False alarms"]
    plain = Grid([*headers, TERMS["no_verdict"].title], rows, prose=2)
    caption = (
        f"{balanced} is the average of the miss and false-alarm rates. {_IN_GENERAL}, from "
        f"{pluralize(ranking.labelled, 'label')}."
    )
    return Panel(verdict_on(ranking), caption, _Table(plain, _with_bars(plain, 2)), notes)


def _with_bars(grid: Grid, column: int) -> Grid:
    """The grid with a picture of one column's intervals before it, on an axis from zero."""
    figures = [it.numbers if (it := row[column].estimate) else None for row in grid.rows]
    if not any(figures):
        return grid
    axis = Axis.over([0, *(it[2] for it in figures if it)], 5)
    bars = [it and tuple(axis.at(value, 0, 1) for value in it) for it in figures]
    return replace(
        grid,
        headers=[*grid.headers[:column], "", *grid.headers[column:]],
        rows=[
            [*row[:column], Cell("", bar=bar or ()), *row[column:]]
            for row, bar in zip(grid.rows, bars, strict=True)
        ],
    )


def _where(spot: WeakSpot, language_name: Callable[[str], str]) -> str:
    if spot.group.column != "language":
        return spot.where
    return replace(spot.group, value=language_name(spot.group.value)).where


def _weakest(judge: str, spot: WeakSpot, where: str) -> str:
    if not telling(spot.error_rate):
        return f"{judge} is clearly worse on “{where}”"
    return f"{judge} is wrong on {number(spot.error_rate.value)} of “{where}”"


def weak_spots_panel(
    ranking: JudgeRanking, name: str, links: bool = False, language_name: Callable[[str], str] = str
) -> Panel:
    """With `links`, as in the window, it leads to the responses and to tuning."""
    judge = ranking.judge(name)
    onward: list[tuple[str, object]] = [
        ("Read the overrides and their notes", _query(ranking, name, "overridden", None)),
        ("Improve this judge's prompt…", ImprovePrompt(name)),
    ]
    onward *= links and bool(ranking.labelled)

    def row(where: str, part: Part, spot: WeakSpot | None) -> list[Cell]:
        every, wrong = (
            _query(ranking, name, state, spot) if spot and links else None
            for state in (None, "overridden")
        )
        return [
            Cell(where, target=every),
            Cell(number(part.share)),
            Cell.of(part.error_rate.in_general, wrong),
            Cell(f"{part.errors_seen:,} of {part.labelled:,}", target=wrong),
        ]

    rows = [row(_where(it, language_name), it, it) for it in judge.weak_spots[:_MOST_SPOTS]]
    rows += [row("Everything else", judge.elsewhere, None)] if judge.elsewhere else []
    grid = Grid(["Responses", "Share of all", "It is wrong on", "Errors seen"], rows)
    skipped = []
    if ranking.unsearched:
        # Only the window names them: in a report, a column's name may give away a reviewer's.
        columns = pluralize(len(ranking.unsearched), "imported column")
        names = f" ({listed(ranking.unsearched, 3)})" * links
        skipped.append(f"Not searched: {columns} of labels or verdicts{names}.")
    if not rows:
        caption = (
            "It isn't clearly worse on any model, category, language, imported column or trait of "
            "the text. That doesn't rule one out: a small or slight one takes many labels to show."
        )
        chart = _Table(grid, grid, onward) if onward else None
        return Panel(f"No weak spot of {name} has been found", caption, chart, skipped)
    caption = f"Groups where it is clearly worse than elsewhere, with {_IN_GENERAL}."
    caption += " Click a group, or its errors, to read them." * links
    notes = ["Groups may overlap."] * (len(judge.weak_spots) > 1)
    if not all(certain(it.error_rate) for it in judge.weak_spots):
        notes.append("Rates allow for the queue's choice of hard cases; “Errors seen” doesn't.")
    if (more := len(judge.weak_spots) - _MOST_SPOTS) > 0:
        notes.append(f"“auditor compare --judges --json” lists {more:,} more.")
    return Panel(
        _weakest(name, judge.weak_spots[0], rows[0][0].text),
        caption,
        _Table(grid, grid, onward) if onward else grid,
        notes + skipped,
    )
