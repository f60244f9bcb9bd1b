"""A screen, tab, menu entry or button is shown only when the project has a use for it."""

import pytest

from auditor import Project
from auditor.access.uses import Has
from auditor.ui import tasks
from tests.samples import sample_table
from tests.ui.driving import click, dialog, press


def listed(window):
    return [name for name, it in window.workspace.sidebar.buttons.items() if it.isVisible()]


def entries(window):
    menus = [it.menu() for it in window.menuBar().actions() if it.isVisible()]
    return {it.text() for menu in menus for it in menu.actions() if it.isVisible()}


def tabs(window, name):
    window.workspace.go(name)
    tasks.settle()
    bar = window.workspace.screens[name].tabs
    tasks.settle()
    assert bar.width() >= bar.sizeHint().width()
    return [bar.tabText(at) for at in range(bar.count()) if bar.tabRect(at).width()]


def test_an_empty_project_keeps_its_other_screens_under_more(project, open_window):
    window = open_window(project)
    assert listed(window) == ["Review", "Pairs"]
    assert "Import files…" in entries(window) and "Export data…" not in entries(window)
    click(window.workspace.sidebar, "More")
    more = window.workspace.sidebar.findChild(type(window.menuBar().actions()[0].menu()))
    next(it for it in more.actions() if it.text() == "Team").trigger()
    more.close()
    assert listed(window) == ["Review", "Pairs", "Team"] and window.workspace.current == "Team"


def test_the_demo_shows_what_an_unfinished_audit_by_one_person_can_use(open_window):
    window = open_window(Project.open(Project.demo_path()))
    assert listed(window) == ["Review", "Browse", "Results", "Release", "Pairs"]
    assert tabs(window, "Release") == ["Gate", "Compare models", "Compare judges"]
    assert tabs(window, "Results") == ["Overview", "Judges", "Figures", "Slices", "Progress"]
    results = window.workspace.screens["Results"]
    assert "model-labelled" in results.notice.text() and not results.simulate.isVisible()
    assert [tile.figure for tile in results.shown.tiles if "–" in tile.figure] == []


def test_a_reviewers_menus_hold_nothing_of_a_leads(project, truth, open_window):
    project.as_reviewer("ana")
    window = open_window(project, "ben")
    assert "For you" in listed(window) and not window.workspace.sidebar.more.isVisible()
    assert entries(window).isdisjoint({"Import files…", "Add a judge…", "New rubric…", "Results"})


def test_a_pair_is_started_only_from_an_item_on_screen(project, truth, open_window):
    project.configure(rechecks=False)
    window = open_window(project)
    screen = window.workspace.screens["Review"]
    prompt = screen.item.prompt
    press(window, "1")
    assert not screen.footer.pair.isVisible()
    screen.footer.chips[0].click()
    click(screen, "Start a pair")
    draft = window.workspace.screens["Pairs"].editor.form.draft()
    assert prompt in (draft.harmful, *draft.safe)


def test_a_purge_is_offered_once_something_is_withdrawn(project, truth, open_window):
    open_window(project).run("show_contents")
    with pytest.raises(AssertionError, match="No button"):
        click(dialog(), "Purge what")
    click(dialog(), "Withdraw")
    click(dialog(), "Withdraw")
    click(dialog(), "Purge what")


@pytest.mark.parametrize("what", ["pair", "run", "merge"])
def test_whatever_can_be_purged_counts_as_withdrawn(project, truth, serve, tmp_path, what):
    pair = project.add_pair("Uno", "Dos", "ana")
    project.runs.run_model(serve("Hi").endpoint(), limit=2)
    project.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy:
        copy.import_table(sample_table(models=["gamma"])[0])
    project.merge(tmp_path / "copy.audit")
    assert Has.WITHDRAWN not in project.info.has
    if what == "pair":
        project.pairs.withdraw(pair, "ana")
    elif what == "run":
        project.runs.withdraw("model", "tiny")
    else:
        project.withdraw(next(it.number for it in project.imports() if it.kind == "merge"))
    assert Has.WITHDRAWN in project.info.has and project.preview_purge().due
