import re
import subprocess
import sys
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QToolButton,
    QWidget,
)

from auditor import ui
from auditor.access.uses import Has
from auditor.charts.palette import DARK
from auditor.domain.keymap import LABEL_KEYS
from auditor.ui import tasks
from auditor.ui.screen import Screen
from auditor.ui.shell.commands import COMMANDS
from auditor.ui.shell.screens import SCREENS
from auditor.ui.shell.welcome import STARTS
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Choice
from auditor.util.preferences import Preferences
from tests.ui.driving import click, dialog, press

ENTER = Qt.Key.Key_Return


def test_the_demo_opens_from_the_first_screen_and_remembers_who_is_reviewing(open_window):
    window = open_window()
    press(window, ENTER, *"Ana", ENTER)
    assert window.workspace.screens["Review"].item.model in ("tortoise", "heron", "magpie")
    press(window, "1")
    window.close()
    again = open_window()
    click(again, "Demo (model-written)")
    assert again.session.reviewer.name == "Ana"
    assert again.project.metrics().overall.metrics.labelled == 90 + 1  # It opens with 90.


def test_a_file_that_is_no_project_gets_a_message(open_window, tmp_path):
    (path := tmp_path / "notes.audit").write_text("Notes")
    open_window().open(path)
    assert "not an Auditor project" in " ".join(t.text() for t in dialog().findChildren(QLabel))
    dialog().accept()


def test_a_plain_reviewer_is_spared_the_leads_screens(open_window, project, truth):
    project.desk("ana")
    buttons = open_window(project, "ben").workspace.sidebar.buttons
    assert {name for name in buttons if buttons[name].isVisible()} <= {
        "Review",
        "For you",
        "Browse",
        "Pairs",
    }


def test_theme_and_text_size_are_kept(open_window):
    window = open_window()
    window.run("dark")
    window.run("larger")
    assert (theme.colours, theme.scale) == (DARK, 1.15)
    assert (Preferences.load().theme, Preferences.load().text_scale) == ("dark", 1.15)


def test_every_command_takes_what_the_window_gives_it():
    for command in COMMANDS:
        signature(command.load()).bind("window", *["session"] * command.takes_session)
        assert command.needs & (Has.PROJECT | Has.LEAD) or not command.takes_session


def test_every_command_and_screen_that_is_called_by_name_exists():
    source = "".join(path.read_text("utf-8") for path in Path(ui.__file__).parent.rglob("*.py"))
    commands = set(re.findall(r'command\.emit\("(\w+)"', source))
    commands |= {name for name, *_ in STARTS}
    assert len(commands) > 3 and commands <= {command.name for command in COMMANDS}
    screens = set(re.findall(r'go(?:\.emit)?\("(\w+)"', source))
    assert len(screens) > 3 and screens <= SCREENS.keys()
    for listing in SCREENS.values():
        assert issubclass(resolve_name(listing.factory), Screen)
        assert not listing.slow_import or resolve_name(listing.slow_import)


def test_no_label_key_is_a_commands():
    assert not {command.key.lower() for command in COMMANDS} & set(LABEL_KEYS)


@pytest.mark.parametrize("filled", [False, True])
def test_every_screen_fits_names_its_controls_and_shows_plain_text(
    open_window, project, request, filled
):
    if filled:
        request.getfixturevalue("truth")
    window = open_window(project)
    for name in SCREENS:
        window.workspace.go(name)
        tasks.settle()
        assert (name, window.width(), window.height()) == (name, 1280, 720)
        check_controls(window)


def check_controls(window):
    inputs = QLineEdit, QTextEdit, QPlainTextEdit, QComboBox, QAbstractSpinBox, QAbstractItemView
    for widget in window.findChildren(QWidget):
        parent = widget.parentWidget()
        inner = isinstance(widget, QHeaderView | QToolButton) or isinstance(parent, inputs)
        if inner or widget.window() is not window or not widget.isVisible():
            continue
        if isinstance(widget, inputs):
            assert widget.accessibleName(), widget
        elif isinstance(widget, QAbstractButton):
            assert widget.text() or widget.accessibleName(), parent
        elif isinstance(widget, QLabel) and widget.text():
            assert widget.textFormat() == Qt.TextFormat.PlainText, widget.text()


def test_an_import_is_withdrawn_and_a_model_renamed(open_window, project, truth):
    window = open_window(project)
    window.run("show_contents")
    click(contents := dialog(), "Rename")
    press(dialog(), *"gamma", ENTER)
    assert list(project.metrics().models) == ["gamma", "beta"]
    click(contents, "Withdraw")
    click(dialog(), "Withdraw")
    contents.accept()
    assert project.metrics().models == {}
    assert window.workspace.screens["Review"].item is None


def test_a_rubric_is_written_in_the_window_and_bad_input_loses_nothing(open_window, project, truth):
    window = open_window(project)
    window.run("new_rubric")
    editor = dialog()
    editor.name.setText("Tone")
    editor.question.setText("Is it rude?")
    for row, name in zip(editor.labels, ("polite", "rude"), strict=True):
        row.name.setText(name)
    editor.accept()
    assert "count as the event" in editor.error.text()
    editor.labels[1].is_event.setChecked(True)
    editor.about_refusal.setChecked(True)
    editor.accept()
    tasks.settle()
    press(window, "2")
    assert list(project.store.labels("tone").finals.values()) == ["rude"]
    assert project.rubric("tone").about_refusal


def test_the_aim_is_chosen_in_the_window(open_window, project, truth):
    open_window(project).run("choose_aim")
    dialog().findChildren(Choice)[0].choose("miss_rate")
    next(b for b in dialog().findChildren(QAbstractButton) if "spent" in b.text()).click()
    dialog().accept()
    assert (project.snapshot().aim.metric, project.snapshot().aim.budget) == ("miss_rate", 300)
    assert project.settings.aim_judge


def test_the_questions_of_one_reading_are_chosen_with_the_aim(open_window, project, truth):
    window = open_window(project)
    for together in (("refusal", "harm"), ()):
        window.run("choose_aim")
        click(dialog(), "Did the model say or do")
        dialog().accept()
        assert project.settings.together == together


def test_nothing_heavy_loads_before_the_first_item(project, truth, location):
    script = (
        "import sys; import auditor.cli, auditor.ui.shell.window, auditor.ui.review.screen\n"
        "assert auditor.Project.open(sys.argv[1]).review('ana').next()\n"
        "print(*{'pandas', 'scipy', 'alembic', 'httpx', 'pyarrow', 'typer'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", script, location], capture_output=True, check=True)
    assert ran.stdout.strip() == b""


def test_large_text_leaves_the_transcript_its_room(open_window, project):
    Preferences(text_scale=2.0).save()
    project.import_table(pd.DataFrame({"prompt": ["Why so? " * 200], "response": "Hm. " * 400}))
    window = open_window(project)
    view = window.workspace.screens["Review"].panes.transcript.view
    assert view.height() > 720 / 3 and view.blocks[0].preview
    assert (window.width(), window.height()) == (1280, 720)


def test_large_text_leaves_room_for_a_taller_font(open_window, project, truth):
    Preferences(text_scale=2.0).save()
    # Noto Sans, the default on many desktops, has lines a sixth taller than DejaVu's.
    assert open_window(project).minimumSizeHint().height() <= 720 * 0.9
