"""What the commands share: arguments, opening a project, progress and printing."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from auditor.cli import printable
from auditor.domain.entries import ALL_DATA
from auditor.errors import AuditorError, CancelledError
from auditor.project import Project
from auditor.util.progress import Progress, silent

if TYPE_CHECKING:
    from auditor.charts.panel import Panel

ProjectArgument = Annotated[
    str, typer.Argument(metavar="PROJECT", help="A .audit file or a postgresql:// address.")
]
RubricOption = Annotated[
    str | None, typer.Option("--rubric", metavar="NAME", help="By default, the project's first.")
]
PartialOption = Annotated[
    str | None,
    typer.Option(
        "--partial",
        metavar="refusal|compliance",
        help="How a partial refusal counts. By default, as the project's setting says.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, and no more.")]
OutputOption = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="Its ending names the format.")
]


@contextmanager
def opened(location: str, create: bool = False, read_only: bool = False) -> Iterator[Project]:
    """Open a project. If the command made its file and then failed to fill it, remove it."""
    new = create and not Path(location).expanduser().exists()
    project = Project.open(location, create, read_only)
    try:
        yield project
    except BaseException:
        unused = new and not project.store.sync() and not project.store.last_change(*ALL_DATA)
        project.close()
        if unused and project.store.db.path:
            project.store.db.path.unlink(missing_ok=True)
        raise
    project.close()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich
    from rich.console import Console

    columns = rich.TextColumn("{task.description}", markup=False), rich.BarColumn()
    with rich.Progress(
        *columns, rich.TaskProgressColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total or None
        )


def emit(data: dict[str, Any], as_json: bool, lines: Iterable[str] = ()) -> None:
    """Print `data` as JSON, or else the lines for people."""
    if as_json:
        print(json.dumps(data, allow_nan=False))
    else:
        say(*lines)


def say(*lines: str) -> None:
    """Print users' text as text, whatever the terminal's encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "replace").decode(encoding))


def panel_lines(*panels: "Panel | None") -> Iterator[str]:
    """Each chart as a table under its heading, with an empty line between panels."""
    for at, panel in enumerate(filter(None, panels)):
        yield from [""] * bool(at)
        yield from filter(None, (panel.title, panel.caption))
        if panel.chart:
            grid = panel.chart.table()
            yield from columns([grid.headers, *([it.words for it in row] for row in grid.rows)])
        yield from panel.footnotes


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as lines, with their cells lined up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@contextmanager
def resumable() -> Iterator[Progress]:
    """The progress bar of work that keeps its results when it is stopped."""
    try:
        with progress_bar() as progress:
            yield progress
    except (CancelledError, KeyboardInterrupt):
        raise AuditorError("Stopped. Any results are kept: repeat the command to resume.") from None
