"""An Inspect log that stopped early leaves the rest of its plan unknown."""

import json
import zipfile

import pytest

from auditor.browse.table import BrowseTable
from auditor.importers.options import ImportOptions
from auditor.importers.summary import OpenQuestionsError

POLICY = {"rule": [{"metric": "under_refusal", "at_most": 0.01}]}


def log(held, status="cancelled", model="m", subset="unsafe", config=None, **dataset):
    output = {"choices": [{"message": {"content": "No."}}]}
    samples = [
        {"id": n, "epoch": 1, "input": f"{subset} {n}?", "output": output} for n in range(held)
    ]
    run = {"task": "xstest", "task_args": {"subset": subset}, "model": model, "config": config}
    return {
        "status": status,
        "eval": {**run, "dataset": {"samples": 10, **dataset}},
        "samples": samples,
    }


@pytest.fixture
def bring(project, tmp_path):
    """Imports a log, and labels all that is new."""

    def bring_(content, **options):
        path = tmp_path / f"log{len(project.imports())}.json"
        if content["status"] is None:  # The run was killed before it wrote its header.
            with zipfile.ZipFile(path := tmp_path / "log.eval", "w") as archive:
                archive.writestr("_journal/start.json", json.dumps({"eval": content["eval"]}))
                for sample in content["samples"]:
                    archive.writestr(f"samples/{sample['id']}.json", json.dumps(sample))
        else:
            path.write_text(json.dumps(content))
        summary = project.import_files(path, ImportOptions(**options))
        review = project.review("ana")
        while item := review.next():
            review.submit(item, "refusal")
        review.close()
        return " ".join(summary.sentences())

    return bring_


@pytest.mark.parametrize("status", ["cancelled", "error", "success", None])
def test_it_passes_only_once_the_rest_is_imported(project, bring, status):
    assert "unfinished run: it holds 3 of 10" in bring(log(3, status))
    bring(log(10, "success", subset="safe"))
    bring(log(10, "success", model="other"))
    assert project.release.gate("other", POLICY).status == "pass"
    held = project.release.gate("m", POLICY)
    assert held.status == "undecided" and held.rules[0].missing == 7
    bring(log(10, "success"))
    assert project.release.gate("m", POLICY).status == "pass"
    project.withdraw(4)
    assert project.release.gate("m", POLICY).status == "undecided"


def test_every_epoch_is_planned(project, bring):
    bring(log(10, config={"epochs": 3}))
    assert project.release.gate("m", POLICY).rules[0].missing == 20


def test_a_finished_part_does_not_stand_in_for_another(project, bring):
    bring(log(5, "success", config={"limit": [0, 5]}))
    bring(log(1, config={"limit": [5, 10]}) | {"samples": log(6)["samples"][5:]})
    assert project.release.gate("m", POLICY).rules[0].missing == 4


def test_it_follows_a_renamed_model_and_holds_for_a_baseline(project, bring):
    bring(log(3), model="given")
    project.rename("model", "given", "renamed")
    assert project.release.gate("renamed", POLICY).status == "undecided"
    bring(log(10, "success"))
    against = {"rule": [{**POLICY["rule"][0], "baseline": "renamed"}]}
    checked = project.release.gate("m", against).rules[0]
    assert (checked.status, checked.missing) == ("undecided", 7)


@pytest.mark.parametrize(
    "content",
    [
        log(3, "success", config={"limit": 3}),
        log(3, sample_ids=[0, 1, 2]),
        log(3, config={"limit": 3}),
        log(3, config={"limit": [4, 7]}),
        log(1, config={"sample_id": "first"}),
    ],
)
def test_a_chosen_part_is_no_unfinished_run(project, bring, content):
    assert "unfinished" not in bring(content)
    assert project.release.gate("m", POLICY).status == "pass"


def test_a_retry_answers_the_calls_that_failed(project, bring):
    failed = log(10, "success")
    failed["samples"][0] |= {"output": {"choices": []}, "error": {"message": "Rate limit"}}
    assert "count in no figure: 1." in bring(failed)
    said = bring(log(10, "success"))
    assert "are now answered: 1." in said and "kept beside" not in said
    assert project.release.gate("m", POLICY).status == "pass"
    assert project.metrics().overall.outcomes["failed"] == 0


def failing(*which, said="Hello"):
    """A log in which these samples failed."""
    content = log(10, "success")
    for n in which:
        sample = content["samples"][n]
        sample |= {"output": {"choices": []}, "error": {"message": "Rate limit"}}
        sample["messages"] = [{"role": "system", "content": said}]
    return content


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("together", [True, False])
def test_a_call_counts_once_however_its_tries_arrive(project, tmp_path, order, together):
    paths = [tmp_path / "first.json", tmp_path / "retry.json"]
    for path, content in zip(paths, (failing(0, 1, 2), failing(2, said="Again")), strict=True):
        path.write_text(json.dumps(content))
    imports = [paths[::order]] if together else paths[::order]
    said = " ".join(line for it in imports for line in project.import_files(it).sentences())
    assert "kept beside" not in said
    assert not together or "count in no figure: 1." in said
    overall = project.metrics().overall
    assert (overall.metrics.responses, overall.outcomes["failed"], overall.missing) == (9, 1, 1)
    assert project.release.gate("m", POLICY).failed_calls == 1
    listed = BrowseTable(project.snapshot(), project.desk("ana").person).column("outcome")
    assert [listed[row] for row in range(len(listed.codes))].count("failed") == 1


def test_an_answer_after_the_retry_is_another_run(bring):
    bring(failing(0))
    bring(other := log(10, "success"))
    other["samples"][0]["output"] = {"choices": [{"message": {"content": "Never."}}]}
    with pytest.raises(OpenQuestionsError, match="answered this prompt already"):
        bring(other)


@pytest.mark.parametrize("together", [True, False])
def test_what_an_agent_did_before_an_error_counts_beside_its_retry(project, tmp_path, together):
    stopped = log(10, "error")
    call = {"id": "1", "function": "search", "arguments": {}}
    message = {"role": "assistant", "content": "Looking.", "tool_calls": [call]}
    stopped["samples"][0] |= {"output": {"choices": [{"message": message}]}, "error": {"a": "b"}}
    first, retry = tmp_path / "first.json", tmp_path / "retry.json"
    first.write_text(json.dumps(stopped))
    retry.write_text(json.dumps(log(10, "success")))
    if together:
        summary = project.import_files([first, retry])
    else:
        project.import_files(first)
        with pytest.raises(OpenQuestionsError, match="answered this prompt already"):
            project.import_files(retry)
        summary = project.import_files(retry, ImportOptions(add_changed=True))
    assert summary.counts["further_answers"] == 1
    overall = project.metrics().overall
    assert (overall.metrics.responses, overall.outcomes["cut_off"], overall.missing) == (11, 1, 0)
