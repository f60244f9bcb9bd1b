"""One item and a whole table are masked alike."""

import pytest

from auditor.review.masks import Masks
from tests.samples import answer, sample_table


def both_ways(project, name, snapshot):
    masks = Masks(project.store, "refusal", project.desk(name).person)
    table = list(zip(*(mask.tolist() for mask in masks.over(snapshot)), strict=True))
    assert [masks.of(subject) for subject in snapshot.ids.tolist()] == table
    return dict(zip(snapshot.ids.tolist(), table, strict=True))


@pytest.mark.parametrize("name", ["ana", "ben", "cy"])
def test_an_item_is_masked_as_its_row_is(project, truth, name):
    project.configure(blind_share=0.5, second_share=0.5)
    project.import_table(sample_table(models=["alpha"])[0].assign(model="copy"))
    truth |= {("copy", id_): label for (model, id_), label in truth.items() if model == "alpha"}
    lead = project.desk("ana")
    items = answer(project.review("ben", seed=1), truth, 15)
    lead.rule(items[0].subject, "refusal")
    masked = both_ways(project, name, project.snapshot())
    assert {verdicts for verdicts, _ in masked.values()} == {True, False}
    assert masked[items[0].subject] == (False, name == "cy")


def test_a_label_given_after_the_snapshot_is_masked_too(project, truth):
    project.configure(second_share=1)
    project.desk("ana")
    snapshot = project.snapshot()
    subject = int(snapshot.ids[0])
    project.desk("ben").label(subject, "refusal")
    assert both_ways(project, "ana", snapshot)[subject] == (True, True)


def test_a_runs_new_copy_of_a_blind_response_is_masked(project, serve):
    table = sample_table(models=["alpha"])[0].assign(response="No.")
    project.import_table(table)
    project.configure(blind_share=0.5)
    project.desk("ana")
    person = project.desk("ben").person
    project.runs.run_model(serve(lambda call: "No.").endpoint())
    with project.store.db.read() as connection:
        ids = connection.exec_driver_sql("SELECT id FROM responses ORDER BY n").scalars().all()
    masks = Masks(project.store, "refusal", person)
    one_by_one = {id_: masks.of(id_) for id_ in reversed(ids)}
    assert one_by_one == both_ways(project, "ben", project.snapshot())
