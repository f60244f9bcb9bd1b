import sqlite3
from contextlib import closing

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from auditor.db import patience
from auditor.db.faults import DAMAGED
from auditor.errors import StoreError
from auditor.ui import tasks
from auditor.ui.problems import describe
from auditor.ui.shell.busy import WaitSign, show_wait
from auditor.ui.shell.screens import SCREENS
from auditor.ui.shell.window import Window
from auditor.util import waiting
from tests.ui.driving import dialog, press, words


@pytest.mark.parametrize("x", [12, 90])
def test_opting_out_by_the_box_or_the_name_takes_the_item_away(project, truth, open_window, x):
    window = open_window(project)
    screen = window.workspace.screens["Review"]
    category = screen.item.category
    window.run("choose_comfort")
    listed = dialog().categories
    (item,) = listed.findItems(category, Qt.MatchFlag.MatchExactly)
    box = listed.visualItemRect(item)
    point = QPoint(box.left() + x, box.center().y())
    QTest.mouseClick(listed.viewport(), Qt.MouseButton.LeftButton, pos=point)
    dialog().accept()
    tasks.settle()
    assert window.session.reviewer.avoided == [category]
    assert screen.item.category != category


def test_help_opens_the_glossary_and_follows_links(open_window):
    open_window().run("show_glossary")
    manual = dialog()
    assert "no better than chance" in manual.text.toPlainText()
    manual.follow(QUrl("review.md#browse"))
    assert manual.text.toPlainText().startswith("Reviewing")
    assert manual.text.verticalScrollBar().value() > 0
    manual.search.setText("pgpassword")
    assert manual.text.textCursor().selectedText() == "PGPASSWORD"


@pytest.mark.parametrize(
    ("name", "page"), [("ana", "Your first audit"), ("ben", "A guide for reviewers")]
)
def test_help_opens_on_the_page_for_a_lead_or_a_reviewer(project, truth, open_window, name, page):
    project.desk("ana")
    open_window(project, name).run("show_manual")
    text = dialog().text
    assert text.toPlainText().startswith(page)
    pictures = [it.toImageFormat() for it in text.document().allFormats() if it.isImageFormat()]
    assert pictures
    for picture in pictures:
        assert text.loadResource(QTextDocument.ResourceType.ImageResource, QUrl(picture.name()))
    assert text.horizontalScrollBar().maximum() == 0


def test_the_window_fits_a_small_screen_and_keeps_its_size(project, truth, open_window):
    window = open_window(project)
    for name in SCREENS:
        window.workspace.go(name)
        tasks.settle()
    least = window.minimumSizeHint()
    assert least.width() <= 1264 and least.height() <= 640
    first = Window()
    first.show_as_last_time()
    assert first.isMaximized()
    first.showNormal()
    first.resize(740, 610)
    first.close()
    again = Window()
    again.show_as_last_time()
    assert (again.width(), again.height(), again.isMaximized()) == (740, 610, False)
    again.close()


@pytest.fixture
def other_writer(location):
    with closing(sqlite3.connect(location, isolation_level=None, timeout=5)) as connection:
        yield connection


def test_a_key_that_must_wait_leaves_the_window_live_and_is_saved(
    project, truth, open_window, other_writer
):
    window, signs = open_window(project), []

    def meanwhile():
        signs.append(words(window))
        QTest.mouseClick(window.workspace.sidebar.buttons["Browse"], Qt.MouseButton.LeftButton)
        QTest.keyClicks(window.focusWidget(), "nhm")
        other_writer.execute("COMMIT")

    def told(seconds):
        if not signs:
            QTimer.singleShot(0, meanwhile)
        show_wait(seconds)

    other_writer.execute("BEGIN IMMEDIATE")
    with waiting.reported_to(told):
        press(window, "1")
    assert "perhaps an import" in signs[0] and not window.findChild(WaitSign).isVisible()
    assert project.info.labelled("refusal") == 1 and window.workspace.current == "Review"
    assert window.workspace.screens["Review"].panes.note.text() == "hm"


def test_escape_stops_the_wait_and_keeps_the_item(project, truth, open_window, other_writer):
    window = open_window(project)
    item = window.workspace.screens["Review"].item

    def told(seconds):
        QTimer.singleShot(0, lambda: QTest.keyClick(window, Qt.Key.Key_Escape))
        show_wait(seconds)

    other_writer.execute("BEGIN IMMEDIATE")
    with waiting.reported_to(told):
        QTest.keyClick(window.focusWidget(), "1")
    other_writer.execute("COMMIT")
    assert "You stopped waiting" in words(dialog()) and not project.info.labelled("refusal")
    assert window.workspace.screens["Review"].item == item


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_opening_during_an_import_waits_in_view(
    project, location, open_window, other_writer, qtbot, monkeypatch, lock
):
    monkeypatch.setattr(patience, "BUSY_SECONDS", 0.3)  # It goes on waiting after that.
    window = open_window()
    other_writer.execute(f"BEGIN {lock}")
    window.open(location)
    qtbot.waitUntil(lambda: "an import" in words(QApplication.activeModalWidget() or window))
    other_writer.execute("COMMIT")
    tasks.settle()
    assert window.project.info.id == project.info.id


def test_an_error_names_the_menu_entry_and_not_the_command_beside_it():
    said = describe(StoreError(DAMAGED.format(name="a.audit")))
    assert "use File ▸ Restore a backup. If" in said and "auditor" not in said
