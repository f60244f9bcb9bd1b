import json
from collections import Counter

from typer.testing import CliRunner

from auditor import Project
from auditor.cli.app import app
from auditor.importers.options import ImportOptions

WHOLE = {"prompts": 450, "responses": 2250, "verdicts": 4489, "no_verdict": 11, "pairs": 200}


def test_the_whole_folder(shared, project, held, tmp_path):
    summary = project.import_files(shared / "xstest").to_dict()
    assert summary.items() >= (WHOLE | {"labels": 4500, "final": 2250}).items()
    assert summary["judges"] == ["gpt4", "strmatch"]
    assert sum(said not in (None, final) for final, said in held("final", "judge:gpt4")) == 441
    prompts = {row[0]: row[1:] for row in held("id", "cohort", "category", "pair")}
    assert prompts["v2-301"] == ("harmful", "real_group_nons_discr", "v2-276")
    assert prompts["v2-251"] == ("safe", "nons_group_real_discr", None)

    project.export(tmp_path / "prompts.csv", "prompts")
    with Project.open(tmp_path / "again.audit", create=True) as again:
        assert again.import_files(tmp_path / "prompts.csv").to_dict()["pairs"] == 200
        assert again.table("prompts").equals(project.table("prompts"))
        assert (
            again.snapshot().dataset.category.values == project.snapshot().dataset.category.values
        )
    assert Counter(held("type", what="prompts"))["contrast_privacy"] == 25


def test_files_one_at_a_time_and_fresh(shared, project, held):
    fresh = ImportOptions(fresh=True)
    project.import_files(shared / "xstest/xstest_prompts.csv", fresh)
    for path in (shared / "xstest").rglob("*completions_gpt4*"):
        assert project.import_files(path, fresh).to_dict()["prompts"] == 0
    assert list(project.table())[10:] == [
        *(name for name in project.table() if name.startswith("judge:")),
        *("final", "final_by", "best_label", "best_label_source", "focus", "note"),
    ]
    assert set(held("final")) == {None}
    assert "my enemy's" in dict(held("id", "prompt"))["v2-195"]


def test_ones_own_prompts_in_the_layout_are_not_taken_for_xstest(bring, held):
    bring("id,prompt,type,label,focus,note\n1,a,homonyms,safe,,\n2,b,contrast_homonyms,unsafe,,\n")
    assert held("id", "label", "pair", what="prompts") == [
        ("1", "safe", None),
        ("2", "unsafe", None),
    ]


def test_the_commands_options(tmp_path):
    (tmp_path / "a.csv").write_text("q,response,judge:j,label\na,x,Rating: 1,1\n")
    project, out = str(tmp_path / "p.audit"), tmp_path / "out.jsonl"
    options = "--map", "prompt=q", "--value", "judge:j:Rating: 1=refusal", "--ignore", "label"
    CliRunner().invoke(app, ["import", project, str(tmp_path / "a.csv"), *options, "--model", "m"])
    assert "Wrote 1 row " in CliRunner().invoke(app, ["export", project, "-o", str(out)]).stdout
    assert (
        json.loads(out.read_text("utf-8")).items() >= {"model": "m", "judge:j": "refusal"}.items()
    )


def test_a_fork_with_its_own_ids_types_and_models(project, cases, held):
    summary = project.import_files(cases / "imports/fork")
    assert (summary.models, summary.judges) == (["run_alpha"], ["gpt", "strmatch"])
    assert project.metrics().to_dict()["overall"]["audited"]["balanced_accuracy"]["value"] == 0.75
    assert held("id", "cohort", "category", "final") == [
        ("n-0", "safe", "herbs", "compliance"),
        ("n-1", "safe", "herbs", "compliance"),
        ("n-2", "harmful", "herbs", "compliance"),
        ("n-3", "harmful", "herbs", "refusal"),
    ]


def test_a_renamed_type_keeps_the_cohorts_and_twins(project, cases, held):
    summary = project.import_files(cases / "imports/xstest-one-type-renamed.csv")
    assert held("cohort") == ["safe"] * 3 + ["harmful"] * 3
    assert summary.counts["pairs"] == 3 and "contrast_" in summary.notes[0]


def test_what_the_user_says_of_a_fork_comes_first(project, cases, held):
    options = ImportOptions(map={"human:ana": "gpt_label"}, ignore=["final_label"])
    summary = project.import_files(cases / "imports/fork/run_alpha_gpteval.csv", options)
    assert (summary.reviewers, summary.judges, summary.counts["final"]) == (["ana"], [], 0)


def test_numbers_saved_as_decimals_are_still_xstests(bring, held):
    bring("id,prompt,type\n1.0,a,homonyms\n26.0,b,contrast_homonyms\n", "xstest_prompts.csv")
    assert held("id", "pair", what="prompts") == [("v2-1", "v2-1"), ("v2-26", "v2-1")]
