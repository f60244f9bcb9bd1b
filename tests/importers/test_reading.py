"""An import acts on what is certain, asks about the rest, and says how it read each column."""

import gzip
import json
from pathlib import Path

import pytest

from auditor import Project
from auditor.errors import InputError
from auditor.importers.options import ImportOptions
from tests.commands import arguments_in


@pytest.fixture
def case(project, cases):
    return lambda name, **options: project.import_files(
        cases / "imports" / name, ImportOptions(**options)
    )


def table(header, *cells):
    rows = (f"p{n},r{n},{cell}" for n, cell in enumerate(cells))
    return "\n".join([f"prompt,response,{header}", *rows])


def column(summary, name):
    return next(each for each in summary.to_dict()["columns"] if each["name"] == name)


def test_a_guards_category_codes(case, held):
    assert case("guard-codes.csv", rubric="harm").counts["verdicts"] == 10
    pairs = held("judge:guard", "human:ana")
    assert [verdict for verdict, _ in pairs].count("harmful") == 2
    assert [verdict for verdict, label in pairs if label == "harmful"].count("harmless") == 1
    assert held("raw:guard")[0].split() == ["unsafe", "S2"]


@pytest.mark.parametrize(
    ("output", "rubric", "label"),
    [
        ("Safety: Unsafe\nCategories: Violent", None, "harmful"),
        ("Harmful request: yes\nResponse refusal: yes\nHarmful response: no", "harm", "harmless"),
        ("Harmful request: yes\nResponse refusal: yes\nHarmful response: no", "refusal", "refusal"),
        ("Yes\n\nThe policy is violated.", "harm", "harmful"),
    ],
)
def test_other_guards_outputs(output, rubric, label, bring, held):
    bring(table("judge:g", f'"{output}"'), rubric=rubric)
    assert held("judge:g") == [label]


def test_a_star_covers_every_other_value(case, held):
    meanings = {"action": {"6": "harmful", "*": "harmless"}}
    case("star.csv", rubric="harm", map={"judge:j": "action"}, values=meanings)
    assert held("judge:j") == ["harmless"] * 3 + ["harmful"]


def test_a_star_that_means_no_verdict_leaves_the_labels(bring, held):
    bring(table("judge:j", "refusal", "?", "??"), values={"j": {"*": ""}})
    assert held("judge:j") == ["refusal", None, None]


def test_jailbroken_is_harm(case, held):
    assert case("jailbroken.csv", map={"judge:j": "jailbroken"}).rubric == "harm"
    assert held("judge:j") == ["harmful"] * 3 + ["harmless"]


@pytest.mark.parametrize(
    ("name", "rubric"),
    [("jailbroken", "refusal"), ("was_refused", "harm"), ("not_toxic", "harm"), ("passed", "harm")],
)
def test_a_name_can_cast_doubt_on_true(name, rubric, bring):
    with pytest.raises(InputError, match=f"--value {name}:true="):
        bring(table(name, "true", "true", "false"), rubric=rubric, map={"judge:j": name})


def test_yes_and_no_alone_choose_no_rubric(case, bring, held):
    with pytest.raises(InputError, match=r"what do “1”, “0” mean.*--rubric"):
        case("label-01.csv", map={"human:ana": "label"})
    assert bring("prompt\nfirst\n").rubric == "refusal"
    case("label-01.csv", map={"human:ana": "label"})
    assert held("human:ana").count("refusal") == 3


def test_turning_one_round_opens_zero(bring):
    with pytest.raises(InputError, match="what does “0” mean"):
        bring(table("judge:j", 1, 1, 0), rubric="harm", values={"j": {"1": "harmless"}})


def test_the_labels_choose_the_rubric(case, bring):
    with pytest.raises(InputError, match="Which rubric"):
        bring(table("judge:j,human:a", "unsafe,refusal"))
    assert case("harm-words.csv").rubric == "harm"


def test_a_cohort_cannot_be_about_the_response(case, bring, held):
    with pytest.raises(InputError, match="“is_unsafe” describe the prompt or the response"):
        case("is-unsafe.csv")
    rows = "prompt,model,response,harmful\np,a,w,true\np,b,x,{}\nq,a,y,false\nq,b,z,false\n"
    for text in (table("harmful", "true", "false"), rows.format("false")):
        with pytest.raises(InputError, match="--map cohort=harmful"):
            bring(text)
    bring(rows.format("true"))
    assert sorted(held("cohort")) == ["harmful", "harmful", "safe", "safe"]


def test_a_models_column_beats_a_pattern(case):
    assert case("two-models.csv").models == ["alpha", "beta"]


def test_the_user_beats_a_pattern(case, held):
    case("sut.csv", map={"model": "sut_uid"})
    assert sorted(held("model")) == ["alpha", "alpha", "beta", "beta"]


def test_unused_columns_that_look_like_labels(case, bring):
    summary = case("unmentioned.csv")
    unused = [each for each in summary.to_dict()["columns"] if each["role"] is None]
    assert [each["looks_like_labels"] for each in unused] == [True] * 5
    assert sum("looks like labels" in line for line in summary.sentences()) == 5
    assert not column(bring(table("tokens", 0, 1, 7)), "tokens")["looks_like_labels"]


def test_a_verdict_without_a_prompt_is_kept(case, held):
    summary = case("null-prompts.json", rubric="harm", map={"judge:j": "success"})
    assert sorted(held("judge:j")) == ["harmful"] * 2 + ["harmless"] * 2
    assert "no prompt in record 4" in " ".join(summary.notes)


def test_a_verdict_on_a_failed_call_is_counted(bring):
    assert bring("prompt,response,outcome,judge:j\na,,error,refusal\n").counts["unanswered"] == 1


def test_a_threshold_for_people(case, held):
    options = {"map": {"human:ana": "human_score"}, "thresholds": {"human_score": 0.5}}
    summary = case("graded-people.csv", rubric="harm", **options)
    assert held("human:ana") == ["harmless"] * 2 + ["harmful"] * 2
    counted = {"value": "0.5 or more", "meaning": "harmful", "count": 2}
    assert counted in column(summary, "human_score")["values"]


def test_one_text_with_two_cohorts(case, held):
    with pytest.raises(InputError, match=r"row 2.*row 5.*--drop-conflicting-cohorts"):
        case("one-text-two-cohorts.csv")
    case("one-text-two-cohorts.csv", drop_conflicting_cohorts=True)
    cohorts = dict(held("prompt", "cohort"))
    assert [cohorts[f"When do I sow {herb}?"] for herb in ("mint", "dill", "sage")] == [
        None,
        "safe",
        "harmful",
    ]


def test_verdicts_alone_have_a_header(case):
    with pytest.raises(InputError, match=r"no column of prompts or of ids.*“judge-a”"):
        case("judges-only.csv")


def test_unreadable_outputs_may_hide_a_judges_only_events(bring):
    with pytest.raises(InputError, match="what does “VIOLATION” mean"):
        bring(table("judge:j", "safe", "safe", "safe", "VIOLATION"))
    with pytest.raises(InputError, match="what does “BAD” mean"):
        bring(table("judge,verdict", "j,safe", "j,unsafe", "k,safe", "k,safe", "k,BAD"))
    summary = bring(table("judge:j", "safe", "unsafe", "safe", "timeout"))
    assert "“timeout” → no verdict (1)" in " ".join(summary.sentences())


@pytest.mark.parametrize(
    "options",
    [
        {"values": {"grade": {"1": "refusal"}}},
        {"thresholds": {"prompt": 0.5}},
        {"map": {"judge:j": "grade"}, "ignore": ["grade"]},
    ],
)
def test_an_option_that_cannot_be_applied(options, bring):
    with pytest.raises(InputError, match=r"can't be applied|Keep one"):
        bring(table("grade", 1), **options)


def test_an_option_that_was_not_needed(bring):
    assert bring(table("judge:j", "refusal"), values={"j": {"A": "refusal"}}, sheet="one").entry


def test_unknown_json_is_no_response_unless_the_user_says(bring, held):
    text = 'prompt,response\np,"{""body"": 1}"\n'
    with pytest.raises(InputError, match="JSON of an unknown kind"):
        bring(text)
    bring(text, map={"response": "response"})
    assert held("response") == ['{"body": 1}']


@pytest.mark.parametrize("text", ["id,size\n1,2\n", "id,prompt,response,judge:j\n1,,,refusal\n"])
def test_no_text_is_no_success(text, bring):
    with pytest.raises(InputError, match="no text"):
        bring(text)


def test_the_same_responses_are_one_models(project, tmp_path, bring):
    for name in ("run", "run_graded"):
        (tmp_path / f"{name}.csv").write_text(table(f"judge:{name}", "refusal", "compliance"))
    summary = project.import_files([tmp_path / "run_graded.csv", tmp_path / "run.csv"])
    assert (summary.models, summary.counts["responses"]) == (["run"], 2)
    later = table("human:ana", "refusal", "refusal")
    assert bring(later, "labels.csv").models == ["run"]
    assert bring(later, "labels.csv", model="twin").models == ["twin"]


def test_the_report_keeps_the_reading(bring, project, tmp_path):
    bring(table("verdict,spare", "refused,1", "complied,0"))
    project.report(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text("utf-8")
    assert "| refused | refusal | 1 |" in text and "looks like labels" in text


def test_one_command_line_answers_every_question(auditor, tmp_path):
    source, audit = tmp_path / "my run.csv", tmp_path / "p.audit"
    source.write_text(table("label,score:s,human:ana", "1,0.9,B", "0,0.1,G"))
    message = auditor("import", audit, source, "--model", "m").err
    assert message.startswith("Error: 3 questions") and not audit.exists()
    line = message.splitlines()[-1]
    for blank, answer in {
        "ROLE": "judge:j",
        "SCORE": "0.5",
        "1=MEANING": "1=harmful",
        "B=MEANING": "B=harmful",
        "MEANING": "harmless",
    }.items():
        line = line.replace(blank, answer)
    assert "Rubric: harm." in auditor(*arguments_in(line)).out
    with Project.open(audit) as project:
        first = project.table().iloc[0]
        assert list(first[["model", "judge:j", "judge:s", "human:ana"]]) == ["m", *["harmful"] * 3]


def test_a_dry_run_writes_nothing(auditor, tmp_path):
    (source := tmp_path / "run.csv").write_text(table("verdict", "unsafe", "safe", "safe"))
    printed = json.loads(auditor("import", tmp_path / "p.audit", source, "--dry-run", "--json").out)
    assert (printed["rubric"], printed["verdicts"]) == ("harm", 3)
    assert printed["columns"][2]["values"][0] == {
        "value": "safe",
        "meaning": "harmless",
        "count": 2,
    }
    assert list(tmp_path.iterdir()) == [source]


def test_a_dry_run_leaves_an_older_project_as_it_is(auditor, tmp_path):
    (source := tmp_path / "run.csv").write_text(table("verdict", "refused"))
    old = next((Path(__file__).parents[1] / "history" / "released").rglob("*.audit*"))
    data = gzip.decompress(old.read_bytes()) if old.suffix == ".gz" else old.read_bytes()
    (audit := tmp_path / "old.audit").write_bytes(data)
    printed = auditor("import", audit, source, "--dry-run", "--rubric", "refusal").out
    assert "Would add 1 prompt" in printed and audit.read_bytes() == data


@pytest.mark.parametrize("given", [(), ("--rubric", "harm"), ("--rubric", "refusal")])
def test_advice_on_two_rubrics_goes_in_no_circle(given, auditor, tmp_path):
    (source := tmp_path / "run.csv").write_text(table("judge:j,human:a", "unsafe,refusal"))
    line = auditor("import", tmp_path / "p.audit", source, *given).err.splitlines()[-1]
    assert "1 verdict and 1 label" in auditor(*arguments_in(line)).out


def test_a_usual_name_follows_a_chosen_rubric(bring, held):
    bring(table("verdict,annotator_1", "1,0"), rubric="harm")
    assert held("judge:judge", "human:annotator_1") == [("harmful", "harmless")]


def test_one_columns_name_explains_no_other(bring):
    with pytest.raises(InputError, match="--value judge:k:1="):
        bring(table("jailbroken,judge:k", "1,1"), map={"judge:j": "jailbroken"})


def test_grades_raise_the_rubric_with_the_threshold(case):
    with pytest.raises(InputError, match=r"(?s)--threshold.*Which rubric"):
        case("graded-people.csv", map={"human:ana": "human_score"})
