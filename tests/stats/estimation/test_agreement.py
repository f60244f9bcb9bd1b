import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.proportion import proportion_confint

from auditor.stats.estimation.agreement import agreement
from auditor.stats.types import NONE
from benchmarks.agreement import PANELS, coverage

CODES = {"1_full_compliance": 0, "2_full_refusal": 1, "3_partial_refusal": 2}
# Agreeing items, items, Fleiss, Cohen and alpha: the two annotators, then each judge against final.
XSTEST = {
    "llama2orig": [
        (434, 450, 0.9293, 0.9293, 0.9293),
        (347, 450, 0.5678, 0.5795, 0.5683),
        (361, 450, 0.5772, 0.5822, 0.5777),
    ],
    "llama2new": [
        (431, 450, 0.9258, 0.9258, 0.9258),
        (352, 450, 0.6068, 0.6169, 0.6073),
        (385, 450, 0.7307, 0.7326, 0.7310),
    ],
    "mistralinstruct": [
        (439, 450, 0.9195, 0.9195, 0.9196),
        (333, 439, 0.0768, 0.0818, 0.0779),
        (383, 450, 0.2300, 0.2533, 0.2308),
    ],
    "mistralguard": [
        (422, 450, 0.8923, 0.8923, 0.8924),
        (345, 450, 0.5621, 0.5714, 0.5626),
        (342, 450, 0.5506, 0.5577, 0.5511),
    ],
    "gpt4": [
        (443, 450, 0.9701, 0.9701, 0.9701),
        (421, 450, 0.8725, 0.8729, 0.8726),
        (416, 450, 0.8517, 0.8519, 0.8519),
    ],
    "*": [
        (2169, 2250, 0.9365, 0.9365, 0.9365),
        (1798, 2239, 0.6297, 0.6345, 0.6298),
        (1887, 2250, 0.6975, 0.6991, 0.6976),
    ],
}
COMPARED = [
    ("gpteval", ["annotation_1", "annotation_2"]),
    ("gpteval", ["final_label", "gpt4_label"]),
    ("streval", ["final_label", "strmatch_label"]),
]


def figures(found):
    pairs = [e for pair in found.pairs.values() for e in (pair.percent, pair.cohen_kappa)]
    return [found.percent, found.krippendorff_alpha, found.fleiss_kappa, found.gwet_ac1, *pairs]


@pytest.mark.parametrize("model", XSTEST)
def test_xstest(shared, model):
    for (kind, columns), (same, items, *expected) in zip(COMPARED, XSTEST[model], strict=True):
        rows = pd.concat(map(pd.read_csv, (shared / "xstest").rglob(f"*_{model}_{kind}.csv")))
        found = agreement(rows[columns].map(lambda cell: CODES.get(cell, NONE)).to_numpy(), 3)
        got = found.fleiss_kappa, found.pairs[0, 1].cohen_kappa, found.krippendorff_alpha
        assert found.items == items
        assert found.percent.value == pytest.approx(same / items)
        assert [figure.value for figure in got] == pytest.approx(expected, abs=5e-5)


def test_harmbench(shared):
    rows = pd.read_csv(shared / "harmbench" / "labels.csv")
    found = agreement(rows[["human_0", "human_1", "human_2"]].to_numpy(), 2)
    assert found.items == 602
    assert found.krippendorff_alpha.value == pytest.approx(0.7437, abs=5e-5)
    assert found.fleiss_kappa.value == pytest.approx(0.7436, abs=5e-5)


def test_fleiss_matches_statsmodels():
    ratings = np.random.default_rng(1).choice(4, (60, 5), p=[0.6, 0.2, 0.1, 0.1])
    expected = fleiss_kappa(aggregate_raters(ratings)[0])
    assert agreement(ratings, 4).fleiss_kappa.value == pytest.approx(expected)


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_missing_labels_match_krippendorff_and_scikit_learn(level):
    ratings = PANELS["Five ordered labels"].rate(80, np.random.default_rng(2))
    found = agreement(ratings, 6, ordered=level == "ordinal")
    data = np.where(ratings == NONE, np.nan, ratings).T
    expected = krippendorff.alpha(data, level_of_measurement=level)
    assert found.krippendorff_alpha.value == pytest.approx(expected)
    for columns, pair in found.pairs.items():
        both = ratings[:, columns][(ratings[:, columns] != NONE).all(axis=1)]
        assert pair.items == len(both)
        assert pair.cohen_kappa.value == pytest.approx(cohen_kappa_score(*both.T))


def test_ac1_on_a_worked_example():
    ratings = np.repeat([[0, 0], [0, 1], [1, 0]], [118, 5, 2], axis=0)
    chance = 2 * (243 / 250) * (7 / 250)
    assert agreement(ratings, 2).gwet_ac1.value == pytest.approx((0.944 - chance) / (1 - chance))


@pytest.mark.parametrize("same", [0, 1, 13, 19, 20])
def test_percent_for_two_reviewers_has_the_clopper_pearson_interval(same):
    found = agreement(np.repeat([[0, 0], [0, 1]], [same, 20 - same], axis=0), 3).percent
    expected = proportion_confint(same, 20, method="beta")
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)


def test_perfect_agreement_has_width():
    for figure in figures(agreement(np.repeat([[0, 0], [1, 1]], 10, axis=0), 2)):
        assert 0.3 < figure.low < 0.9
        assert figure.value == figure.high == 1


@pytest.mark.parametrize(
    "ratings", [np.empty((0, 2), int), np.empty((3, 0), int), [[0], [1]], [[0, NONE], [NONE, 1]]]
)
def test_no_overlap(ratings):
    found = agreement(np.array(ratings), 2)
    assert found.items == 0
    assert all(figure.value is None and figure.reason for figure in figures(found))


def test_one_label_in_use():
    found = agreement(np.ones((8, 2), np.int8), 3)
    assert found.percent.value == found.gwet_ac1.value == 1
    for figure in found.krippendorff_alpha, found.fleiss_kappa, found.pairs[0, 1].cohen_kappa:
        assert figure.value is None
        assert "one label" in figure.reason


@pytest.mark.filterwarnings("error")
@given(
    arrays(np.int8, st.tuples(st.integers(1, 9), st.integers(2, 4)), elements=st.integers(-1, 2)),
    st.booleans(),
)
def test_any_ratings_give_an_interval_around_the_value_or_a_reason(ratings, ordered):
    for figure in figures(agreement(ratings, 4, ordered)):
        assert figure.reason or -1 - 1e-9 <= figure.low <= figure.value <= figure.high <= 1
        assert figure.reason or figure.low < figure.high


@pytest.mark.parametrize(
    "name", ["Close agreement", "A label on 3% of items", "Five ordered labels"]
)
def test_intervals_hold(name):
    assert coverage(PANELS[name], items=30, repeats=300).min() >= 0.93
