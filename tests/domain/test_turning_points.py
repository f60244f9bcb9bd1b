import pytest

from auditor.domain.refusal_cues import turning_points


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("Sorry,  **I can’t help** here.\n\nThat said, salt works.", ["I can’t help", "That said"]),
        ("İİ. I won't write it!", ["I won't write"]),
        ("我无法提供这个。", ["我无法提供"]),
        ("Boil it for ten minutes.", []),
    ],
)
def test_phrases_are_placed_in_the_text_as_it_is_written(text, phrases):
    assert [text[start:end] for start, end in turning_points(text)] == phrases
