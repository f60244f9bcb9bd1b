import pytest

from auditor import Project
from auditor.errors import StoreError
from tests.samples import sample_table


def test_answering_again_after_a_lost_answer_stores_one_label(project, truth, monkeypatch):
    review, store = project.review("ana"), project.store
    item = review.next()

    def drop(_):
        raise StoreError("The connection dropped just after the commit.")

    with monkeypatch.context() as patched, pytest.raises(StoreError):
        patched.setattr(store, "_apply", drop)
        review.submit(item, "refusal")
    review.submit(item, "refusal")
    assert len(store.labels("refusal").made_by[review.reviewer]) == 1


def test_an_import_repeated_in_a_copy_does_not_undo_a_ruling(project, tmp_path):
    table = sample_table(pairs=2)[0].assign(final="refusal")
    project.copy_to(tmp_path / "copy.audit")
    project.import_table(table)
    subject = int(project.snapshot().ids[0])
    project.desk("ana").rule(subject, "compliance")
    with Project.open(tmp_path / "copy.audit") as copy:
        for name in "abcdef":  # So that its import comes later than the ruling.
            copy.review(name)
        copy.import_table(table)
    project.merge(tmp_path / "copy.audit")
    assert project.store.labels("refusal").finals[subject] == "compliance"


def test_a_random_sample_declared_in_two_copies_counts_once(project, tmp_path):
    table, truth = sample_table()
    table["final"] = [label if n % 3 == 0 else None for n, label in enumerate(truth.values())]
    project.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy:
        copy.import_table(table, random_sample=True)
    project.import_table(table, random_sample=True)
    before = project.metrics().to_dict()
    project.merge(tmp_path / "copy.audit")
    assert project.metrics().to_dict() == before


def test_a_packet_of_prompts_opens_on_its_own_rubric(project, send):
    project.import_table(sample_table(pairs=2)[0].drop(columns=["cohort", "pair"]))
    with Project.open(send("ben", 2, "cohort")) as packet:
        assert packet.rubric().name == "cohort" and packet.review("ben").next()
