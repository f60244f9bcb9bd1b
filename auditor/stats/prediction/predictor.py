"""Guess the human label. A bad guess costs labels, never validity.

The labels form a binary tree whose root splits the event from the rest. Each split is a ridge
logistic regression, recalibrated on its leave-one-out predictions so that it can't learn noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from auditor.stats.arrays import expit
from auditor.stats.prediction import ridge
from auditor.stats.prediction.features import Features
from auditor.stats.prediction.text_features import chunks
from auditor.stats.prediction.vectors import Matrix
from auditor.stats.types import NONE, Bools, Floats, Ints

MOST_LABELS = 1500
"""Training takes cubic time, so beyond this many labels a random subset teaches."""


@dataclass(frozen=True)
class _Split:
    """logit P(left | left or right) = trust * the starting logit + features · weights."""

    left: Bools
    right: Bools
    trust: float = 1.0
    weights: Floats | None = None

    def logit(self, probabilities: Floats) -> Floats:
        logit: Floats = np.log((probabilities @ self.left) / (probabilities @ self.right))
        return logit


class Predictor:
    """Label probabilities for any subject, learned from the labels in hand across all models."""

    def __init__(self, features: Features, labels: Ints, rng: np.random.Generator) -> None:
        self._features = features
        rows = np.flatnonzero(labels != NONE)
        self.taught = len(rows)
        if len(rows) > MOST_LABELS:
            rows = np.sort(rng.choice(rows, MOST_LABELS, replace=False))
        self._splits = [_Split(*sides) for sides in _tree(features.population.event)]
        if len(rows):
            self._splits = list(self._train(rows, labels[rows]))

    def __call__(self, rows: Ints) -> Floats:
        """Probabilities [n, L]."""
        return np.concatenate([self._predict(*self._features(it)) for it in chunks(rows)])

    def _predict(self, start: Floats, matrix: Matrix) -> Floats:
        probabilities = np.ones(start.shape)
        for split in self._splits:
            logit = split.trust * split.logit(start)
            if split.weights is not None:
                logit += matrix @ split.weights
            left = expit(logit)[:, None]
            probabilities[:, split.left] *= left
            probabilities[:, split.right] *= 1 - left
        return probabilities

    def _train(self, rows: Ints, labels: Ints) -> Iterator[_Split]:
        gram, (start, matrix) = self._features.gram(rows), self._features(rows)
        for split in self._splits:
            at = np.flatnonzero((split.left | split.right)[labels])
            if not len(at):
                yield split
                continue
            truth, offset = split.left[labels[at]].astype(float), split.logit(start[at])
            dual, held_out = ridge.logistic(gram.take(at, 0).take(at, 1), offset, truth)
            trust, gain = ridge.calibrate(np.stack([offset, held_out], axis=1), truth)
            spread = np.zeros(len(rows), np.float32)
            spread[at] = max(gain, 0) * dual
            yield _Split(split.left, split.right, trust, matrix.T @ spread)


def _tree(event: Bools) -> Iterator[tuple[Bools, Bools]]:
    if event.any() and not event.all():
        yield event, ~event
    codes = np.arange(len(event))
    for side in (event, ~event):
        for label in codes[side][:-1]:
            yield codes == label, side & (codes > label)
