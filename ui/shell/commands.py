"""One table of commands, which yields the menus, their keys and the help on keys."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple


class Command(NamedTuple):
    menu: str
    text: str
    run: str
    """`module:function` under `auditor.ui`, by name so that it is imported only when chosen.

    It is called with the window and, if it is in `dialogs`, with the session too."""
    key: str = ""
    needs: str = ""
    """What must be so: a `project` is open; this person is its `lead`, or none is open yet
    (`adding`)."""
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


COMMANDS = (
    Command("&File", "Open a project…", "shell.opening:open_project", "Ctrl+O"),
    Command("&File", "Connect to PostgreSQL…", "shell.opening:connect"),
    Command("&File", "Restore a backup…", "shell.backups:restore_backup"),
    Command("&File", "Open the demo", "shell.opening:demo"),
    Command("&File", "Get a benchmark…", "shell.fetching:fetch"),
    Command("&File", "Import files…", "shell.opening:import_files", "Ctrl+I", "adding", True),
    Command("&File", "Import a folder…", "shell.opening:import_folder", "", "adding"),
    Command("&File", "Add a study…", "dialogs.studies:add_study", "", "lead"),
    Command("&File", "Export data…", "dialogs.export:export_data", "Ctrl+E", "lead"),
    Command("&File", "Close the project", "shell.opening:close_project", "Ctrl+W", "project", True),
    Command("&File", "Quit", "shell.opening:quit_app", "Ctrl+Q"),
    Command("&Project", "Aim of the audit…", "dialogs.aim:choose_aim", "", "lead"),
    Command("&Project", "Imports and names…", "dialogs.contents:show_contents", "", "lead"),
    Command("&Project", "Add a judge…", "dialogs.judges:add_judge", "", "lead"),
    Command("&Project", "Edit this rubric…", "dialogs.rubric:edit_rubric", "", "lead", True),
    Command("&Project", "New rubric…", "dialogs.rubric:new_rubric", "", "lead"),
    Command("&Project", "Switch reviewer…", "shell.opening:switch_reviewer", "", "project", True),
    Command("&View", "Light", "shell.looks:light", separator=True),
    Command("&View", "Dark", "shell.looks:dark"),
    Command("&View", "Follow the system", "shell.looks:system"),
    Command("&View", "Larger text", "shell.looks:larger", "Ctrl++", separator=True),
    Command("&View", "Smaller text", "shell.looks:smaller", "Ctrl+-"),
    Command("&View", "Usual text size", "shell.looks:usual", "Ctrl+0"),
    Command("&View", "Comfort…", "dialogs.comfort:choose_comfort", "", "project", True),
    Command("&Help", "Manual", "shell.manual:show_manual"),
    Command("&Help", "Glossary", "shell.manual:show_glossary"),
    Command("&Help", "Keys", "shell.key_help:show_keys", "F1"),
    Command(
        "&Help", "Add Auditor to my applications", "shell.opening:add_to_desktop", separator=True
    ),
)
