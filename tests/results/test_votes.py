from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from auditor.stats.estimation.agreement import agreement
from auditor.team.disputes import disputes
from tests.samples import crowd_table


@pytest.fixture
def crowd(project):
    """The table, and each item's votes for “harmful” out of 21."""
    table = crowd_table(21, 80)
    project.import_table(table, "harm")
    return table, (table.filter(like="human:") == "harmful").sum(axis=1)


def test_only_close_votes_are_disputes(project, crowd):
    table, votes = crowd
    listed = disputes(project.snapshot("harm"))
    assert {it.prompt for it in listed} == set(table.prompt[votes.between(9, 12)])
    assert 0 < len(listed) < votes.between(1, 20).sum() / 3


def test_a_judges_errors_are_given_by_how_far_people_agreed(project, crowd):
    table, votes = crowd
    found = project.metrics("harm").to_dict()["overall"]["votes"]
    assert found["shares"]["harmful"] == pytest.approx(votes.mean() / 21)
    wrong, most = (table["judge:robot"] == "harmful") != (votes > 10), np.maximum(votes, 21 - votes)
    bands = {"unanimous": (21, 21), "strong": (17, 20), "weak": (13, 16), "close": (11, 12)}
    for name, ends in bands.items():
        among, judged = most.between(*ends), found["by_agreement"][name]["judges"]["robot"]
        assert (judged["wrong"], judged["of"]) == (wrong[among].sum(), among.sum())
        assert judged["error_rate"]["value"] == pytest.approx(wrong[among].mean())


def test_many_pairs_are_summed_up():
    rng = np.random.default_rng(0)
    ratings = np.where(rng.random((60, 12)) < 0.7, rng.integers(0, 3, (60, 1)), 0)
    ratings[:, 4] = rng.integers(0, 3, 60)
    ratings[rng.random(ratings.shape) < 0.2] = -1
    weights, kappas = rng.uniform(1, 3, 60), []
    for one, other in combinations(ratings.T, 2):
        both = (one >= 0) & (other >= 0)
        kappas.append(cohen_kappa_score(one[both], other[both], sample_weight=weights[both]))
    found = agreement(ratings, 3, weights=weights)
    assert (found.pairs, found.pair_summary.pairs) == ({}, 66)
    expected = np.quantile(kappas, [0, 0.25, 0.5, 0.75, 1])
    assert list(found.pair_summary.cohen_kappa.values()) == pytest.approx(expected)
    assert next(iter(found.pair_summary.furthest)) == 4
