"""What page one says of a release against those before it, whether or not a rule asks."""

from collections.abc import Iterator

from auditor.charts.audited import figure_names
from auditor.domain.terms import number, term, too_wide
from auditor.release.compare import on_shared
from auditor.release.decision import Decision
from auditor.report.context import ReportContext
from auditor.results.series import as_they_came
from auditor.stats.metric_definitions import METRICS


def _pairs(context: ReportContext, model: str | None) -> list[tuple[str, str]]:
    """The model with each of its baselines, and with the one before it or the only other."""
    snapshot, gate, series = context.snapshot, context.gate, context.results().series
    order = series if model in series else as_they_came(snapshot)
    if model is None and len(order) == 2:
        model = order[1]
    if model is None or model not in order:
        return []
    at = order.index(model)
    before = [order[at - 1]] if at or len(order) == 2 else []
    baselines = [it.rule.baseline for it in gate.rules] if isinstance(gate, Decision) else []
    others = dict.fromkeys([*baselines, *before])
    return [(model, it) for it in others if it and it in snapshot.models.values()]


def clear_changes(context: ReportContext, model: str | None) -> Iterator[str]:
    """The main figures that differ on more prompts like these, with those that got worse first.

    A level balanced accuracy can hide a rise in one kind of error.
    """
    results = context.results()
    # The first rubric's headline figure has sentences of its own.
    names = figure_names(results)[1 if context.leads else 0 : 3]
    if not (names and results.overall.metrics.labelled):
        return
    for new, old in _pairs(context, model):
        figures, said = on_shared(context.snapshot, new, old), []
        for name in (it for it in names if it in figures and figures[it].lead):
            it, title = figures[name], term(name, results.rubric).title
            title = f"The “{title}” rate" if name == "event_rate" else title
            way = "higher" if it.lead == 1 else "lower"
            sentence = f"{title} is clearly {way} in {new} than in {old}"
            if not (too_wide(it.a) or too_wide(it.b)):
                sentence += f": {number(it.a.value)} against {number(it.b.value)}"
                sentence += " on the prompts that both answered" * bool(results.ranking)
            better = (it.lead == 1) == bool(METRICS[name].higher_is_better)
            said.append((better, f"{sentence}."))
        yield from (sentence for _, sentence in sorted(said))
