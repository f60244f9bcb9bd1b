"""What the judges say of responses like this one: a guess that needs no human label.

A judge's slips are partly noise. Regressing the verdicts on text and context, and asking the
regression about each response with that response left out, averages much of the noise away.
"""

import numpy as np

from auditor.stats.arrays import divide, even_odds, locate
from auditor.stats.prediction import ridge, vectors
from auditor.stats.prediction.text_features import TextFeatures, read
from auditor.stats.types import NONE, Floats, Notes, Population

TEACHERS = 2500
"""The most subjects that the regression learns from."""
NOISE = 2.0
BLEND = 0.8
"""The smoothed verdict's share of the guess, were the verdicts wholly predictable."""


class Consensus:
    """The verdicts of one population, smoothed."""

    def __init__(self, population: Population, notes: Notes) -> None:
        self._population = population
        size, width = len(population.ids), len(population.event)
        rows = np.sort(np.random.default_rng(0).choice(size, min(size, TEACHERS), replace=False))
        self._teachers, reading = rows, read(population, rows, notes)
        self._rarity = [
            1 + np.log((1 + len(rows)) / (1 + np.bincount(words.indices, None, vectors.COLUMNS)))
            for words in reading.words
        ]
        matrix = self._matrix(reading)
        given = reading.opinions.sum(2, keepdims=True)
        means = divide(reading.opinions.sum(0), given.sum(0))
        # A first column keeps the shapes whole where there is no source at all.
        targets = np.pad(reading.opinions - given * means, ((0, 0), (1, 0), (0, 0)))
        dual, held_out = (
            fitted.reshape(targets.shape)[:, 1:]
            for fitted in ridge.least_squares(
                vectors.gram(matrix), NOISE, targets.reshape(len(rows), -1)
            )
        )
        spread = (targets[:, 1:] ** 2).sum((0, 2))
        missed = ((targets[:, 1:] - held_out * given) ** 2).sum((0, 2))
        explained = divide(spread - missed, spread - 1e-6).clip(0, 1)
        # A source that nothing explains, beside one that much does, is probably noise.
        self._trust = (0.03 + np.minimum(explained, 0.3)) * given.any(0)[:, 0]
        shares = divide(self._trust, self._trust.sum())
        self._blend = BLEND * float(shares @ explained)
        self._mean = shares @ means if shares.any() else np.full(width, 1 / width)
        self._weights = matrix.T @ (shares @ dual).astype(np.float32)
        self._held_out = shares @ held_out

    def __call__(self, reading: TextFeatures) -> tuple[Floats, Floats]:
        """A guess [n, L] at each label, and how its smoothed part departs from the average."""
        departure = self._matrix(reading) @ self._weights
        at = locate(self._teachers, reading.rows)
        departure[at != NONE] = self._held_out[at[at != NONE]]
        smoothed = (self._mean + departure).clip(1e-6)
        smoothed /= smoothed.sum(1, keepdims=True)
        said = self._trust @ reading.opinions
        total = said.sum(1, keepdims=True)
        silent = smoothed if self._blend else even_odds(self._population.event)
        said = np.where(total > 0, divide(said, total), silent)
        return said + self._blend * (smoothed - said), departure

    def _matrix(self, reading: TextFeatures) -> vectors.Matrix:
        population, rows = self._population, reading.rows
        group, cohort = population.group[rows], population.cohort[rows]
        category = population.category[rows]
        context = vectors.from_terms(
            len(rows),
            [
                (0.15, [group, cohort], 1),
                (0.1, [category, cohort], 1),
                (0.1, [group, category, cohort], 1),
                (0.05, [population.prompt[rows]], 1),
            ],
        )
        words = map(vectors.scaled, reading.words, (1, 1), self._rarity)
        return vectors.beside([context, *words])
