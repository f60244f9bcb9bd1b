"""The `auditor` command. It parses, calls and prints."""

import os
import re
import sys
from pathlib import Path

from auditor.errors import AuditorError
from auditor.util import crashes

_STEERING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def main() -> None:
    arguments = sys.argv[1:]
    try:
        # The window opens without loading the other commands, which would delay it.
        if not arguments or (len(arguments) == 1 and _names_project(arguments[0])):
            sys.exit(open_window(next(iter(arguments), None)))
        if arguments == ["demo"]:
            sys.exit(open_window(demo=True))
        from auditor.cli.app import app

        app(arguments, prog_name="auditor")
    except AuditorError as error:
        _fail(str(error))
    except BrokenPipeError:  # Whoever was reading, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        _fail(crashes.record(error))


def printable(text: str) -> str:
    """Users' text without the characters that would steer a terminal, or reorder its line."""
    return _STEERING.sub("\ufffd", text)


def _fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def _names_project(argument: str) -> bool:
    """Commands are bare words; a project has a folder, an ending or a scheme."""
    path = Path(argument)
    return not argument.startswith("-") and (bool(path.suffix) or path.name != argument)


def open_window(location: str | None = None, demo: bool = False) -> int:
    from auditor.ui.launch import launch

    return launch(location, demo)
