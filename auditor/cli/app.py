"""The commands, by the job that they are for. `auditor NAME` runs the function `NAME_command`."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from auditor import cli
from auditor.cli import (
    classifiers,
    computer,
    files,
    manage,
    metrics,
    pairs,
    release,
    report,
    runs,
    studies,
    team,
    tune,
)


def demo_command() -> None:
    """Open the window on your copy of the sample audit."""
    raise typer.Exit(cli.open_window(demo=True))


JOBS: dict[str, list[Callable[..., None]]] = {
    "A first audit": [
        demo_command,
        files.fetch_command,
        files.import_command,
        computer.open_command,
        metrics.metrics_command,
        report.report_command,
    ],
    "Deciding on a release": [
        release.gate_command,
        release.compare_command,
        release.thresholds_command,
        report.verify_command,
    ],
    "Working as a team": [
        team.packet_command,
        team.merge_command,
        team.team_command,
        team.copy_command,
    ],
    "Calling models": [
        runs.run_command,
        runs.judge_command,
        tune.tune_command,
        runs.runs_command,
        runs.key_command,
    ],
    "Judges that run on this computer": [
        classifiers.detect_command,
        classifiers.classify_command,
        classifiers.train_command,
        classifiers.moderate_command,
    ],
    "Prompts and studies": [
        pairs.pairs_command,
        pairs.pair_command,
        pairs.cohort_command,
        studies.study_command,
        metrics.simulate_command,
    ],
    "Looking after a project": [
        manage.settings_command,
        manage.rubrics_command,
        files.export_command,
        manage.imports_command,
        manage.withdraw_command,
        manage.purge_command,
        manage.rename_command,
        computer.backups_command,
        computer.restore_command,
        computer.desktop_command,
    ],
}
"""A command exists by being listed under its job. `auditor --help` shows them in this order."""


def _name(function: Callable[..., None]) -> str:
    return function.__name__.removesuffix("_command")


def _first_sentence(function: Callable[..., None]) -> str:
    return " ".join((function.__doc__ or "").split()).partition(". ")[0].removesuffix(".") + "."


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Long descriptions wrap, where Typer would cut them off."""
        width = max(map(len, self.commands))
        for job, functions in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(_name(it).ljust(width), _first_sentence(it)) for it in functions]
                )


app = typer.Typer(
    cls=_ByJob, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("judge-auditor"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Audit a model judge's safety verdicts.

    `auditor` alone opens the window, and `auditor PROJECT.audit` opens it on a project.
    """


for _functions in JOBS.values():
    for _function in _functions:
        app.command(_name(_function))(_function)
