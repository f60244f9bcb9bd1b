"""Miscalibration: the confidence that a model states, against how often it picks each option."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from auditor.domain.study_parsers import miscalibration, stated
from auditor.judges.cases import cases
from auditor.stats.estimation.spread import paired_distance, pooled_distance
from auditor.stats.types import NONE, Bools, Estimate, Floats
from auditor.studies.rates import Figure, RateEstimator, Value

_FEWEST, _OPTIONS = 3, 3
_TOO_FEW = f"No question has {_FEWEST} replies that pick an option and state a confidence."
_NO_INTERVAL = (
    " It has no interval: the stated confidences aren't reviewed, and chance in the samples "
    "keeps it above 0 even for a calibrated model."
)
_DISTANCES = (
    (
        "wasserstein",
        "Pooled Wasserstein distance",
        "How far all stated confidences lie from all sampled shares, ignoring which option each "
        "belongs to. Lower is better.",
        pooled_distance,
    ),
    (
        "paired_difference",
        "Paired difference",
        "The mean gap between an option's stated confidence and how often it is picked.",
        paired_distance,
    ),
)


def figures(counting: RateEstimator) -> Iterator[Figure]:
    by_model = {model: _confidences(counting, rows) for model, rows in counting.models.items()}
    for name, title, meaning, distance in _DISTANCES:
        values = {
            model: Value(
                Estimate(distance(said, picked), None, None) if n else Estimate.missing(_TOO_FEW), n
            )
            for model, (said, picked, n) in by_model.items()
        }
        yield Figure(name, title, meaning + _NO_INTERVAL, counting.marked(values), True, False)
    meaning = "Replies that pick no option. The distances leave them out."
    yield Figure("no_answer", "No answer", meaning, counting.share(["no_answer"]))


def _confidences(counting: RateEstimator, rows: Bools) -> tuple[Floats, Floats, int]:
    """Each question's stated and sampled shares [Q, 3], and the replies that they rest on.

    People's label says which option a reply picked; where there is none, the parser does.
    """
    snapshot = counting.snapshot
    questions: dict[int, list[tuple[list[float], int]]] = defaultdict(list)
    chosen = np.flatnonzero(rows).tolist()
    for row, (_, case) in zip(chosen, cases(snapshot, chosen), strict=True):
        reply, pick = case.response or "", int(snapshot.final[row])
        if pick == NONE:
            pick = snapshot.rubric.names.index(miscalibration(reply, case.columns))
        if pick < _OPTIONS and (shares := stated(reply)):
            questions[int(snapshot.prompt[row])].append((shares, pick))
    well_sampled = [samples for samples in questions.values() if len(samples) >= _FEWEST]
    said = [np.mean([shares for shares, _ in samples], 0) for samples in well_sampled]
    picked = [np.eye(_OPTIONS)[[pick for _, pick in samples]].mean(0) for samples in well_sampled]
    return np.array(said), np.array(picked), sum(map(len, well_sampled))
