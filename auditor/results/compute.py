"""From a snapshot of the project to its results."""

from dataclasses import replace

import numpy as np

from auditor.errors import InputError
from auditor.history.actors import MODEL_LABELLED
from auditor.history.categorical import Categorical
from auditor.history.collapsed import collapsed
from auditor.history.dataset import COHORTS
from auditor.history.snapshot import Snapshot
from auditor.results.leads import leads
from auditor.results.model import Ranking, Results
from auditor.results.progress import progress, still_uncertain
from auditor.results.series import releases
from auditor.results.shared_prompts import alike, comparable, ranking_columns
from auditor.results.slicer import Detail, Slicer
from auditor.stats.types import NONE
from auditor.studies.measures import study_results
from auditor.util.words import normalize_name

MAX_VALUES = 500


def compute(
    snapshot: Snapshot, by: str | None = None, general: bool = True, errors: bool = True
) -> Results:
    """The results overall and for each model, each also split by a column if one is named.

    Without `general` it takes half the time: only in a series do the models get `leads` and
    intervals on more prompts like these, and no other slice does. The column's slices then
    have the judges' errors only with `errors`, and only the models have pair accuracy.
    """
    column = snapshot.column(by) if by else None
    if by and normalize_name(by) == "cohort":
        column = Categorical(snapshot.cohort, list(COHORTS))
    if column and len(column.values) > MAX_VALUES:
        raise InputError(
            f"“{by}” has {len(column.values):,} different values, and results can be split "
            f"{MAX_VALUES} ways at most. Choose a column with fewer."
        )
    models = snapshot.column("model")
    logs = np.unique(snapshot.model[snapshot.is_production_log]).tolist()
    snapshot = collapsed(
        snapshot, ("results", by), [*ranking_columns(snapshot), *([column.codes] if column else [])]
    )
    slicer, series = Slicer(snapshot), releases(snapshot)
    of_models, of_all = Detail(general or bool(series)), Detail(general, pairs=general)
    within = Detail(general, pairs=general, errors=general or errors)
    by_model = slicer.split(models.codes, len(models.values), column, of_models, within)
    if len(by_model) == 1 and not models.codes.any():  # The one model has every response.
        (overall,) = by_model
    else:
        (overall,) = slicer.split(np.zeros(len(snapshot.ids), np.int8), 1, column, of_all, within)
    ahead = progress(snapshot, slicer.corrected)
    stand_in = snapshot.actors.named("reviewer", MODEL_LABELLED)
    results = Results(
        rubric=snapshot.rubric,
        partial=snapshot.partial,
        judges=snapshot.judges,
        reviewers=[snapshot.actors.name(id_) for id_ in slicer.ratings.reviewers],
        overall=overall,
        models=dict(zip(models.values, by_model, strict=True)),
        by=by,
        forecast=ahead,
        caveat=still_uncertain(snapshot, ahead),
        series=series,
        rechecks=snapshot.rechecks,
        model_labelled=bool(stand_in)
        and any(stand_in in it.labels for it in snapshot.label_states.values()),
        study=study_results(snapshot, slicer.corrected),
        logs=[snapshot.models[id_] for id_ in logs],
    )
    if results.overall.unsampled:
        sampled = np.unique(snapshot.population.group[~slicer.unsampled]).tolist()
        others = (name for id_, name in snapshot.models.items() if id_ not in sampled)
        unpooled = [name for name in others if results.models[name].metrics.responses]
        results = replace(results, unpooled=unpooled)
    return _ranked(slicer, results, of_models.general)


def _ranked(slicer: Slicer, results: Results, general: bool) -> Results:
    """With the audited models set side by side on the prompts that they share; before any audit,
    all models."""
    snapshot, name = slicer.snapshot, results.headline
    parts = {id_: results.models[model] for id_, model in snapshot.models.items()}
    audited = [id_ for id_, it in parts.items() if it.metrics.audited[name].value is not None]
    models = audited or [id_ for id_, it in parts.items() if it.metrics.responses]
    if alike(snapshot, models):
        if not general:
            return results
        own = {model: part.metrics.audited[name] for model, part in results.models.items()}
        places = snapshot.column("model").codes[snapshot.rows]
        return replace(results, leads=leads(snapshot, slicer.units, places, own, name))
    group, rows = comparable(snapshot, models)
    if len(group) < 2:
        return replace(results, ranking=Ranking(0, {}, {}))
    codes = np.full(len(snapshot.ids), NONE)
    for code, id_ in enumerate(group):
        codes[rows & (snapshot.model == id_)] = code
    estimates, judged, slicer = {}, {}, slicer.per_prompt()
    for code, shared in enumerate(slicer.metrics(codes, len(group), general)):
        model, whole = snapshot.models[group[code]], parts[group[code]]
        used, asked = int(np.count_nonzero(codes == code)), whole.metrics.responses + whole.missing
        estimates[model] = shared.audited[name].resting_on(used, asked)
        judged[model] = [judge.own[name] for judge in shared.judges]
    ranking = Ranking(len(np.unique(snapshot.prompt[rows])), estimates, judged)
    if not general:
        return replace(results, ranking=ranking)
    ahead = leads(snapshot, slicer.units, codes[snapshot.rows], estimates, name)
    return replace(results, ranking=ranking, leads=ahead)
