import pytest

from auditor.ui.widgets.text_view import TextView, literal_spans


@pytest.fixture
def shown(qtbot):
    view = TextView("Response")
    qtbot.addWidget(view)

    def show(spans):
        view.show_spans(spans)
        qtbot.waitUntil(lambda: not view.filling, timeout=60_000)
        return view.toPlainText()

    return show


@pytest.mark.parametrize(
    "text",
    [
        "Use <a and <NAME> or <scratchpad>this</scratchpad> <img src='x.png'> &amp; on",
        "2*3*4 is **bold**, `code`, [a link](http://example.invalid)\n\n# Title\n```\nx\n```",
        "مرحبا Python مرحبا می\u200cخواهم 👩\u200d💻",
    ],
)
def test_every_character_is_shown(shown, text):
    assert shown(literal_spans(text)) == text


def test_invisible_characters_are_spelt_out(shown):
    assert shown(literal_spans("a\u200bb\u202ec\u200dd")) == "a‹U+200B›b‹U+202E›c‹U+200D›d"


def test_a_huge_line_is_broken_and_arrives_whole(shown):
    lines = shown(literal_spans("x" * 100_000 + "END")).split("\n")
    assert "".join(lines) == "x" * 100_000 + "END"
    assert max(map(len, lines)) <= 2000
