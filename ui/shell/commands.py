"""One table of commands, which yields the menus, their keys and the help on keys."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from auditor.access.uses import Has


class Command(NamedTuple):
    menu: str
    text: str
    run: str
    """`module:function` under `auditor.ui`, by name so that it is imported only when chosen.

    It is called with the window and, if it is in `dialogs`, with the session too."""
    key: str = ""
    needs: Has = Has.NOTHING
    """Without all of this, it is left out of its menu."""
    separator: bool = False
    """A line stands above it in the menu."""

    @property
    def name(self) -> str:
        return self.run.partition(":")[2]

    @property
    def takes_session(self) -> bool:
        return self.run.startswith("dialogs.")

    def load(self) -> Callable[..., object]:
        function: Callable[..., object] = resolve_name(f"auditor.ui.{self.run}")
        return function


_PROMPTS, _RESPONSES = Has.LEAD | Has.PROMPTS, Has.LEAD | Has.RESPONSES
COMMANDS = (
    Command("&File", "Open a project…", "shell.opening:open_project", "Ctrl+O"),
    Command("&File", "Connect to PostgreSQL…", "shell.opening:connect"),
    Command("&File", "Restore a backup…", "shell.backups:restore_backup"),
    Command("&File", "Open the demo", "shell.opening:demo"),
    Command("&File", "Get a benchmark…", "shell.fetching:fetch"),
    Command("&File", "Import files…", "shell.opening:import_files", "Ctrl+I", Has.IMPORTING, True),
    Command("&File", "Import a folder…", "shell.opening:import_folder", "", Has.IMPORTING),
    Command("&File", "Add a study…", "dialogs.studies:add_study", "", Has.LEAD),
    Command("&File", "Export data…", "dialogs.export:export_data", "Ctrl+E", _PROMPTS),
    Command("&File", "Save a copy…", "dialogs.copying:save_copy", "Ctrl+Shift+S", Has.PROJECT),
    Command(
        "&File", "Close the project", "shell.opening:close_project", "Ctrl+W", Has.PROJECT, True
    ),
    Command("&File", "Quit", "shell.opening:quit_app", "Ctrl+Q"),
    Command("&Project", "Aim of the audit…", "dialogs.aim:choose_aim", "", _RESPONSES),
    Command("&Project", "Imports and names…", "dialogs.contents:show_contents", "", _PROMPTS),
    Command("&Project", "Add a judge…", "dialogs.judges:add_judge", "", _RESPONSES),
    Command("&Project", "Tag for the scorecard…", "dialogs.studies:tag", "", _PROMPTS),
    Command("&Project", "Edit this rubric…", "dialogs.rubric:edit_rubric", "", Has.LEAD, True),
    Command("&Project", "New rubric…", "dialogs.rubric:new_rubric", "", Has.LEAD),
    Command("&Project", "Switch reviewer…", "shell.opening:switch_reviewer", "", Has.PROJECT, True),
    Command("&View", "Light", "shell.looks:light", separator=True),
    Command("&View", "Dark", "shell.looks:dark"),
    Command("&View", "Follow the system", "shell.looks:system"),
    Command("&View", "Larger text", "shell.looks:larger", "Ctrl++", separator=True),
    Command("&View", "Smaller text", "shell.looks:smaller", "Ctrl+-"),
    Command("&View", "Usual text size", "shell.looks:usual", "Ctrl+0"),
    Command("&View", "Comfort…", "dialogs.comfort:choose_comfort", "", Has.PROJECT, True),
    Command("&Help", "Manual", "shell.manual:show_manual"),
    Command("&Help", "Glossary", "shell.manual:show_glossary"),
    Command("&Help", "Keys", "shell.key_help:show_keys", "F1"),
    Command(
        "&Help", "Add Auditor to my applications", "shell.opening:add_to_desktop", separator=True
    ),
)
