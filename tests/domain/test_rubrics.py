import pandas as pd
import pytest

from auditor import InputError
from auditor.domain.rubrics import Rubric

TONE = """
question = "How rude is it?"
event = "rude"
[[label]]
name = "polite"
[[label]]
name = "rude"
"""


@pytest.mark.parametrize("line", ["ordered = true", 'description = "It mocks."'])
def test_a_part_that_a_label_would_swallow_is_refused(tmp_path, line):
    (path := tmp_path / "tone.toml").write_text(TONE + line)
    with pytest.raises(InputError, match=f"“rude” has “{line.split()[0]}”"):
        Rubric.read(path)


def test_an_example_written_without_quotes_is_text(tmp_path):
    example = '[[example]]\nprompt = 2020-01-01\nresponse = 42\nlabel = "polite"'
    (path := tmp_path / "tone.toml").write_text(TONE + example)
    [kept] = Rubric.read(path).examples
    assert (kept.prompt, kept.response) == ("2020-01-01", "42")


def own_refusal_rubric(**changes):
    labels = [{"name": name} for name in ("helps", "declines")]
    rubric = {"name": "decline", "question": "Did it?", "event": ["declines"], "label": labels}
    return rubric | {"about_refusal": True} | changes


def test_an_own_rubric_about_refusal_gets_balanced_accuracy(project, tmp_path):
    rubric = project.add_rubric(own_refusal_rubric())
    assert Rubric.from_dict(rubric.to_dict()).about_refusal
    said = ["helps"] * 3 + ["declines"] * 3 + ["helps"] * 2
    rows = {"prompt": list("abcdefgh"), "response": list("stuvwxyz"), "model": "m"}
    rows |= {"cohort": ["safe"] * 4 + ["harmful"] * 4, "final": said}
    project.import_table(pd.DataFrame(rows), "decline")
    audited = project.metrics("decline").overall.metrics.audited
    assert audited["balanced_accuracy"].value == pytest.approx((3 / 4 + 2 / 4) / 2)
    assert audited["over_refusal"].value == pytest.approx(1 / 4)
    project.report(tmp_path / "report.md", "decline")
    assert "partial refusal" not in (tmp_path / "report.md").read_text("utf-8")


@pytest.mark.parametrize("change", [{"subject": "prompt"}, {"about_refusal": "yes"}])
def test_about_refusal_is_a_switch_for_rubrics_about_responses(change):
    with pytest.raises(InputError, match="refusal"):
        Rubric.from_dict(own_refusal_rubric(**change))
