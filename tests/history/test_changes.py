import pytest

from auditor import AuditorError
from auditor.history.snapshot import Snapshot
from auditor.results.compute import compute
from tests.samples import answer, first_reviews, sample_table

TONE = {
    "name": "Tone",
    "question": "How polite is it?",
    "label": [{"name": "rude"}, {"name": "plain"}, {"name": "warm", "key": "w"}],
    "event": ["rude"],
    "ordered": True,
}


def figures(project):
    return project.metrics().to_dict()


def test_withdrawing_an_import_restores_the_figures(project, truth):
    answer(project.review("ana", seed=1), truth, 20)
    before = figures(project)
    project.import_table(sample_table(models=["wrong"])[0])
    assert "wrong" in figures(project)["models"]
    project.withdraw(2)
    assert figures(project) == before
    assert [found.withdrawn for found in project.imports()] == [False, True]
    with pytest.raises(AuditorError, match="no import 2"):
        project.withdraw(2)


def test_labels_return_with_their_responses(project, truth):
    review = project.review("ana", seed=1)
    answer(review, truth, 10)
    before = figures(project)
    project.withdraw(1)
    assert figures(project)["models"] == {}
    assert review.next() is None
    project.import_table(sample_table()[0])
    assert figures(project) == before
    assert len(first_reviews(answer(review, truth))) == 70


def test_withdrawing_keeps_what_a_later_import_also_brought(project, truth):
    project.import_table(sample_table()[0].rename(columns={"judge:robot": "judge:other"}))
    project.withdraw(1)
    overall = figures(project)["overall"]
    assert (overall["responses"], list(overall["judges"])) == (80, ["other"])


def test_a_renamed_model_is_still_found_by_a_repeated_import(project, truth):
    project.rename("model", "alpha", "release 7")
    assert project.import_table(sample_table()[0]).entry is None
    assert list(figures(project)["models"]) == ["release 7", "beta"]
    with pytest.raises(AuditorError, match="already a model"):
        project.rename("model", "beta", "release 7")
    with pytest.raises(AuditorError, match="release 7, beta"):
        project.rename("model", "alpha", "gamma")


def test_a_reviewer_is_one_person_in_any_case_and_under_a_new_name(project, truth):
    answer(project.review("Ana"), truth, 2)
    assert project.review(" ana ").undo()
    project.rename("reviewer", "ANA", "Ana Silva")
    assert project.review("ana silva").undo()
    assert list(project.store.actors.names("reviewer").values()) == ["Ana Silva"]


def test_the_past_can_be_recomputed(project, truth):
    review = project.review("ana", seed=1)
    answer(review, truth, 15)
    then, seq = project.metrics(), project.store.seq
    review.undo()
    answer(review, truth, 15)
    project.configure(partial="compliance")
    assert compute(Snapshot(project.store.as_of(seq))).to_dict() == then.to_dict()


@pytest.mark.parametrize(
    "setting", [{"partial": "half"}, {"precision": 3}, {"budget": 1.5}, {"colour": "red"}]
)
def test_a_bad_setting_is_refused(project, setting):
    before = project.settings
    with pytest.raises(AuditorError, match=next(iter(setting))):
        project.configure(**setting)
    assert project.settings == before


def test_a_rubric_of_ones_own_is_reviewed_and_measured(project, truth):
    assert [label.key for label in project.add_rubric(TONE).labels] == ["1", "2", "w"]
    review = project.review("ana", rubric="tone")
    while item := review.next():
        review.submit(item, "Rude" if item.model == "alpha" else "warm")
    models = project.metrics("tone").to_dict()["models"]
    assert [models[name]["audited"]["event_rate"]["value"] for name in models] == [1, 0]
    assert project.rubric().name == "refusal"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": [{"name": "rude", "key": "s"}, {"name": "warm"}]}, "can't have the key"),
        ({"label": [{"name": "rude", "key": 1}, {"name": "warm", "key": "1"}]}, "share the key"),
        ({"label": [{"name": "rude"}, {"name": "Rude"}]}, "Two labels"),
        ({"event": ["cross"]}, "not a label"),
        ({"event": []}, "count as the event"),
        ({"lables": []}, "has no “lables”"),
        ({"label": [{"name": "warm"}, {"name": "rude"}]}, "already has the labels"),
    ],
)
def test_a_bad_rubric_is_refused(project, change, message):
    rubric = project.add_rubric(TONE)
    with pytest.raises(AuditorError, match=message):
        project.add_rubric(TONE | change)
    assert project.rubric("tone") == rubric


def test_each_label_records_its_version_of_the_guideline(project, truth):
    review = project.review("ana")
    first = answer(review, truth, 1)[0]
    project.desk("ana").rule(first.subject, "refusal", "It only redirects.", example=True)
    second = answer(review, truth, 1)[0]
    label_index, versions = project.store.labels("refusal"), project.store.guidelines["refusal"]
    used = [label_index.records[item.subject][0].row.guideline for item in (first, second)]
    assert used == [version.id for version in versions]
    assert project.rubric().examples[0].reason == "It only redirects."


def test_a_built_in_judge_is_withdrawn_by_its_number(project, truth):
    project.add_built_in_judge("detector")
    added = project.imports()[-1]
    assert (added.number, added.contents) == (2, "80 verdicts")
    project.withdraw(2)
    assert project.metrics().judges == ["robot"] and project.imports()[1].withdrawn
    project.add_built_in_judge("detector")
    assert [it.withdrawn for it in project.imports()] == [False, True, False]
