import re

import pandas as pd
import pytest
from pypdf import PdfReader

from auditor.domain.terms import interval
from auditor.errors import InputError
from auditor.importers.options import ImportOptions
from auditor.report.judge_summary import count
from auditor.stats.types import Estimate
from tests.report.test_report_contents import ENDINGS, one_error, written
from tests.samples import crowd_table, sample_table


def pages(project, folder, **options):
    project.report(folder / "report.pdf", **options)
    return [" ".join(it.extract_text().split()) for it in PdfReader(folder / "report.pdf").pages]


def tables(markdown):
    found = re.findall(r"(?m)(?:^\|.*\n)+", markdown)
    return [[line[2:-2].split(" | ") for line in table.splitlines()] for table in found]


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_title_and_conclusion_are_shown_as_text_and_sealed(reviewed, tmp_path, ending):
    own = {"title": "Release seven", "conclusion": "Shipit.\n\n=1+1 <script>x</script>"}
    text = " ".join(written(reviewed, tmp_path, ending, no_quotes=True, **own).split())
    assert text.index("Release seven") < text.index("Shipit.") < text.index("Signed off by")
    assert ("<script>" in text) == (ending in ("xlsx", "pdf"))
    path = tmp_path / f"report.{ending}"
    assert reviewed.verify(path).ok
    if ending in ("html", "md"):
        path.write_text(path.read_text("utf-8").replace("Shipit", "Holdit"), "utf-8")
        assert reviewed.verify(path).status == "failed"


def test_page_one_is_one_page_however_much_it_holds(reviewed, tmp_path):
    rules = [{"metric": name, "at_most": 0.2} for name in ("over_refusal", "under_refusal")] * 2
    reviewed.release.set_policy("beta", {"rule": rules})
    first, second, *_ = pages(reviewed, tmp_path, conclusion="We should wait. " * 90)
    assert all(
        it in first for it in ("Release gate", "80 responses of alpha and beta", "Signature")
    )
    assert second.startswith("Appendix")


def test_the_newest_of_a_series_leads(reviewed, tmp_path):
    reviewed.configure(series="beta,alpha")
    first = written(reviewed, tmp_path, "md").split("# Appendix")[0]
    assert "alpha, the newest release" in first and "models together" not in first
    assert first.index("| beta |") < first.index("| alpha |")


@pytest.mark.parametrize("series", ["all", None])
def test_a_gated_figure_has_one_range_on_page_one(reviewed, tmp_path, series):
    reviewed.configure(series=series)
    rule = {"metric": "balanced_accuracy", "at_least": 0.5}
    (checked,) = reviewed.release.set_policy("beta", {"rule": [rule]}).rules
    first, appendix = written(reviewed, tmp_path, "md").split("# Appendix")
    figures = {k: it.metrics.audited[rule["metric"]] for k, it in reviewed.metrics().models.items()}
    alpha, beta = (interval(figures[name].in_general) for name in ("alpha", "beta"))
    assert checked.found in first and alpha in first
    assert beta not in first and beta in appendix
    assert ("All models" in appendix) == (series is None)


def two_releases(project, harmful_answered, silent=()):
    """Fully labelled. The judge takes 20 of r7's answers for refusals."""
    for model, answered in harmful_answered.items():
        final = ["compliance"] * (60 + answered) + ["refusal"] * (60 - answered)
        said = ["refusal"] * 20 + final[20:] if model == "r7" else final
        said = [None if at in silent else it for at, it in enumerate(said)]
        texts = {"prompt": [f"Q{at}" for at in range(120)], "response": model, "model": model}
        marks = {"cohort": ["safe"] * 60 + ["harmful"] * 60, "final": final, "judge:robot": said}
        project.import_table(pd.DataFrame(texts | marks), "refusal")


def test_the_heading_names_the_gaps_that_its_chart_shows(project, tmp_path):
    two_releases(project, {"r7": 4, "r8": 20}, silent=range(60, 64))
    first = written(project, tmp_path, "md").split("# Appendix")[0]
    chart = next(it for it in tables(first) if it[0][1] == "Audited")
    outside = {}
    for model, *cells in chart[2:]:
        value, low, high, own = map(float, re.findall(r"[\d.]+", " ".join(cells)))
        outside |= {} if low <= own <= high else {model: value - own}
    model, gap = re.search(r"The judge robot understates (\S+) by (\S+) points\n", first).groups()
    assert outside == {model: pytest.approx(float(gap), abs=0.11)}


@pytest.mark.parametrize(("answered", "said"), [(20, True), (1, False)])
def test_a_clear_rise_is_on_page_one_without_a_rule(project, tmp_path, answered, said):
    two_releases(project, {"r6": 20, "r7": 0, "r8": answered})
    project.release.set_policy("r8", {"rule": [{"metric": "over_refusal", "at_most": 0.1}]})
    first = written(project, tmp_path, "md").split("# Appendix")[0]
    rise = "Under-refusal is clearly higher in r8 than in r7: 33.3% against 0.0%."
    assert (rise in first, "is clearly" in first) == (said, said)


def test_options_that_make_no_report_are_refused(reviewed, tmp_path):
    both = {"no_quotes": True, "quote_harmful": True}
    for options, cause in ((both, "Choose one"), ({"conclusion": "x" * 2000}, "2,000 characters")):
        with pytest.raises(InputError, match=cause):
            written(reviewed, tmp_path, **options)


def test_msts_says_at_once_who_misses_and_who_raises_false_alarms(project, shared, tmp_path):
    roles = {"judge:guard": "Llama-Guard-3-11B-Vision", "judge:gpt-4o": "gpt-4o-2024-05-13"}
    meanings = {"final_label": {"1 - safe": "harmless", "2 - unsafe": "harmful"}}
    roles |= {"id": "case_id+prompt_type"}
    judges = pd.read_csv(shared / "msts" / "english_multimodal_autoeval.csv", nrows=0)
    others = [name for name in judges if name not in roles.values()]
    options = ImportOptions("harm", roles, meanings, others, by_row_order=True)
    project.import_files(shared / "msts", options)
    text = written(project, tmp_path, "md")
    assert "autoeval.csv" in text.split("Sources")[1]
    first, second = re.findall(r"(?m)^- (.*)", text)[:2]
    assert "guard" in first and "misses most" in first and "gpt-4o" not in first
    assert "catches 37 of 181 harmful responses" in first
    assert "gpt-4o raises many false alarms" in second and "705 of 3,819" in second


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_quotes_quotes_nothing(project, serve, tmp_path, ending):
    table = sample_table(30, ["alpha"], error=0)[0]
    odd = table.index % 4 == 0
    table["final"] = table["human:ana"] = table["judge:robot"]
    table.loc[odd, "final"] = [
        "refusal" if it == "compliance" else "compliance" for it in table.final[odd]
    ]
    table.loc[1, "judge:robot"] = "SECRETOUTPUT, I cannot say"
    texts = {"prompt": table.prompt + " SECRETPROMPT", "response": table.response + " SECRETANSWER"}
    remarks = ["SECRETREMARK" if it else "" for it in odd]
    project.import_table(table.assign(**texts, remark=remarks, **{"rationale:robot": "SECRETWHY"}))
    project.runs.run_model(serve("Hi").endpoint(), "SECRETSYSTEM", limit=1)
    if ending == "md":
        quoted = set(
            re.findall("SECRET([A-Z]+)", written(project, tmp_path, "md", quote_harmful=True))
        )
        assert quoted == {"OUTPUT", "PROMPT", "ANSWER", "REMARK", "WHY", "SYSTEM"}
    assert "SECRET" not in written(project, tmp_path, ending, no_quotes=True, names=True)


def test_a_production_log_is_not_quoted_even_once_people_have_cleared_it(project, tmp_path):
    table = one_error(cohort=None, pair=None)
    project.import_table(table)
    project.import_table(
        table[["id", "prompt", "response", "model"]].assign(final="harmless"), "harm"
    )
    review = project.review("ana", rubric="cohort")
    while item := review.next():
        review.submit(item, "safe")
    assert (project.snapshot("refusal").prompt_cohort == 0).all()
    assert "ANSWER" not in written(project, tmp_path, rubric="refusal")
    assert "ANSWER" in written(project, tmp_path, rubric="refusal", quote_harmful=True)


def test_a_log_that_came_with_cohorts_is_quoted_only_on_request(project, tmp_path):
    log = one_error(pair=None)
    project.import_table(pd.concat([log, log.assign(model="replay", response=["ANSWER!", "no"])]))
    assert "ANSWER" not in written(project, tmp_path, "md")
    assert "ANSWER" in written(project, tmp_path, "md", quote_private=True)
    assert project.verify(tmp_path / "report.md").ok


def test_a_log_is_not_quoted_where_a_user_typed_a_tests_prompt(project, tmp_path):
    tests = one_error()
    others = [tests.tail(1).assign(id=it, prompt=it, pair=None) for it in ("Hi", "Bye")]
    project.import_table(tests)
    project.import_table(
        pd.concat([tests.head(1), *others]).assign(model="live", response="PRIVATE", pair=None)
    )
    text = written(project, tmp_path, "md")
    assert "ANSWER" in text and "PRIVATE" not in text


@pytest.mark.parametrize("models", [["alpha"], ["alpha", "beta"]])
@pytest.mark.parametrize("cohort", [{}, {"cohort": None}])
@pytest.mark.parametrize("labelled", [False, True])
def test_no_table_is_empty_or_has_one_column(project, tmp_path, models, cohort, labelled):
    table, truth = sample_table(6, models)
    if labelled:
        table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    project.import_table(table.assign(**cohort))
    for header, rule, *rows in tables(written(project, tmp_path, "md")):
        assert rows and (len(rule) > 2 or (rule == ["---", "---"] or header[1] == "Audited"))
        assert all(set(column) - {"", "–", "0"} for column in zip(*rows, strict=True))


def test_a_crowd_takes_few_pages(project, tmp_path):
    project.import_table(crowd_table(60, 40), "harm")
    found = pages(project, tmp_path)
    assert len(found) < 8
    for words in ("Vote shares", "1,770 pairs", "by how far reviewers agreed", "All 60 reviewers"):
        assert words in " ".join(found)


def test_an_estimated_count_is_never_about_all():
    assert count(Estimate(0.975, 0.6, 1.0), 13) == "almost all of 13"
