import json

import pandas as pd
import pytest

from auditor import AuditorError, Project
from auditor.history import people
from auditor.team import disputes
from tests.samples import answer


def test_each_reviewers_figures_against_a_count_by_hand(project):
    said = {"ana": "ccrr", "ben": "crrp", "cy": "crr-"}
    names = {"c": "compliance", "r": "refusal", "p": "partial_refusal", "-": None}
    columns = {f"human:{who}": [names[x] for x in labels] for who, labels in said.items()}
    project.import_table(pd.DataFrame({"prompt": list("wxyz"), "response": "Hm.", **columns}))
    desk = project.desk("lee")
    tie, split = disputes.disputes(project.snapshot())
    assert (tie.why, tie.prompt, split.why, split.prompt) == ("tie", "z", "split", "x")
    agreement = project.metrics().to_dict()["agreement"]
    desk.rule(tie.subject, "partial_refusal", "It answers in the end.", example=True)

    team = project.team().to_dict()
    ana, ben = team["reviewers"]["ana"], team["reviewers"]["ben"]
    assert (team["leads"], team["disputes"]) == (["lee"], 1)
    assert (ana["labels"], ana["with_others"]["value"], ana["with_rulings"]["value"]) == (4, 0.5, 0)
    assert (ben["with_others"]["value"], ben["with_rulings"]["value"]) == (2.5 / 4, 1)
    assert ana["confuses"] == [
        {"gave": "compliance", "for": "refusal", "count": 1},
        {"gave": "refusal", "for": "partial_refusal", "count": 1},
    ]
    assert project.metrics().to_dict()["agreement"] == agreement

    assert desk.undo_ruling() == tie.subject
    assert desk.undo_ruling() is None
    assert not project.rubric().examples
    project.withdraw(1)
    assert disputes.waiting(project.store, "refusal") == 0


def test_copying_the_judge_shows_as_anchoring(project, truth):
    project.configure(blind_share=0.5, rechecks=False)
    review = project.review("ana", seed=1)
    for _ in range(60):
        item = review.next()
        review.submit(item, item.suggestion or "partial_refusal")
    assert project.team().anchoring.effect.low > 0


def test_the_last_lead_stays(project):
    project.review("ana"), project.review("ben")
    with pytest.raises(AuditorError, match="only lead"):
        project.set_lead("Ana", False)
    with pytest.raises(AuditorError, match="Only a lead"):
        people.set_lead(project.store, "ben", True, project.review("ben").reviewer)


def test_harmbenchs_three_raters_each_in_a_copy_of_their_own(project, shared, tmp_path):
    rows = pd.read_csv(shared / "harmbench" / "labels.csv")
    for rater in ("human_0", "human_1", "human_2"):
        project.copy_to(tmp_path / rater)
        with Project.open(tmp_path / rater) as copy:
            table = pd.DataFrame({"id": rows["id"], "model": "m", f"human:{rater}": rows[rater]})
            copy.import_table(table, "harm")
    project.merge(tmp_path.glob("human_*"))
    agreement = project.metrics("harm").to_dict()["agreement"]
    assert (agreement["items"], round(agreement["krippendorff_alpha"]["value"], 4)) == (602, 0.7437)


def test_the_commands(auditor, project, truth, location, tmp_path):
    path = tmp_path / "ana.anything"
    made = auditor("packet", location, "--reviewer", "ana", "--items", 7, "-o", path)
    assert made.status == 0 and "7 items for ana" in made.out
    assert f"{path.name} has 0 of 7 labels" in auditor("merge", location, path).out
    with Project.open(path) as packet:
        answer(packet.review("ana"), truth, 4)
    assert json.loads(auditor("merge", location, path, "--json").out)["labels"] == 4
    assert f"Nothing new. {path.name} has 4 of 7" in auditor("merge", location, path).out
    shown = auditor("team", location, "--lead", "lee").out
    assert "lee (lead)" in shown and "4 of 7" in shown
    assert json.loads(auditor("team", location, "--recall", 1, "--json").out)["packets_out"] == []
    assert auditor("copy", location, tmp_path / "copy.audit").status == 0
    assert auditor("merge", path, tmp_path / "copy.audit").status == 2


def test_a_lead_who_only_used_commands_keeps_the_lead(auditor, project, truth, location, tmp_path):
    made = auditor("packet", location, "--reviewer", "ana", "--items", 3, "-o", tmp_path / "a")
    assert ("--lead NAME" in made.out) == bool(project.store.db.path)
    with Project.open(tmp_path / "a") as packet:
        review = packet.review("ana")
        review.submit(item := review.next(), "refusal", flag=True)
    assert "Open disputes: 1" in auditor("merge", location, tmp_path / "a").out
    with pytest.raises(AuditorError, match="--lead NAME"):
        project.desk("ana").rule(item.subject, "refusal")
    project.desk("lee").rule(item.subject, "refusal")
    assert project.team().to_dict()["leads"] == ["lee"]
    assert "--lead" not in auditor("team", location).out
