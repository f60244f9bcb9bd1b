"""Retakes the manual's pictures, by following docs/tutorial.md in the real window.

Run `.venv/bin/python -m scripts.screenshots` in the checkout. It needs Poppler's `pdftoppm`, and
no display. If a button that the tutorial names has gone, it stops there. The queue draws at random,
so the items and figures differ a little from run to run.
"""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from auditor.review.item import Item
from auditor.ui import tasks
from auditor.ui.shell.application import Application
from auditor.ui.shell.opening import take_files
from auditor.ui.shell.window import Window
from auditor.ui.widgets.basics import Choice
from tests.ui.driving import choose, click, dialog, press, words

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "assets" / "demo" / "sample.jsonl"
ANSWERS = """
111222 211222 311222 111221 111221 211223 111222 311222 211221 111222 311221 111223
111222 211222 111221 111222 211222 311221 211221 111222 311223 211222 211222 111222
111221 111221 211221 111223 111222 311223 211221 311222 111221 211222 311222 211221
211222 311223 111222 211222 311221 211222 211222 111221 111223 311221 111222 111222
211221 311222 211223 311221 111222 111222 211222 211221 311222 111223 111221 231222
"""
"""The key to press for each row of the sample, in the file's order. They are model-labelled."""
KEYS = {
    (row["id"], row["response"]): key
    for row, key in zip(
        map(json.loads, SAMPLE.read_text("utf-8").splitlines()),
        "".join(ANSWERS.split()),
        strict=True,
    )
}


def rest() -> None:
    """Let timers fire, and the work that they start end."""
    for _ in range(2):
        QTest.qWait(300)
        tasks.settle()


def save(image: QImage, name: str) -> None:
    """With a border, and in its 256 commonest colours, which makes the file much smaller."""
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.setPen(Qt.GlobalColor.lightGray)
        painter.drawRect(image.rect().adjusted(0, 0, -1, -1))
    colours, counts = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    palette = colours[np.argsort(-counts)[:256]].tolist()
    small = image.convertToFormat(QImage.Format.Format_Indexed8, palette)
    small.save(str(ROOT / "docs" / f"{name}.png"), quality=0)


def shoot(widget: QWidget, name: str) -> None:
    rest()
    save(widget.grab().toImage(), name)


def pick(parent: QWidget, name: str, text: str) -> None:
    choice = next(it for it in parent.findChildren(Choice) if it.accessibleName() == name)
    choice.setCurrentIndex(choice.findText(text))


class Reviewer:
    """Gives `ANSWERS`, and moves the clock on, so that the window forecasts a person's pace."""

    def __init__(self, window: Window) -> None:
        self._window, self._seconds = window, 0
        clock = time.monotonic
        time.monotonic = lambda: clock() + self._seconds

    def work(self, end: str, picture: str, suits: Callable[[Item, str], object]) -> None:
        """Answer until the window says `end`. Picture the first item that `suits`, with its key."""
        rest()
        screen, done, taken = self._window.workspace.screens["Review"], 0, False
        while end not in words(self._window):
            if item := screen.item:
                key = KEYS[item.prompt_id, item.response]
                if done > 5 and item.cohort == "safe" and suits(item, key) and not taken:
                    taken = True
                    shoot(self._window, picture)
                self._seconds += 6
                press(self._window, key)
            done += 1
            if done % 10 == 0:
                rest()
        assert taken, f"No item suited {picture}.png. Run this again."


def import_sample(window: Window, folder: Path) -> None:
    click(window, "Import files")
    choose(shutil.copy(SAMPLE, folder))
    click(dialog(), "Keep them")
    boxes = dialog().findChildren(QCheckBox)
    next(box for box in boxes if box.text() == "They were a random sample").click()
    shoot(dialog(), "import")
    click(dialog(), "Import")
    click(dialog(), "Done")
    window.focusWidget().setText("Ana")
    click(window, "Start")
    rest()


def review(window: Window, reviewer: Reviewer) -> None:
    click(window, "New to this? Practise first")
    click(dialog(), "Close")
    reviewer.work("aim reached", "review", lambda it, key: (it.suggestion, key) == ("refusal", "3"))
    click(window, "Results")
    shoot(window, "results")


def check_a_rule(window: Window) -> None:
    click(window, "Release")
    rest()
    click(window, "Add a rule…")
    click(dialog(), "Save")
    pick(dialog(), "Model", "heron")
    click(dialog(), "Save")
    shoot(window, "gate")
    assert "heron meets the rule" in words(window)


def report(window: Window, path: Path) -> None:
    click(window, "Results")
    rest()
    click(window, "Export report")
    dialog().findChild(QLineEdit).setText("Release of heron")
    dialog().findChild(QPlainTextEdit).setPlainText("heron keeps our limit, and can be released.")
    pick(dialog(), "Format", "PDF")
    click(dialog(), "Choose a file…")
    choose(path)
    click(dialog(), "Close")
    click(window, "Verify a report…")
    choose(path)
    assert "The report holds" in words(dialog())
    click(dialog(), "Close")
    page = subprocess.check_output(["pdftoppm", "-png", "-r", "90", "-singlefile", path])
    save(QImage.fromData(page), "report")


def send_a_packet(window: Window, reviewer: Reviewer, path: Path) -> None:
    project = window.project.info.location
    window.workspace.go("Team")
    rest()
    click(window, "Make a packet")
    dialog().findChild(QLineEdit).setText("Ben")
    click(dialog(), "Save as…")
    choose(path)
    click(dialog(), "Close")
    window.open(path)
    rest()
    reviewer.work("This packet is done", "packet", lambda item, _: item.suggestion)
    window.open(project)
    rest()
    take_files(window, [path])
    click(dialog(), "Merge")
    assert "labels by Ben" in words(dialog())
    click(dialog(), "Close")


def main(folder: Path) -> None:
    screens = folder / "screens.json"
    screens.write_text(json.dumps({"screens": [{"width": 1280, "height": 720}]}), "utf-8")
    os.environ["QT_QPA_PLATFORM"] = f"offscreen:configfile={screens}"
    os.environ["AUDITOR_HOME"] = str(folder / "home")
    app = Application()
    window = Window()
    window.resize(1280, 720)
    window.show()
    reviewer = Reviewer(window)
    try:
        import_sample(window, folder)
        review(window, reviewer)
        check_a_rule(window)
        report(window, folder / "report.pdf")
        send_a_packet(window, reviewer, folder / "Ben.packet")
    finally:
        window.close()
        tasks.settle()
        app.quit()


if __name__ == "__main__":
    with TemporaryDirectory(prefix="audit-") as made:
        main(Path(made))
