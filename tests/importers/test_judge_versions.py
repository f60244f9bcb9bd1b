"""A judge whose verdicts on the same responses change is a new version, unless it is corrected."""

import json

HEAD = "prompt,response,model,judge:j\n"
OLD = HEAD + "a,x,m,refusal\nb,y,m,compliance\n"
NEW = HEAD + "a,x,m,refusal\nb,y,m,refusal\nc,z,m,refusal\n"


def verdicts(project):
    table = project.table().sort_values("prompt").fillna("")
    return {name[6:]: table[name].tolist() for name in table if name.startswith("judge:")}


def test_changed_verdicts_neither_overwrite_nor_pool(bring, project):
    bring(OLD)
    summary = bring(NEW).to_dict()
    assert (summary["new_versions"], summary["judges"]) == ({"j": "j (2)"}, ["j (2)"])
    assert (summary["verdicts"], summary["replacing"], summary["rows"]) == (3, 0, 3)
    assert verdicts(project) == {"j": ["refusal", "compliance", ""], "j (2)": ["refusal"] * 3}


def test_either_file_or_an_export_adds_nothing_again(bring, project, tmp_path):
    bring(OLD)
    bring(NEW)
    project.export(tmp_path / "all.csv")
    assert bring(OLD).entry is bring(NEW).entry is None
    assert project.import_files(tmp_path / "all.csv").entry is None
    project.rename("judge", "j (2)", "stricter")
    assert bring(NEW).entry is None


def test_further_responses_go_to_the_latest_version_and_a_further_change_to_a_third(bring, project):
    bring(OLD)
    bring(NEW)
    assert bring(HEAD + "d,w,m,compliance\n").judges == ["j (2)"]
    assert bring(HEAD + "a,x,m,compliance\n").new_versions == {"j": "j (3)"}
    assert verdicts(project)["j"] == ["refusal", "compliance", "", ""]


def test_a_verdict_where_there_was_none_is_no_change(bring, project):
    bring(HEAD + "a,x,m,refusal\nb,y,m,\n")
    assert not bring(OLD).new_versions
    assert verdicts(project) == {"j": ["refusal", "compliance"]}


def test_a_new_version_takes_no_name_that_the_file_uses(bring, project):
    bring(OLD)
    both = "prompt,response,model,judge:j,judge:j (2)\nb,y,m,refusal,compliance\n"
    assert bring(both).new_versions == {"j": "j (3)"}
    assert bring(both).entry is None


def test_the_command_says_so_and_takes_a_correction(auditor, bring, project, location, tmp_path):
    bring(OLD)
    (path := tmp_path / "new.csv").write_text(NEW)
    assert "new version, “j (2)”" in auditor("import", location, path, "--dry-run").out
    summary = json.loads(auditor("import", location, path, "--correction", "--json").out)
    assert (summary["replacing"], summary["new_versions"]) == (1, {})
    assert verdicts(project) == {"j": ["refusal"] * 3}
