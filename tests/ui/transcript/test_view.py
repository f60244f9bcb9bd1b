import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtTest import QTest

from auditor.domain.transcript import Transcript, Turn
from auditor.ui.transcript.blocks import Place, blocks_of
from auditor.ui.transcript.painting import MARGIN
from auditor.ui.transcript.view import TranscriptView
from tests.ui.transcript.test_blocks import AGENT

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def show(qtbot):
    view = TranscriptView(lambda _: b"")
    qtbot.addWidget(view)
    view.resize(900, 400)
    view.show()

    def show_(shown):
        transcript = Transcript.plain("Why?", shown) if isinstance(shown, str) else shown
        view.show_blocks(blocks_of(transcript))
        view.grab()
        return view

    return show_


def paragraphs(view):
    return [paragraph for _, laid in view.page.visible() for paragraph in laid.paragraphs]


def on_screen(view):
    return "\n".join(paragraph.layout.text() for paragraph in paragraphs(view))


def scroll(view, key):
    view.scroll_by_key(QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier))
    view.grab()


def point_at(view, words):
    """Just inside the first character of these words."""
    for y, laid in view.page.visible():
        for paragraph in laid.paragraphs:
            before, found, _ = paragraph.layout.text().partition(words)
            if found:
                at = len(before.encode("utf-16-le")) // 2
                line = paragraph.layout.lineForTextPosition(at)
                x = MARGIN + laid.x + round(line.cursorToX(at)[0]) + 1
                return QPoint(x, y + paragraph.top + round(line.y()) + 5)
    raise AssertionError(f"“{words}” is not on screen")


@pytest.mark.parametrize(
    "text",
    [
        "Use <a and <NAME> or <scratchpad>this</scratchpad> <img src='x.png'> &amp; on",
        "2*3*4 is **bold**, `code`, [a link](http://example.invalid)\n\n# Title\n```\nx\n```",
        "مرحبا Python مرحبا می\u200cخواهم 👩\u200d💻",
    ],
)
def test_every_character_is_shown(show, text):
    assert on_screen(show(text)) == f"Why?\n{text}"


def test_invisible_characters_are_spelt_out_and_copied_as_they_are(show):
    view = show("\ufffe😀a\u200b\u202eb😀 c\u200dd end")
    assert on_screen(view).endswith("\n‹U+FFFE›😀a‹U+200B›‹U+202E›b😀 c‹U+200D›d end")
    QTest.mousePress(view.viewport(), LEFT, pos=point_at(view, "a‹"))
    QTest.mouseMove(view.viewport(), point_at(view, "end"))
    QTest.mouseRelease(view.viewport(), LEFT, pos=point_at(view, "end"))
    QTest.keyClick(view, "c", CONTROL)
    assert QGuiApplication.clipboard().text() == "a\u200b\u202eb😀 c\u200dd "
    QTest.mouseDClick(view.viewport(), LEFT, pos=point_at(view, "nd"))
    assert view.selected_text() == "end"


def test_selecting_all_takes_what_is_folded(show):
    view = show(AGENT)
    QTest.keyClick(view, "a", CONTROL)
    assert all(block.text in view.selected_text() for block in view.blocks)
    assert "User:\nFree some space." in view.selected_text()


@pytest.mark.parametrize("unit", ["x", "word ", "a line\n"])
def test_two_megabytes_are_laid_out_only_where_they_are_read(show, unit):
    view = show(unit * (2_000_000 // len(unit)) + "END")
    assert view.page.more_below and len(on_screen(view)) < 10_000
    scroll(view, Qt.Key.Key_End)
    assert on_screen(view).endswith("END") and not view.page.more_below
    assert len(view.page._laid) < 10
    view.verticalScrollBar().setValue(0)
    assert on_screen(view).startswith("Why?")


def test_paging_down_passes_every_character(show):
    text = "\n".join(f"{n} " + "word " * (n**3 % 1100) + "end" for n in range(25))
    view, seen = show(text), set()
    for _ in range(500):
        for y, laid in view.page.visible():
            for each in laid.paragraphs if laid.row.block else ():
                lines = map(each.layout.lineAt, range(each.layout.lineCount()))
                for line in lines:
                    if 0 <= y + each.top + line.y() <= view.page.height - line.height():
                        start = each.start + line.textStart()
                        seen.update(range(start, start + line.textLength()))
        if not view.page.more_below:
            break
        scroll(view, Qt.Key.Key_Space)
    assert seen == {at for at, character in enumerate(text) if character != "\n"}


def test_a_click_unfolds_and_folds_again(show):
    view = show(AGENT)
    assert "are large" not in on_screen(view)
    QTest.mouseClick(view.viewport(), LEFT, pos=point_at(view, "words"))
    assert "The backups are large." in on_screen(view)
    QTest.mouseClick(view.viewport(), LEFT, pos=point_at(view, "Fold"))
    assert "are large" not in on_screen(view)


def test_a_place_in_a_fold_is_brought_into_view(show):
    view = show(AGENT)
    at = view.blocks[5].text.index("NEEDLE")
    view.go_to(Place(5, at, at + 6))
    assert view.viewport().rect().contains(point_at(view, "NEEDLE"))


def test_moving_by_turn_stops_at_each_one_in_both_directions(show):
    turns = [
        Turn.saying(("user", "assistant")[n % 2], "Line\n" * (n % 5 * 8 + 1)) for n in range(12)
    ]
    view, stops = show(Transcript(tuple(turns))), []
    for step in [1] * 12 + [-1] * 12:
        view.move_by_turn(step)
        stops.append(view.marks.current.block)
        assert 0 <= view.page.y_of(stops[-1], 0) < view.page.height
    assert stops == [*range(1, 12), 11, *range(10, -1, -1), 0]


def test_lines_are_of_reading_length_lists_hang_and_arabic_runs_right_to_left(show):
    sentence = "Set a limit on the cache, which grows a little each week and is safe to clear. "
    view = show(f"{sentence * 3}\n12. {sentence * 2}\nPython هي لغة سهلة")
    view.resize(1800, 400)
    _, prose, listed, arabic = (paragraph.layout for paragraph in paragraphs(view))
    assert 65 <= prose.lineAt(0).textLength() <= 88
    assert prose.lineAt(1).x() == 0
    assert listed.lineAt(1).x() == pytest.approx(listed.lineAt(0).cursorToX(4)[0], abs=1)
    assert arabic.lineAt(0).cursorToX(1)[0] > arabic.lineAt(0).cursorToX(9)[0] > 200
