"""What the predictor knows about a subject, as a sparse row scaled by each prior's deviation."""

from functools import cached_property

import numpy as np

from auditor.stats.arrays import divide, softened, verdict_patterns
from auditor.stats.prediction import vectors
from auditor.stats.prediction.consensus import Consensus
from auditor.stats.prediction.text_features import TextFeatures, chunks, read
from auditor.stats.types import NONE, Floats, Ints, Population

PRIOR = {
    "constant": 1.0,
    "cohort": 2.0,
    "pattern": 0.5,
    "cross": 0.5,
    "opinion": 0.5,
    "score": 1.0,
    "smoothed": 12.0,
    "opening": 14.0,
    "text": 20.0,
}
"""The prior variance of each kind of feature, on the logit scale."""
_WHOLE = 6000  # subjects, up to which every feature is kept: about 3 KB for each
_GRAM_KEPT = 3000  # subjects, beyond which that cache starts again


class Features:
    """Features of a population. A large one's are worked out each time that they are needed."""

    def __init__(self, population: Population) -> None:
        self.population = population
        self._notes = {} if population.notes is None else population.notes
        self._consensus = Consensus(population, self._notes)
        size = len(population.ids)
        self._whole = self._made(np.arange(size)) if size <= _WHOLE else None
        self._gram_rows: Ints = np.zeros(0, np.int64)
        self._gram: Floats = np.zeros((0, 0), np.float32)

    def __call__(self, rows: Ints) -> tuple[Floats, vectors.Matrix]:
        """These subjects' label probabilities before any label is known, and their features."""
        if self._whole is None:
            return self._made(rows)
        return self._whole[0][rows], self._whole[1][rows]

    def _made(self, rows: Ints) -> tuple[Floats, vectors.Matrix]:
        blocks = [self._block(read(self.population, it, self._notes)) for it in chunks(rows)]
        starts, matrices = zip(*blocks, strict=True)
        return np.concatenate(starts), vectors.beneath(matrices)

    def gram(self, rows: Ints) -> Floats:
        """The inner products of these subjects' features."""
        new = np.setdiff1d(rows, self._gram_rows)
        if len(self._gram_rows) + len(new) > _GRAM_KEPT:
            self._gram_rows, self._gram, new = rows[:0], self._gram[:0, :0], rows
        if len(new):
            old, all_rows = len(self._gram_rows), np.concatenate([self._gram_rows, new])
            matrix = self(all_rows)[1]
            edge = (matrix @ matrix[old:].T).toarray()
            self._gram_rows, self._gram = all_rows, np.block([[self._gram, edge[:old]], [edge.T]])
        order = np.argsort(self._gram_rows)
        at = order[np.searchsorted(self._gram_rows, rows, sorter=order)]
        return self._gram.take(at, axis=0).take(at, axis=1)

    def _block(self, reading: TextFeatures) -> tuple[Floats, vectors.Matrix]:
        population, rows = self.population, reading.rows
        guess, departure = self._consensus(reading)
        pattern = verdict_patterns(population, rows)
        cohort, category = population.cohort[rows], population.category[rows]
        group, pair = population.group[rows], population.pair[rows]
        opinions = reading.opinions.reshape(len(rows), -1)
        terms: list[vectors.Term] = [
            (PRIOR["constant"], [], 1),
            (PRIOR["cohort"], [cohort], 1),
            (PRIOR["pattern"], [pattern], 1),
            (PRIOR["cross"], [pattern, cohort], 1),
            (PRIOR["cross"], [pattern, group], 1),
            (PRIOR["cross"], [cohort, group], 1),
            (PRIOR["cross"], [category, cohort], 1),
            (PRIOR["cross"], [population.prompt[rows]], 1),
            (PRIOR["cross"] / 4, [pair], 1.0 * (pair != NONE)),
            *((PRIOR["opinion"], [], column) for column in opinions.T),
            *((PRIOR["score"], [], column) for column in self._scores[rows].T),
            *((PRIOR["smoothed"], [], column) for column in departure.T),
        ]
        words = map(vectors.scaled, reading.words, (PRIOR["opening"], PRIOR["text"]))
        matrix = vectors.beside([vectors.from_terms(len(rows), terms), *words])
        return softened(guess, population.event), matrix

    @cached_property
    def _scores(self) -> Floats:
        """Each judge's scores as centred ranks of unit variance, whatever their scale."""
        ranked = np.zeros(self.population.scores.shape)  # Untouched zeros take no memory.
        for ranks, scores in zip(ranked.T, self.population.scores.T, strict=True):
            given = ~np.isnan(scores)
            _, kinds, counts = np.unique(scores[given], return_inverse=True, return_counts=True)
            places = divide(np.cumsum(counts) - counts / 2, given.sum())
            ranks[given] = (places[kinds] - 0.5) * 12**0.5
        return ranked
