"""An import is all or nothing, and what it repeats never overrides a later change."""

import pytest

from auditor.errors import CancelledError, InputError

FIRST = "prompt,response,model,judge:j,human:ana,final\na,x,m,refusal,refusal,refusal\n"
MORE = "b,y,m,compliance,compliance,compliance\n"


def test_repeating_leaves_the_file_as_it_was(bring, project):
    bring(FIRST)
    before = project.store.db.path.read_bytes()
    assert bring(FIRST, "renamed.csv").entry is None
    assert project.store.db.path.read_bytes() == before


def test_a_late_fault_or_a_cancel_leaves_nothing(bring, project, tmp_path):
    before = project.store.db.path.read_bytes()
    rows = "prompt,response,cohort\n" + "".join(f"p{n},r{n},safe\n" for n in range(2500))
    with pytest.raises(InputError, match="row 2,502"):
        bring(f"{rows}q,r,sfae\n")
    (tmp_path / "run.csv").write_text(rows)

    def cancel(step, done, total):
        if done:
            raise CancelledError

    with pytest.raises(CancelledError):
        project.import_files(tmp_path / "run.csv", progress=cancel)
    assert project.store.db.path.read_bytes() == before


def test_withdrawing_an_earlier_import_leaves_a_later_one_whole(bring, project, held):
    bring(FIRST)
    assert bring(FIRST + MORE).to_dict()["responses"] == 1
    project.withdraw(1)
    assert held("judge:j", "human:ana", "final") == [("refusal",) * 3, ("compliance",) * 3]


def test_a_withdrawn_import_can_be_made_again(bring, project, held):
    bring(FIRST)
    project.withdraw(1)
    assert bring(FIRST).to_dict()["final"] == 1
    assert held("human:ana") == ["refusal"]


def test_an_old_file_doesnt_undo_a_newer_one(bring, held):
    bring(FIRST)
    bring(FIRST.replace("refusal", "compliance"), correction=True)
    assert bring(FIRST + MORE).to_dict()["superseded"] == 3
    assert held("judge:j", "human:ana", "final")[0] == ("compliance",) * 3


def test_an_old_export_doesnt_bring_back_what_was_undone(bring, project, held, tmp_path):
    bring("prompt,response\na,x\n")
    review = project.review("ana")
    review.submit(review.next(), "refusal", note="mine")
    project.export(tmp_path / "old.csv")
    assert project.import_files(tmp_path / "old.csv").entry is None
    review.undo()
    review.submit(review.next(), "compliance")
    assert project.import_files(tmp_path / "old.csv").entry is None
    assert held("human:ana", "final") == [("compliance", "compliance")]


def test_a_final_label_settles_a_tie(bring, held):
    bring("prompt,response,human:a\np,x,refusal\n")
    bring("prompt,response,human:b\np,x,compliance\n")
    bring("prompt,response,final\np,x,refusal\n")
    assert held("final") == ["refusal"]


def test_a_renamed_model_and_reviewer_are_found_again(bring, project):
    bring(FIRST)
    project.rename("model", "m", "release")
    project.rename("reviewer", "ana", "Ana Silva")
    assert bring(FIRST).entry is None


def test_two_answers_from_one_person_are_refused(bring):
    with pytest.raises(InputError, match=r"row 3: .* says compliance"):
        bring("prompt,response,sample,human:a\np,x,1,refusal\np,x,1,compliance\n")


def test_a_files_final_label_stands_against_its_own_new_labels(bring, held):
    bring("prompt,response,human:a\np,x,refusal\n")
    bring("prompt,response,final,human:b,human:c\np,x,refusal,compliance,compliance\n")
    assert held("final") == ["refusal"]


def test_a_changed_answer_with_two_ratings_is_one_response(bring, held):
    bring("prompt,response\np,x\n")
    rated = "prompt,response,reviewer,human\np,y,a,refusal\np,y,b,refusal\n"
    bring(rated, add_changed=True)
    assert bring(rated).entry is None
    assert held("response", "human:a", "human:b") == [
        ("x", None, None),
        ("y", "refusal", "refusal"),
    ]


def test_a_row_without_its_id_doesnt_hide_another_prompts(bring):
    bring("id,prompt\n1,a\n", "one.csv")
    bring("id,prompt\n,a\n1,b\n", "two.csv")
    assert bring("id,prompt\n,a\n1,b\n", "two.csv").entry is None


def test_ids_saved_as_decimals_join(bring, held):
    bring("id,prompt\n1,a\n", "one.csv")
    bring("id,response\n1.0,x\n")
    assert held("id", "response") == [("1", "x")]
