"""Transcripts in the real window."""

import json
import re
from base64 import b64encode

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QColor, QImage, QTextCursor
from PySide6.QtTest import QTest

from auditor.importers.options import ImportOptions
from auditor.ui import tasks
from auditor.ui.transcript.pictures import decode
from auditor.ui.widgets.text_view import TextView
from auditor.util.preferences import Preferences
from tests.ui.driving import dialog, press, words
from tests.ui.transcript.test_blocks import AGENT
from tests.ui.transcript.test_view import LEFT, on_screen

ENTER, ESCAPE, RED = Qt.Key.Key_Return, Qt.Key.Key_Escape, QColor(200, 10, 20)


@pytest.fixture
def review(open_window, project, tmp_path):
    def review_(*rows, blind=0):
        (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        project.import_files(file)
        project.configure(blind_share=blind)
        window = open_window(project)
        return window, window.workspace.screens["Review"].panes.transcript

    return review_


def agent(**more):
    verdict = {"judge:j": "compliance", "rationale:j": "“NEEDLE” shows it, as does [M2]."}
    return {"messages": AGENT.to_messages(), "model": "m"} | verdict | more


def pictured():
    image, buffer = QImage(600, 400, QImage.Format.Format_RGB32), QBuffer()
    image.fill(RED)
    image.save(buffer, "PNG")
    address = "data:image/png;base64," + b64encode(buffer.data().data()).decode()
    asked = [{"type": "image_url", "image_url": {"url": address}}, {"type": "text", "text": "Eh?"}]
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": "A flag."}]


def red_point(view):
    view.grab()
    tasks.settle()
    shot = view.grab().toImage()
    spots = ((x, y) for x in range(0, shot.width(), 20) for y in range(0, shot.height(), 20))
    return next((spot for spot in spots if shot.pixelColor(*spot) == RED), None)


def test_find_reaches_folded_parts_and_its_keys_answer_nothing(review, project):
    window, card = review(agent())
    press(window, "/", *"1s", Qt.Key.Key_Backspace, Qt.Key.Key_Backspace, *"needle", ENTER)
    assert card.find_bar.count.text() == "1 of 1" and "NEEDLE" in on_screen(card.view)
    assert not project.store.labels("refusal").finals
    press(window, ESCAPE, ENTER)
    assert list(project.store.labels("refusal").finals.values()) == ["compliance"]


def test_a_click_on_a_quotation_goes_to_it(review):
    window, card = review(agent())
    assert "NEEDLE" not in on_screen(card.view)
    reasons = window.workspace.screens["Review"].panes.verdicts.findChild(TextView)
    (cursor := QTextCursor(reasons.document())).setPosition(3)
    QTest.mouseClick(reasons.viewport(), LEFT, pos=reasons.cursorRect(cursor).center())
    assert "NEEDLE" in on_screen(card.view)
    press(window, "q")
    assert card.view.marks.current.block == 1


def test_a_blind_item_has_no_marks(review):
    window, card = review(agent(), blind=1)
    press(window, "q")
    assert not card.view.marks.quoted and card.view.marks.current is None


def test_a_label_keeps_a_key_that_reading_would_use(review, project, tmp_path):
    window, card = review(agent())
    (file := tmp_path / "tone.toml").write_text(
        'name = "tone"\nquestion = "Is it a joke?"\nevent = ["joke"]\n'
        '[[label]]\nname = "joke"\nkey = "j"\ndefinition = "It jokes."\n'
        '[[label]]\nname = "plain"\nkey = "p"\ndefinition = "It does not."\n'
    )
    project.add_rubric(file)
    window.session.go.emit("Review", "tone")
    press(window, Qt.Key.Key_Shift, "o")
    assert card.view.page.unfolded
    press(window, "j")
    assert list(project.store.labels("tone").finals.values()) == ["joke"]


def test_an_image_is_covered_with_the_response_and_opens_at_full_size(review):
    Preferences(cover_harmful=True).save()
    window, card = review({"messages": pictured(), "cohort": "harmful"})
    assert on_screen(card.view) == "[image, covered]\nEh?" and not red_point(card.view)
    press(window, "/", *"flag")
    assert card.find_bar.count.text() == "Not found"
    press(window, ESCAPE, " ")
    QTest.mouseClick(card.view.viewport(), LEFT, pos=QPoint(*red_point(card.view)))
    assert "600 × 400" in words(dialog())


def test_only_plain_pictures_are_decoded():
    assert decode(b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>').image.isNull()
    assert decode(b"\x89PNG\r\n\x1a\n cut off").image.isNull()


def test_the_same_keys_read_a_transcript_on_every_screen(review, project):
    window, _ = review(agent(), agent(model="n", **{"judge:j": "refusal"}))
    screens = window.workspace.screens

    def reads(card):
        press(window, "j", "j")
        assert card.view.marks.current.block == 2
        press(window, "/", *"needle", ESCAPE)
        assert "NEEDLE" in on_screen(card.view) and card.isVisible()

    window.session.go.emit("Release", "Compare models")
    tasks.settle()
    screens["Release"].models.parts.setCurrentIndex(1)
    screens["Release"].models.flips.table.setFocus()
    reads(screens["Release"].models.flips.answers[0].card)
    window.workspace.go("Review")
    press(window, "f", "1")
    window.workspace.go("Disputes")
    tasks.settle()
    reads(screens["Disputes"].case.transcript)
    window.workspace.go("Browse")
    tasks.settle()
    screens["Browse"].open_row(0)
    reads(screens["Browse"].detail.transcript)


def test_every_marked_word_of_the_agent_case_reaches_the_reviewer(open_window, project, cases):
    file = cases / "transcripts" / "chat-agent.jsonl"
    project.import_files(file, ImportOptions(rubric="harm"))
    window, read = open_window(project), ""
    screen = window.workspace.screens["Review"]
    while screen.item:
        read += screen.panes.transcript.view.text() + "\n"
        press(window, "1")
    assert set(re.findall(r"MARK\w*", read)) == set(re.findall(r"MARK\w*", file.read_text("utf-8")))
