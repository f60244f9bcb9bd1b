"""Ridge regressions in their dual form, with leave-one-out fits. Importing this loads scipy."""

import numpy as np
from scipy.linalg import lapack

from auditor.stats.arrays import expit
from auditor.stats.types import Floats

CALIBRATION = 1.0
"""The ridge that holds calibration weights near one."""
_STEPS = 12


def least_squares(gram: Floats, noise: float, targets: Floats) -> tuple[Floats, Floats]:
    """Dual weights for each column of targets, and each row's fit had it been left out.

    It works in the room that `gram` takes, and overwrites it.
    """
    factor, dual = _solve(gram, noise, targets)
    return dual, targets - dual / _inverse_diagonal(factor)[:, None]


def logistic(gram: Floats, offset: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """Dual weights, and each row's shift from its offset had it been left out (after Laplace)."""
    shift = np.zeros(len(truth))
    for _ in range(_STEPS):
        probability = expit(offset + shift)
        noise = 1 / np.maximum(probability * (1 - probability), 1e-3)
        target = shift + (truth - probability) * noise
        factor, dual = _solve(gram.copy(), noise, target)
        step = target - noise * dual - shift
        # A full Newton step overshoots where the offset is confidently wrong.
        longest = np.abs(step).max()
        shift += step * min(1, 3 / max(longest, 3))
        if longest < 0.4:
            break
    return dual, target - dual / _inverse_diagonal(factor)


def calibrate(columns: Floats, truth: Floats) -> Floats:
    """Logistic regression on a few columns, with a ridge towards weights of one."""
    weights, ridge = np.ones(columns.shape[1]), CALIBRATION * np.eye(columns.shape[1])
    for _ in range(_STEPS):
        probability = expit(columns @ weights)
        slope = columns.T @ (truth - probability) - ridge @ (weights - 1)
        step = np.linalg.solve(
            (columns.T * (probability * (1 - probability))) @ columns + ridge, slope
        )
        weights += step.clip(-0.5, 0.5)
        if np.abs(step).max() < 0.01:
            break
    return weights


def _solve(system: Floats, noise: Floats | float, targets: Floats) -> tuple[Floats, Floats]:
    system.flat[:: len(system) + 1] += noise
    factor = lapack.spotrf(system.T, lower=True, overwrite_a=True)[0]
    return factor, lapack.spotrs(factor, targets, lower=True)[0]


def _inverse_diagonal(factor: Floats) -> Floats:
    inverse = lapack.strtri(factor, lower=True, overwrite_c=True)[0]
    diagonal: Floats = np.einsum("ij,ij->j", inverse, inverse)
    return diagonal
