from importlib import import_module
from pkgutil import iter_modules

from typer.testing import CliRunner

from auditor import cli
from auditor.cli.app import JOBS, app

LISTED = [function for functions in JOBS.values() for function in functions]


def test_every_command_is_listed_under_one_job():
    modules = [import_module(f"auditor.cli.{it.name}") for it in iter_modules(cli.__path__)]
    names = {name for it in modules for name in vars(it) if name.endswith("_command")}
    assert sorted(it.__name__ for it in LISTED) == sorted(names), "List it in `JOBS`."


def test_help_starts_with_a_first_audit_and_cuts_nothing_off():
    lines = CliRunner().invoke(app, ["--help"], terminal_width=80).output.splitlines()
    assert [line[:-1] for line in lines if line.endswith(":")] == ["Options", *JOBS]
    assert lines[lines.index("A first audit:") + 1].split()[0] == "demo"
    assert max(map(len, lines)) <= 80 and not any(line.endswith("...") for line in lines[1:])
