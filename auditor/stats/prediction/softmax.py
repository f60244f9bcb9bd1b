"""Multinomial logistic regression on sparse rows, in linear time. Importing this loads scipy."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from auditor.stats.arrays import one_hot
from auditor.stats.prediction.vectors import Matrix
from auditor.stats.types import Floats, Ints

_STEPS = 200


def fit(
    matrix: Matrix, offsets: Floats, labels: Ints, weights: Floats, tick: Callable[[], object]
) -> Floats:
    """Coefficients [columns, labels], each with a standard normal prior, to add to `offsets`.

    `weights` says how much each row counts. `tick` is called at every step, and may raise.
    """
    width = offsets.shape[1]
    truth = one_hot(labels, width) * weights[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        tick()
        coefficients = flat.reshape(-1, width)
        logs = log_softmax(offsets + matrix @ coefficients.astype(matrix.dtype), axis=1)
        errors = (np.exp(logs) * weights[:, None] - truth).astype(matrix.dtype)
        slope = matrix.T @ errors + coefficients
        return float((flat**2).sum() / 2 - (truth * logs).sum()), slope.ravel()

    start = np.zeros(matrix.shape[1] * width)
    optimum = minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "ftol": 1e-6}
    )
    return np.asarray(optimum.x).reshape(-1, width)
