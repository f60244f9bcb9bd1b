"""Multinomial logistic regression on sparse rows, in linear time. Importing this loads scipy."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import helmert
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import log_softmax

from auditor.stats.arrays import one_hot
from auditor.stats.prediction.vectors import Matrix
from auditor.stats.types import Floats, Ints

_STEPS, _INNER_STEPS = 50, 50
_CLOSE = 1e-4
"""It stops once a step lowers the loss by less than this share."""


def fit(
    matrix: Matrix, offsets: Floats, labels: Ints, weights: Floats, tick: Callable[[], object]
) -> Floats:
    """Coefficients [columns, labels], each with a standard normal prior, to add to `offsets`.

    `weights` says how much each row counts. `tick` is called at every step, and may raise.
    This is Newton's method, with each step found roughly by conjugate gradients.
    """
    width, size, kind = offsets.shape[1], matrix.shape[1], matrix.dtype
    truth = one_hot(labels, width) * weights[:, None]
    # A column's best coefficients sum to zero, so the search needs one fewer than there are labels.
    basis = helmert(width)

    def to_logits(flat: Floats) -> Floats:
        logits: Floats = np.column_stack([matrix @ it for it in flat.reshape(-1, size)]) @ basis
        return logits

    def to_columns(rows: Floats) -> Floats:
        return np.concatenate([matrix.T @ each for each in (basis @ rows.T).astype(kind)])

    def loss(flat: Floats, logits: Floats) -> float:
        return float((flat**2).sum(dtype=float) / 2 - (truth * log_softmax(logits, axis=1)).sum())

    def curvature(chances: Floats, flat: Floats) -> Floats:
        tick()
        moved = chances * to_logits(flat)
        return flat + to_columns((moved - chances * moved.sum(1)[:, None]) * weights[:, None])

    best, logits = np.zeros((width - 1) * size, kind), offsets
    for _ in range(_STEPS):
        chances, before = np.exp(log_softmax(logits, axis=1)), loss(best, logits)
        slope = best + to_columns(chances * weights[:, None] - truth)
        hessian = LinearOperator((len(best), len(best)), partial(curvature, chances), dtype=kind)
        step = cg(hessian, -slope, rtol=0.2, maxiter=_INNER_STEPS)[0]
        moved = to_logits(step)
        while (after := loss(best + step, logits + moved)) > before:
            step, moved = step / 2, moved / 2
        best, logits = best + step, logits + moved
        if before - after <= _CLOSE * after:
            break
    coefficients: Floats = best.reshape(-1, size).T @ basis
    return coefficients
