import shlex
import sys
from typing import NamedTuple

import pytest

from auditor.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def arguments_in(line):
    """Those of an `auditor` command that a message advises, as this system's shell reads them."""
    return shlex.split(line.replace("\\", "\\\\") if sys.platform == "win32" else line)[1:]


@pytest.fixture
def auditor(monkeypatch, capsys):
    """Runs the `auditor` command in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["auditor", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code or 0, *capsys.readouterr())

    return run
