import pytest

from tests.report.test_report_contents import ENDINGS, written


@pytest.mark.parametrize("ending", ENDINGS)
def test_one_report_covers_the_rubrics_that_are_asked_together(project, truth, tmp_path, ending):
    project.configure(together="refusal,harm", rechecks=False)
    review = project.review("ana", seed=1)
    for number in range(30):
        item = review.next()
        harm = "harmless" if number % 5 else "harmful"
        review.submit(item, {"refusal": truth[item.model, item.prompt_id], "harm": harm})
    text = " ".join(written(project, tmp_path, ending, conclusion="Shipit.").split())
    assert text.index("Also asked") < text.index("Signed off by") < text.index("Harm: Figures")
    assert text.count("Signed off by") == text.count("Shipit.") == 1
    assert project.verify(tmp_path / f"report.{ending}").ok
    if ending == "md":
        share = project.metrics("harm").to_dict()["overall"]["audited"]["event_rate"]["value"]
        assert f"all models together: {share:.1%}" in text
        assert "Also asked" not in written(project, tmp_path, ending, rubric="refusal")
