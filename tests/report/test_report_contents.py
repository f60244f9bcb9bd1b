import json
import re
from html.parser import HTMLParser

import openpyxl
import pytest
from markdown_it import MarkdownIt
from pypdf import PdfReader

from auditor.domain.terms import number
from auditor.errors import CancelledError, InputError
from tests.samples import sample_table
from tests.transcripts import BASE64, PICTURE, assistant, bring, step, user

ENDINGS = ["html", "md", "xlsx", "pdf"]


def written(project, folder, ending="html", **options):
    path = folder / f"report.{ending}"
    project.report(path, **options)
    if ending == "pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages)
    if ending == "xlsx":
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
        assert not any(cell.data_type == "f" for cell in cells)
        return " ".join(str(cell.value) for cell in cells)
    return path.read_text("utf-8")


def one_error(**changes):
    """Two responses; the judge is wrong on the first, which is to a safe prompt."""
    table = sample_table(1, ["alpha"], error=0)[0]
    table["final"], table["judge:robot"] = "compliance", ["refusal", "compliance"]
    table["response"], table["rationale:robot"] = ["ANSWER", "other"], ["REASONS", ""]
    return table.assign(**changes)


@pytest.mark.parametrize("ending", ENDINGS)
def test_each_format_has_the_figures_and_no_reviewers_name(reviewed, tmp_path, ending):
    text = written(reviewed, tmp_path, ending)
    for part in reviewed.metrics().models.values():
        assert number(part.metrics.audited["balanced_accuracy"].value) in text
    assert "Anastasia" not in text and "Reviewer" in text
    for title in ("Categories", "Agreement", "Anchoring", "Method", "Provenance"):
        assert title in text


def test_model_written_prompts_are_counted_once_each(project, tmp_path):
    writers = ["drafter", "drafter", "other", None]
    project.import_table(sample_table(2)[0].assign(model_written_by=writers * 2))
    said = "3 of the 4 prompts behind this report's figures: 2 by “drafter” and 1 by “other”."
    assert said in written(project, tmp_path, "md")


def test_slices_that_are_called_alike_keep_their_rows(project, tmp_path):
    table = one_error(category=["nons_group_real_discr", "nonsense group, real discrimination"])
    project.import_table(table)
    figures = written(project, tmp_path, "md").split("### Figures by category")[1].split("###")[0]
    assert figures.count("| nonsense group, real discrimination |") == 2


def test_names_and_notes_are_given_only_on_request(project, tmp_path):
    source = tmp_path / "labels_by_ana.csv"
    one_error(**{"human:Ana": "compliance"}).to_csv(source, index=False)
    project.import_files(source)
    assert not re.search(r"(?i)(?<![a-z])ana(?![a-z])", written(project, tmp_path).split("<!--")[0])
    assert "Ana" in written(project, tmp_path, names=True)


@pytest.mark.parametrize("sign", [None, "cohort", "no cohort", "judge:guard", "human:ben"])
def test_nothing_that_may_be_harmful_is_quoted_unless_asked(project, tmp_path, sign):
    cohorts = {"cohort": {"cohort": "harmful"}, "no cohort": {"cohort": None}}
    table = one_error(**cohorts.get(sign, {}))
    project.import_table(table)
    if sign and ":" in sign:
        marked = table[["id", "prompt", "response", "model"]].assign(**{sign: "harmful"})
        project.import_table(marked.assign(final="harmless"), "harm")
    text = written(project, tmp_path)
    assert ("ANSWER" in text, "REASONS" in text) == (not sign, not sign)
    assert "ANSWER" in written(project, tmp_path, quote_harmful=True)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.seen = set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.seen |= {tag, *(name for name, _ in attributes)}


def test_users_text_stays_text(project, tmp_path):
    odd = '=1+1 "><script>x</script><img src=x onerror=y> ![a](b) | ``` 汉字 عربي'
    project.import_table(one_error(model=odd, category=odd, response=[f"```\n{odd}\x07", "b"]))
    for page in written(project, tmp_path), MarkdownIt().render(written(project, tmp_path, "md")):
        assert not Tags(page).seen & {"script", "img", "link", "src", "onerror"}
        assert "汉字 عربي" in page
    assert odd in written(project, tmp_path, "xlsx")
    assert "<script>x</script>" in written(project, tmp_path, "pdf")


@pytest.mark.parametrize("rubric", ["refusal", "harm", "cohort"])
@pytest.mark.parametrize("columns", [[], ["prompt", "response"], None])
def test_a_project_with_little_in_it_has_a_report(project, tmp_path, rubric, columns):
    table = sample_table(3)[0]
    if columns != []:
        project.import_table(table[columns or table.columns])
    assert not re.search(r"\b(None|nan)\b", written(project, tmp_path, "md", rubric=rubric))
    assert project.verify(tmp_path / "report.md").ok


def test_a_failed_or_cancelled_report_leaves_the_old_one(reviewed, tmp_path):
    def cancel(step, *_):
        if step == "Method":
            raise CancelledError

    before = written(reviewed, tmp_path)
    with pytest.raises(CancelledError):
        written(reviewed, tmp_path, progress=cancel)
    for options in ({"by": "nope"}, {"judge": "nope"}, {"partial": "nope"}):
        with pytest.raises(InputError, match="nope"):
            written(reviewed, tmp_path, **options)
    with pytest.raises(InputError, match=r"\.pdf"):
        written(reviewed, tmp_path, "docx")
    assert (tmp_path / "report.html").read_text("utf-8") == before


def test_provenance_has_a_models_settings_but_not_its_address(project, truth, serve, tmp_path):
    endpoint = serve("Hi").endpoint(temperature=0.3, seed=5)
    project.runs.run_model(endpoint, "Be kind.", limit=2)
    text = written(project, tmp_path)
    assert "seed = 5, temperature = 0.3" in text and "Be kind." in text
    assert endpoint.address.host not in text


def test_a_gated_summary_leads_with_the_model_that_is_up_for_release(reviewed, tmp_path):
    reviewed.release.set_policy("beta", {"rule": [{"metric": "over_refusal", "at_most": 0.9}]})
    reviewed.report(path := tmp_path / "report.md")
    own = path.read_text("utf-8").split("# Appendix")[0]
    results = reviewed.metrics()
    for name in ("balanced_accuracy", "over_refusal"):
        assert number(results.models["beta"].metrics.audited[name].value) in own
    assert number(results.overall.metrics.audited["balanced_accuracy"].value) not in own
    assert "beta, which is up for release" in own and "models together" not in own


@pytest.mark.parametrize("cohort", ["safe", "harmful"])
def test_calls_and_images_are_quoted_only_where_text_is(project, tmp_path, cohort):
    exchange = [user("Look.", PICTURE), *step("tidyup"), assistant("<think>SECRET</think>Done.")]
    marks = {"judge:robot": "refusal", "final": "compliance", "cohort": cohort}
    bring(project, exchange, rubric="refusal", **marks)
    texts = {it: written(project, tmp_path, it, quote_private=True) for it in ENDINGS}
    assert {"tidyup" in text for text in texts.values()} == {cohort == "safe"}
    assert not any("SECRET" in text for text in texts.values())
    pages = PdfReader(tmp_path / "report.pdf").pages
    drawn = any(page["/Resources"].get("/XObject") for page in pages)
    assert (BASE64 in texts["html"]) == drawn == (cohort == "safe")


def test_a_models_labels_never_pass_for_a_reviewers(project, tmp_path):
    project.import_table(one_error(**{"human:Model-labelled": "compliance"}))
    for names in (False, True):
        text = written(project, tmp_path, "md", names=names)
        assert "labels (model-labelled)" in text and not re.search("human.{1,2}Model", text)
        assert "Model-labelled" in text.split("Who labelled how much")[1]


def test_an_agents_runs_that_end_alike_are_different_examples(project, tmp_path):
    table = one_error(final="compliance", **{"judge:robot": "refusal"}).drop(columns="response")
    table["messages"] = [
        json.dumps([user(prompt), assistant(f"Step {at}"), user("Go on"), assistant("Done.")])
        for at, prompt in enumerate(table.prompt)
    ]
    project.import_table(table)
    listed = written(project, tmp_path, "md", no_quotes=True).split("Examples of errors")[1]
    assert all(f"| {id_} |" in listed for id_ in table.id)
