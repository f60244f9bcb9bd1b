"""Progress towards the project's aim, whichever metric that is."""

from dataclasses import replace

from auditor.domain.terms import IN_HAND, in_sentence, interval, roughly
from auditor.history.snapshot import Snapshot
from auditor.results.ratings import ratings
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.metric_definitions import COEFFICIENTS, JUDGE_ERRORS, METRICS
from auditor.stats.sampling.forecast import Forecast, agreement_forecast, forecast
from auditor.stats.types import NONE, Aim, Evidence
from auditor.util.words import pluralize


def progress(snapshot: Snapshot, corrected: CorrectedLabels | None = None) -> Forecast:
    """No aim is reached while a re-check is open. `corrected` saves working it out."""
    ahead, rechecks = apart_from_rechecks(snapshot, snapshot.evidence, corrected), snapshot.rechecks
    if rechecks.open and ahead.remaining is not None:
        return Forecast(ahead.labelled, ahead.remaining + len(rechecks.open), False)
    return ahead


def apart_from_rechecks(
    snapshot: Snapshot, evidence: Evidence, corrected: CorrectedLabels | None = None
) -> Forecast:
    aim = snapshot.aim
    if aim.metric not in COEFFICIENTS or aim.budget is not None:
        return forecast(snapshot.population, evidence, aim, corrected)
    rated = ratings(snapshot)
    measured = rated.agreement(snapshot.included[rated.rows])
    estimate = getattr(measured, aim.metric)
    ahead = agreement_forecast(estimate, measured.items, int(snapshot.included.sum()), aim)
    return replace(ahead, labelled=int((snapshot.evidence.labels != NONE).sum()))


def aimed_figure(snapshot: Snapshot, aim: Aim) -> str:
    """“under-refusal”, or “the miss rate of gpt4”. Nothing for the headline figure."""
    if aim.metric is None:
        return ""
    name = in_sentence(aim.metric, snapshot.rubric)
    if aim.metric in JUDGE_ERRORS:
        return f"{'the ' * name.islower()}{name} of {snapshot.judges[aim.judge]}"
    return f"the {name}" if aim.metric == "event_rate" else name


def aimed_precision(aim: Aim) -> str:
    if aim.metric and METRICS[aim.metric].coefficient:
        return f"a margin of {aim.precision:g}"
    return f"a margin of {aim.precision * 100:g} points"


def still_uncertain(snapshot: Snapshot, ahead: Forecast) -> str:
    """Once the aim is reached: the least certain figure, and what narrowing it would cost."""
    if not (ahead.reached and (uncertain := ahead.uncertain)):
        return ""
    figure, span = aimed_figure(snapshot, uncertain.aim), interval(uncertain.estimate)
    if len(snapshot.models) > 1:
        figure += f" for {snapshot.models[uncertain.group]}"
    return (
        f"Still uncertain: {figure} ({f'{span}% {IN_HAND}' if span else 'too few cases to say'}). "
        f"Aiming at {aimed_precision(uncertain.aim)} on it would take about "
        f"{pluralize(roughly(uncertain.remaining), 'more label')}."
    )
