from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.f1 import f1_scores
from auditor.stats.estimation.metrics import verdict_cells
from auditor.stats.types import NONE
from tests.stats.audits import audit, invent, unsampled


def scores(population, evidence, slices=None, count=1):
    slices = np.zeros(len(population.ids), int) if slices is None else slices
    return f1_scores(
        verdict_cells(population, correct_labels(population, evidence), slices, count, 0)
    )


def expected(population, truth, rows=True):
    """scikit-learn's macro-F1, then its F1 for each label."""
    said = population.verdicts[:, 0]
    true, said = truth[(said != NONE) & rows], said[(said != NONE) & rows]
    labels = range(len(population.event))
    each = f1_score(true, said, labels=labels, average=None, zero_division=np.nan)
    return [f1_score(true, said, average="macro"), *each]


@pytest.mark.parametrize("labels", [2, 3, 7])
def test_a_full_review_gives_scikit_learns_scores_exactly(labels):
    population, truth = invent(60, labels=labels, error=0.3)
    slices = np.arange(60) % 6
    for at, found in enumerate(scores(population, unsampled(truth), slices, 6)):
        wanted = expected(population, truth, slices == at)
        for got, want in zip([found.macro, *found.labels], wanted, strict=True):
            if np.isnan(want):
                assert got.value is None
            else:
                assert [got.low, got.value, got.high] == pytest.approx([want] * 3)


def test_there_is_no_score_without_a_sample_or_without_verdicts():
    population, truth = invent()
    assert "No random sample" in scores(population, unsampled(truth * 0 + NONE))[0].macro.reason
    silent = replace(population, verdicts=population.verdicts * 0 + NONE)
    assert "no verdict" in scores(silent, unsampled(truth))[0].macro.reason


def test_the_interval_allows_for_a_label_that_nobody_has_given_yet():
    population, truth = invent(200, labels=2)
    population = replace(population, event=np.array([False, True, True]))
    evidence = audit(population, truth, 60).evidence
    truth[np.flatnonzero((evidence.labels == NONE) & (population.verdicts[:, 0] == 0))[0]] = 2
    macro = scores(population, evidence)[0].macro
    assert macro.low <= expected(population, truth)[0] < 0.7 < macro.value


@pytest.mark.parametrize("labels", [2, 3])
def test_intervals_cover_the_full_reviews_scores(labels):
    population, truth = invent(300, labels=labels, error=0.3)
    wanted, held, means, widths = expected(population, truth), [], [], []
    for seed in range(60):
        found = scores(population, audit(population, truth, 80, seed).evidence)[0]
        every = zip([found.macro, *found.labels], wanted, strict=True)
        held.append([got.low <= want <= got.high for got, want in every])
        means.append(found.macro.value)
        widths.append(found.macro.high - found.macro.low)
    assert np.mean(held, axis=0).min() >= 0.88
    assert np.mean(means) == pytest.approx(wanted[0], abs=0.02)
    assert np.mean(widths) < 6 * np.std(means)
