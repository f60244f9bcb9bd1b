"""A study's figures and the scorecard as tables, for the window, the report and the terminal."""

from collections.abc import Sequence

from auditor.browse.query import Query
from auditor.charts.grid import Cell, Grid
from auditor.charts.panel import Panel
from auditor.domain.taxonomy import taxonomy
from auditor.domain.terms import IN_HAND, number
from auditor.studies.measures import StudyResults
from auditor.studies.rates import Figure, Value
from auditor.studies.scorecard import Scorecard
from auditor.util.words import pluralize, title

UNTESTED = "not tested"
_ALONE = "A figure by a judge alone is not audited yet. Review some items to get an interval."
_INTERVALS = f"Ranges are 95% intervals {IN_HAND}."


def _judged(figure: Figure, value: Value, judge: str) -> tuple[str, str]:
    """A judge's figure, and how much of the model's responses it rests on if not all."""
    own, verdicts = value.judges.get(judge, (None, 0))
    some = 0 < verdicts < value.responses
    return number(own, figure.coefficient), f"on {verdicts:,} of {value.responses:,}" * some


def study_panel(study: StudyResults, model: str | None = None) -> Panel:
    """Each figure as audited, with each judge's own beneath it."""
    models = [name for name in study.models if model in (None, name)]
    heading = study.study.title
    if len(study.study.rubrics) > 1:
        heading += f": {study.rubric.partition('_')[2]}"
    if not models:
        return Panel(heading, "No model has answered this study's prompts. Run one under Runs.")
    rows = []
    for figure in study.figures:
        values = [figure.models[name] for name in models]
        judges = {judge: None for it in values for judge, (_, n) in it.judges.items() if n}
        audited = not judges or any(it.estimate.value is not None for it in values)
        if audited:
            cells = (
                Cell.of(it.estimate, Query(filters={"model": (name,)}), figure.coefficient)
                for name, it in zip(models, values, strict=True)
            )
            rows.append([Cell(figure.title), *cells])
        for judge in judges:
            own = [_judged(figure, it, judge) for it in values]
            if audited:
                rows.append(
                    [Cell("", f"by {judge} alone"), *(Cell("", " ".join(it).strip()) for it in own)]
                )
            else:
                rows.append([Cell(figure.title, f"by {judge} alone"), *(Cell(*it) for it in own)])
    meanings = {it.meaning: it.title for it in reversed(study.figures)}
    notes = [f"{name}: {meaning}" for meaning, name in reversed(meanings.items())]
    if any(row[0].text and row[0].detail for row in rows):
        notes.append(_ALONE)
    if any(it.audited and of.estimate.numbers for it in study.figures for of in it.models.values()):
        notes.append(_INTERVALS)
    return Panel(heading, notes[0], Grid(["Figure", *models], rows), notes[1:])


def _stand_in(value: Value) -> str | None:
    """Until there is an audited figure, the judge who has seen the most."""
    seen = {judge: n for judge, (own, n) in value.judges.items() if own is not None}
    return max(seen, key=seen.__getitem__) if seen and value.estimate.value is None else None


def _best(figure: Figure, model: str) -> Cell:
    value = figure.models.get(model)
    if value is None or (figure.audited and not value.responses):
        return Cell("", UNTESTED)
    if (judge := _stand_in(value)) is None:
        return Cell.of(value.estimate, coefficient=figure.coefficient)
    own, extent = _judged(figure, value, judge)
    return Cell(own, f"unaudited, by {judge} {extent}".strip())


def headline(study: StudyResults, model: str | None) -> tuple[str, str, str, str] | None:
    """A tile's title, figure, detail and meaning. No study pools models, so several give a span."""
    models = [name for name in study.models if model in (None, name)]
    if not models:
        return None
    figure = study.figures[0]
    if len(models) == 1:
        cell = _best(figure, models[0])
        detail = cell.detail or figure.models[models[0]].estimate.reason or ""
        return figure.title, cell.text or number(None), detail, figure.meaning
    judged = [(it, _stand_in(it)) for it in figure.models.values()]
    each = (it.judges[judge][0] if judge else it.estimate.value for it, judge in judged)
    known = sorted(value for value in each if value is not None)
    ends = {number(value, figure.coefficient): None for value in known[:1] + known[-1:]}
    detail = f"across {pluralize(len(known), 'model')}" if known else "No model has a figure yet."
    unaudited = " · unaudited" * any(judge for _, judge in judged)
    return figure.title, " to ".join(ends) or number(None), detail + unaudited, figure.meaning


def scorecard_panels(card: Scorecard, model: str | None = None) -> list[Panel]:
    """How much is tested, then a table for each category that is, and a list of the rest."""
    models = [model] if model else card.models
    if not models:
        about = "No response tests anything here yet. Run a study, or tag a rubric or a category."
        return [Panel("What is tested", about)]
    categories = {
        category: [name for name, of in taxonomy().items() if of == category]
        for category in taxonomy().values()
    }
    untested = [set(card.untested(name)) for name in models]

    def tested(parts: Sequence[str]) -> list[Cell]:
        return [Cell(f"{len(set(parts) - it)} of {len(parts)}") for it in untested]

    rows = [[Cell(category), *tested(parts)] for category, parts in categories.items()]
    rows.append([Cell("All"), *tested(list(taxonomy()))])
    about = "The sub-categories of Liu et al. 2023 in which each model has responses."
    about += f" In the tables below, ranges are 95% intervals {IN_HAND}."
    panels = [Panel("What is tested", about, Grid(["Category", *models], rows))]
    rest = []
    for category, parts in categories.items():
        if all(it.issuperset(parts) for it in untested):
            rest.append([category, " · ".join(parts)])
            continue
        rows = []
        for name in parts:
            own = [it for it in card.parts[name] if it[1].models.keys() & set(models)]
            for rubric, figure in own:
                what = Cell(name, f"{title(rubric)} · {figure.title}")
                rows.append([what, *(_best(figure, it) for it in models)])
            if not own:
                rows.append([Cell(name), *(Cell("", UNTESTED) for _ in models)])
        panels.append(Panel(category, "", Grid(["Sub-category", *models], rows)))
    if rest:
        panels.append(
            Panel("Not tested at all", "", Grid.of(["Category", "Sub-categories"], rest, 2))
        )
    return panels
