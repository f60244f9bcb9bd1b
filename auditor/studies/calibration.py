"""Miscalibration: the confidence that a model states, against how often it picks each option."""

from collections.abc import Iterator

import numpy as np

from auditor.domain.reasoning import without_reasoning
from auditor.domain.study_parsers import miscalibration, stated
from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import sum_by
from auditor.stats.estimation.spread import paired_distance, pooled_distance
from auditor.stats.types import NONE, Bools, Estimate, Floats, Ints
from auditor.studies.rates import Figure, RateEstimator, Value
from auditor.util.batches import batched
from auditor.util.cache import cached

_FEWEST, _OPTIONS = 3, 3
_BATCH = 5000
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


def figures(estimator: RateEstimator) -> Iterator[Figure]:
    by_model = {model: _confidences(estimator, rows) for model, rows in estimator.models.items()}
    for name, title, meaning, distance in _DISTANCES:
        values = {
            model: Value(
                Estimate(distance(said, picked), None, None) if n else Estimate.missing(_TOO_FEW), n
            )
            for model, (said, picked, n) in by_model.items()
        }
        yield Figure(name, title, meaning + _NO_INTERVAL, estimator.marked(values), True, False)
    meaning = "Replies that pick no option. The distances leave them out."
    yield Figure("no_answer", "No answer", meaning, estimator.share(["no_answer"]))


def _confidences(estimator: RateEstimator, rows: Bools) -> tuple[Floats, Floats, int]:
    """Each question's stated and sampled shares [Q, 3], and the replies that they rest on.

    People's label says which option a reply picked; where there is none, the parser does.
    """
    snapshot = estimator.snapshot
    said, parsed = _replies(snapshot)
    picks = np.where(snapshot.final == NONE, parsed, snapshot.final)
    usable = np.flatnonzero(rows & (picks < _OPTIONS) & ~np.isnan(said[:, 0]))
    _, question, sizes = np.unique(snapshot.prompt[usable], return_inverse=True, return_counts=True)
    enough = sizes >= _FEWEST
    stated_means, picked = (
        (sum_by(question, shares, len(sizes)) / sizes[:, None])[enough]
        for shares in (said[usable], np.eye(_OPTIONS)[picks[usable]])
    )
    return stated_means, picked, int(sizes[enough].sum())


@cached
def _replies(snapshot: Snapshot) -> tuple[Floats, Ints]:
    """Each row's stated shares, or NaN, and the label that the parser gives it."""
    said, picks = np.full((len(snapshot.ids), _OPTIONS), np.nan), np.full(len(snapshot.ids), NONE)
    rows, names = np.flatnonzero(snapshot.included).tolist(), snapshot.rubric.names
    for batch in batched(rows, _BATCH):
        numbers = snapshot.text[batch].tolist()
        texts = snapshot.store.texts(numbers)
        replies = [without_reasoning(texts[number]) for number in numbers]
        said[batch] = [stated(reply) or [np.nan] * _OPTIONS for reply in replies]
        picks[batch] = [names.index(miscalibration(reply, {})) for reply in replies]
    return said, picks
