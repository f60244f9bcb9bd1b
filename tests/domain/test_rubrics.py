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
