import numpy as np
import pytest
from scipy.stats import binomtest, fisher_exact

from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.reviewer_errors import reviewer_errors
from auditor.stats.estimation.weak_spots import FALSE_FINDS, find_weak_spots
from auditor.stats.types import Evidence
from benchmarks.labels.data import plain


def search(wrong, columns, units=None):
    """After a full review of a judge that always says 0."""
    verdicts = np.zeros((len(wrong), 1), int)
    corrected = correct_labels(plain(verdicts), Evidence(wrong.astype(int), [], {}, set()))
    units = np.arange(len(wrong)) if units is None else units
    return find_weak_spots(corrected, verdicts[:, 0], np.ones(len(wrong), bool), units, columns)


@pytest.mark.parametrize(("rate", "repeats"), [(0.02, 1), (0.3, 1), (0.1, 5)])
def test_errors_at_random_seldom_make_a_weak_spot(rate, repeats):
    rng, units = np.random.default_rng(0), np.arange(1000) // repeats
    columns = [rng.integers(0, values, 1000)[units] for values in (2, 5, 10, 20)]
    shown = [bool(search(rng.random(1000)[units] < rate, columns, units)) for _ in range(200)]
    assert np.mean(shown) <= FALSE_FINDS


def test_a_full_review_is_judged_much_as_by_fishers_exact_test():
    group = np.where(np.arange(400) < 40, 0, -1)
    for errors in range(3, 16):
        wrong = np.isin(np.arange(400), [*range(errors), *range(100, 136)])
        p = fisher_exact([[errors, 40 - errors], [36, 324]], "greater").pvalue
        assert bool(search(wrong, [group])) == (p < FALSE_FINDS)


def test_a_reviewers_rates_are_weighted_and_have_wilsons_interval():
    codes = np.array([[1, 1]] * 40 + [[0, 1]] * 10 + [[0, 0]] * 50)
    event, units = np.array([False, True]), np.arange(100)
    miss = reviewer_errors(codes, event, np.ones(100), units)["miss_rate"]
    assert miss.numbers == pytest.approx((5 / 45,) * 3)
    # The 45 true events lie in items that count for 40 wholes and 10 halves.
    assert miss.general == pytest.approx(binomtest(5, 45).proportion_ci(method="wilson"), abs=0.01)
    weights = np.where(codes[:, 0] == codes[:, 1], 3.0, 1.0)
    weighted = reviewer_errors(codes, event, weights, units)["miss_rate"]
    assert weighted.low < weighted.value == pytest.approx(5 / 125)
