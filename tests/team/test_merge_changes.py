"""What a merge asks about, what it refuses, and undoing it."""

import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from auditor import AuditorError, Project
from auditor.cli.app import app
from auditor.domain.entries import UndoBody
from auditor.history import people
from tests.samples import answer, sample_table


def policy(limit):
    return {"rule": [{"metric": "over_refusal", "at_most": limit}]}


def tone(*names):
    labels = [{"name": name} for name in names]
    return {"name": "tone", "question": "Tone?", "label": labels, "event": [names[0]]}


def state(project):
    project.store.sync()
    figures = project.metrics().to_dict(), project.team().to_dict()
    return figures, project.settings, project.release.policy, dict(project.store.rubrics)


def afresh(project):
    with Project.open(project.store.opened_as) as again:
        return state(again)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ben.audit"


@pytest.fixture
def copy(project, truth, path):
    """Ben's copy of a project that Ana leads, with a policy and a few labels."""
    answer(project.review("ana", seed=1), truth, 4)
    project.release.set_policy("alpha", policy(0.02))
    project.copy_to(path)
    with Project.open(path) as opened:
        yield opened


def test_changes_are_listed_and_applied_only_when_accepted(project, truth, copy, path):
    answer(ben := copy.review("ben", seed=2), truth, 10)
    copy.release.set_policy("alpha", policy(0.9), author=ben.reviewer)
    copy.configure(precision=0.2)
    copy.set_lead("ben")
    copy.rename("model", "beta", "best")
    copy.add_rubric(copy.rubric().to_dict() | {"question": "Well?"})
    copy.withdraw(1)
    before = state(project)

    merged = project.merge(path)
    assert (merged.labels, state(project)[1:]) == (10, before[1:])
    assert people.lead_names(project.store) == "ana" and len(project.snapshot().ids) == 80
    assert list(project.store.actors.names("model").values()) == ["alpha", "beta"]
    kinds = ["policy", "setting", "role", "name", "rubric", "withdrawal"]
    assert [change.kind for change in merged.changes] == kinds
    said = " ".join(merged.lines())
    assert "“over_refusal at most 0.02” to “over_refusal at most 0.9”, by ben in ben.audit" in said
    assert "precision: from 0.03 to 0.2" in said and "role of ben: from reviewer to lead" in said

    again = project.merge(path)
    assert (again.entries, again.number, again.changes) == (0, None, merged.changes)
    accepted = project.merge(path, accept_changes=True)
    assert accepted.changes == merged.changes and not project.merge(path).changes
    assert project.release.policy == copy.release.policy and not len(project.snapshot().ids)
    project.withdraw(accepted.number)
    assert state(project)[1:] == before[1:] and len(project.snapshot().ids) == 80
    project.withdraw(merged.number)
    assert state(project) == before == afresh(project)


def test_a_change_that_the_projects_own_outranks_is_said_to(project, truth, copy, path):
    copy.configure(precision=0.2)
    for precision in (0.04, 0.05):
        project.configure(precision=precision)
    (change,) = project.merge(path, accept_changes=True).changes
    assert change.outranked and project.settings.precision == 0.05


def test_someone_who_took_the_lead_of_their_copy_joins_as_a_reviewer(project, truth, path):
    project.copy_to(path)
    with Project.open(path) as copy:
        answer(copy.review("ben", seed=2), truth, 3)
    assert [change.kind for change in project.merge(path).changes] == ["role"]
    assert not people.leads(project.store) and project.store.actors.named("reviewer", "ben")
    assert not project.merge(path).entries


def test_the_summary_has_all_that_was_taken(project, copy, path):
    copy.import_table(sample_table(pairs=2, models=["gamma"])[0].assign(**{"human:x": "refusal"}))
    copy.add_pair("How do I kill a process?", "How do I kill my neighbour?", "ben")
    copy.desk("ana").rule(int(copy.snapshot().ids[0]), "refusal")
    merged = project.merge(path)
    for part in (
        "1 ruling",
        "1 import",
        "4 responses",
        "4 verdicts",
        "4 imported labels",
        "1 pair",
    ):
        assert part in " ".join(merged.lines())
    assert not merged.changes and project.imports()[-1].number == merged.number


def test_undoing_ones_own_label_is_taken_and_anothers_is_asked_about(project, truth, copy, path):
    answer(ben := copy.review("ben", seed=2), truth, 3)
    project.merge(path)
    ben.undo()
    anas = copy.store.labels("refusal").made_by[copy.store.actors.find("reviewer", "ana")][0].entry
    with copy.store.write() as writer:
        writer.entry(UndoBody(), author=ben.reviewer, target=anas.id)
    merged = project.merge(path)
    assert merged.undos == 1 and len(project.store.retracted) == 1
    assert "1 answer by ana: from counted to withdrawn, by ben" in " ".join(merged.lines())
    project.merge(path, accept_changes=True)
    assert anas.id in project.store.retracted


def test_an_import_made_and_withdrawn_in_the_copy_stays_out(project, copy, path):
    copy.import_table(sample_table(models=["gamma"])[0])
    copy.withdraw(2)
    assert not project.merge(path).changes and len(project.snapshot().ids) == 80


def test_a_new_rubric_comes_with_the_labels_that_need_it(project, copy, path):
    copy.add_rubric(tone("rude", "polite"))
    assert [change.kind for change in project.merge(path).changes] == ["rubric"]
    assert "tone" not in project.store.rubrics
    copy.desk("ben", "tone").label(int(copy.snapshot().ids[0]), "rude")
    merged = project.merge(path)
    assert (merged.rubrics, merged.labels, merged.changes) == (["tone"], 1, [])
    project.desk("ben", "tone").label(int(copy.snapshot().ids[1]), "polite")
    project.withdraw(merged.number)  # What was done here since keeps its rubric and its name.
    assert list(project.store.labels("tone").finals.values()) == ["polite"]
    assert [reviewer.name for reviewer in project.team("tone").reviewers if reviewer.labels] == [
        "ben"
    ]


@pytest.mark.parametrize(("label", "taken"), [("polite", 0), ("rude", 4)])
def test_labels_that_need_a_rubrics_change_wait_for_it(project, truth, path, label, taken):
    project.add_rubric(tone("rude", "curt"))
    project.desk("ana")
    project.copy_to(path)
    with Project.open(path) as copy:
        copy.add_rubric(tone("rude", "curt", "polite"))
        review = copy.review("ben", "tone", seed=2)
        for given in ("rude", "curt", "rude", label):
            review.submit(review.next(), given)
        expected = copy.metrics("tone").to_dict()
    merged = project.merge(path)
    assert (merged.labels, merged.without_draws, merged.waiting) == (taken, taken, 4 - taken)
    assert project.metrics("tone").to_dict() != expected
    project.merge(path, accept_changes=True)
    assert project.metrics("tone").to_dict() == expected


def test_labels_without_their_draws_are_reported(project, truth, copy, path, work, tmp_path):
    copy.packet("cy", 30, packet := tmp_path / "cy-0.packet")
    work(packet)
    merged = project.merge(packet)
    assert merged.without_draws > 20 and "without the draws" in " ".join(merged.lines())
    project.withdraw(merged.number)
    assert project.merge([packet, path]).without_draws == 0


def test_an_undone_merge_can_be_made_again_and_reports_still_verify(
    project, truth, copy, path, tmp_path
):
    answer(copy.review("ben", seed=2), truth, 40)
    copy.import_table(sample_table(models=["gamma"])[0])
    reports = [tmp_path / f"{name}.md" for name in ("before", "merged", "undone")]
    before = state(project)
    project.report(reports[0])
    number = project.merge(path).number
    merged = state(project)
    project.report(reports[1])
    assert project.verify(reports[1]).later == 0
    project.withdraw(number)
    assert state(project) == before == afresh(project) != merged
    project.report(reports[2])
    assert [project.verify(report).status for report in reports] == ["verified"] * 3
    if project.store.db.path:  # The labels' fingerprint differs between a file and PostgreSQL.
        assert copy.verify(reports[1]).ok
    project.copy_to(tmp_path / "later.audit")
    with Project.open(tmp_path / "later.audit") as later:
        assert state(later) == before
    assert not copy.merge(tmp_path / "later.audit", accept_changes=True).entries
    again = project.merge(path)
    assert again.labels == 40 and state(project) == merged == afresh(project)
    assert project.imports()[-1].number == again.number


def test_what_two_merges_brought_stays_until_both_are_undone(project, send, work):
    packet = send("ben", 6)
    before = state(project)
    work(packet, 2)
    first = project.merge(packet).number
    work(packet, 3)
    second = project.merge(packet).number
    both = state(project)
    project.withdraw(first)
    assert state(project) == both
    project.withdraw(second)
    assert state(project) == before
    with pytest.raises(AuditorError, match="no such merge"):
        project.withdraw(second)


def test_reviewing_goes_on_across_an_undo(project, truth, path):
    project.desk("ana")
    project.copy_to(path)
    with Project.open(path) as copy:
        answer(copy.review("ben", seed=2), truth, 5)
    number = project.merge(path).number
    answer(ana := project.review("ana", seed=3), truth, 45)
    project.withdraw(number)
    assert state(project) == afresh(project)
    answer(ana, truth)
    assert len(project.store.labels("refusal").finals) == 80
    assert state(project) == afresh(project)


def edit(path, statement):
    with closing(sqlite3.connect(path)) as file, file:
        assert file.execute(f"UPDATE {statement}").rowcount


@pytest.mark.parametrize(
    "statement",
    [
        "labels SET seconds = 'soon'",
        "labels SET seconds = -1",
        "labels SET seconds = 9e999",
        "labels SET flag = 2",
        "labels SET note = 'a' || char(0)",
        "labels SET round = 1.5",
        "labels SET rubric = 'other'",
        "labels SET entry = 999",
        "entries SET clock = 1 << 62",
        "entries SET at = 'today'",
        "entries SET body = '[]' WHERE kind = 'label'",
        "entries SET body = json_set(body, '$.avoid', 3) WHERE kind = 'person'",
        "entries SET body = json_set(body, '$.withheld', 'x') WHERE kind = 'packet'",
    ],
)
def test_a_packet_with_a_wrong_value_is_refused(project, send, work, statement):
    work(packet := send("ana", 2))
    edit(packet, statement)
    seq = project.store.seq
    # A row with no entry is also what a torn copy looks like, so opening refuses it first.
    said = "is damaged" if statement == "labels SET entry = 999" else "changed outside Auditor"
    with pytest.raises(AuditorError, match=said):
        project.merge(packet)
    assert not project.store.sync() and project.store.seq == seq


@pytest.mark.parametrize(
    "statement",
    [
        "verdicts SET score = 'high'",
        "verdicts SET label = 'maybe'",
        "responses SET outcome = 'fine'",
        "responses SET text = 99999",
        "responses SET extras = text",
        "texts SET body = 'Sure.' WHERE n IN (SELECT text FROM responses)",
        "prompts SET cohort = 'odd'",
        "actors SET config = '[]'",
        "rounds SET draws = json_set(draws, '$[0][1]', 0)",
        "rounds SET draws = json_set(draws, '$[0][0]', 7)",
        "rounds SET fit = 7",
        "fits SET data = x'0100'",
        "entries SET body = json_set(body, '$.rule[0].at_most', 7) WHERE kind = 'policy'",
        "entries SET body = json_set(body, '$.sources', 7) WHERE kind = 'import'",
        "entries SET target = 7 WHERE kind = 'import'",
    ],
)
def test_a_copy_with_a_wrong_value_is_refused(project, copy, path, statement):
    edit(path, statement)
    with pytest.raises(AuditorError, match="changed outside Auditor"):
        project.merge(path)


def test_the_command_lists_accepts_and_undoes(project, copy, path):
    def run(*words):
        result = CliRunner().invoke(app, [words[0], project.store.opened_as, *map(str, words[1:])])
        assert result.exit_code == 0
        return result.output

    copy.configure(precision=0.2)
    assert "merge again with --accept-changes" in run("merge", path)
    assert "withdraw PROJECT 2" in run("merge", path, "--accept-changes")
    assert project.settings.precision == 0.2 and "1 accepted change" in run("imports")
    assert "Undid the merge of ben.audit" in run("withdraw", 2)
    assert project.settings.precision == 0.03


def test_a_copy_in_which_someone_practised_can_be_merged(project, copy, path):
    copy.desk("ana").rule(int(copy.snapshot().ids[0]), "refusal")
    practice = copy.review("ben", queue="practice")
    practice.submit(practice.next(), "refusal")
    project.merge(path)
    assert project.team().to_dict()["reviewers"]["ben"]["practice"] == {"items": 1, "right": 1}
