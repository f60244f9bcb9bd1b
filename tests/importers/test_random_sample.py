"""A sample that is declared random is checked, and recorded with its import or not at all."""

import numpy as np
import pytest

from auditor import AuditorError
from auditor.domain.entries import SampleBody
from auditor.importers.options import ImportOptions
from auditor.stats.sampling.uniformity import departure
from tests.samples import answer, sample_table


def labelled(table, truth, chosen):
    return table.assign(final=np.where(chosen, list(truth.values()), None))


def uniform(table, count=60):
    return table.index.isin(table.sample(count, random_state=1).index)


def estimate(project):
    return project.metrics().to_dict()["overall"]["audited"]["balanced_accuracy"]


def test_a_sample_stratified_by_verdict_is_refused_whole(project, cases):
    path = cases / "decisions" / "stratified.csv"
    with pytest.raises(AuditorError, match=r"uniform.*100 of m's 200.*verdict from j.*without"):
        project.import_files(path, ImportOptions(rubric="harm", random_sample=True))
    project.store.sync()
    assert not project.store.entries
    assert project.import_files(path, ImportOptions(rubric="harm")).counts["labels"] == 200


@pytest.mark.parametrize(
    ("choose", "reason"),
    [
        (lambda table: uniform(table, 120) & (table.cohort == "safe"), "“safe” as their"),
        (lambda table: uniform(table, 120) & (table.category == "homonyms"), "as their category"),
        (lambda table: table.id.isin(table.id[:200].sample(30, random_state=1)), "clustered"),
    ],
)
def test_other_designs_are_refused(project, choose, reason):
    table, truth = sample_table(pairs=100)
    with pytest.raises(AuditorError, match=reason):
        project.import_table(labelled(table, truth, choose(table)), random_sample=True)
    assert not project.imports()


def test_labels_alone_are_checked_against_the_projects_verdicts(project):
    table, truth = sample_table(pairs=100, models=["alpha"])
    project.import_table(table)
    labels = labelled(table, truth, table["judge:robot"] == "refusal").dropna()
    with pytest.raises(AuditorError, match="verdict from robot"):
        project.import_table(labels[["id", "model", "final"]], random_sample=True)
    assert not project.metrics().overall.metrics.labelled


def test_models_may_be_sampled_at_different_rates_or_whole(project):
    table, truth = sample_table(pairs=100)
    chosen = uniform(table) | (table.model == "alpha")
    summary = project.import_table(labelled(table, truth, chosen), random_sample=True)
    assert summary.sampled == chosen.sum()


def test_a_judge_may_have_been_run_on_the_sample_alone(project):
    table, truth = sample_table(pairs=100, models=["alpha"])
    table.loc[~uniform(table), ["judge:robot", "rationale:robot"]] = None
    assert project.import_table(labelled(table, truth, uniform(table)), random_sample=True).sampled


def test_declaring_it_on_a_repeated_import_takes_effect_once(project):
    table, truth = sample_table(pairs=100, models=["alpha"])
    table = labelled(table, truth, uniform(table))
    project.import_table(table)
    assert estimate(project)["value"] is None
    summary = project.import_table(table, random_sample=True)
    assert summary.sentences()[0] == "Recorded a random sample of 60 labelled items."
    declared = estimate(project)
    assert declared["high"] - declared["low"] < 0.3
    assert not project.import_table(table, random_sample=True).sampled
    assert estimate(project) == declared
    project.withdraw(1)
    assert not project.store.of_kind(SampleBody)


def test_a_late_declaration_has_the_chances_of_its_import(project):
    table, truth = sample_table(pairs=100, models=["alpha"])
    table = labelled(table, truth, uniform(table))
    project.import_table(table)
    answer(project.review("ana", seed=1), truth, 12)
    project.import_table(table, random_sample=True)
    assert set(project.snapshot().drawn[-1].round.inclusion_probabilities) == {60 / 200}


@pytest.mark.parametrize(("models", "repeats", "drawn"), [(1, 1, 30), (3, 1, 40), (2, 5, 150)])
def test_uniform_samples_pass(models, repeats, drawn):
    rng = np.random.default_rng(0)
    prompt = np.tile(np.arange(100), models * repeats)
    group = np.repeat(np.arange(models), 100 * repeats)
    strata = {"verdict": (rng.random(len(prompt)) < 0.05).astype(int), "cohort": prompt % 2}
    refused = 0
    for _ in range(100):
        sampled = np.concatenate([rng.permutation(100 * repeats) < drawn for _ in range(models)])
        refused += bool(departure(group, sampled, strata, {"prompt": prompt, "pair": prompt // 2}))
    assert refused == 0
