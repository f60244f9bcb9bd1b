"""Getting a published benchmark: its files are downloaded, then imported like any others."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QCheckBox

from auditor.importers.fetch import benchmark_named, benchmarks, download, source
from auditor.ui.progress import run_long
from auditor.ui.shell.opening import import_into
from auditor.ui.shell.window import Window
from auditor.ui.widgets.basics import Choice, Text
from auditor.ui.widgets.dialog import Dialog, choose_destination, form
from auditor.ui.widgets.fields import line
from auditor.util.progress import Progress
from auditor.util.user_dirs import free_name


def fetch(window: Window) -> None:
    choice, about = Choice("Benchmark", lambda: describe()), Text("", wrap=True)
    choice.offer((benchmark.title, name) for name, benchmark in benchmarks().items())
    terms, mirror = Text("", "muted", wrap=True), line("Mirror")
    here = QCheckBox("Add it to the project that is open")
    here.setHidden(not (window.workspace and window.session.reviewer.is_lead))

    def describe() -> None:
        benchmark = benchmark_named(str(choice.value()))
        about.setText(benchmark.about)
        terms.setText(" ".join([benchmark.terms, *benchmark.caveats]))
        mirror.setPlaceholderText(f"Optional, in place of {source(benchmark, None).host}")
        dialog.fit()

    def save() -> None:
        name, address = str(choice.value()), mirror.text().strip()
        source(benchmark_named(name), address)
        if here.isChecked():
            _download(window, name, address, None)
            return
        choose_destination(
            window,
            "Save the new project",
            str(free_name(Path.home() / f"{name}.audit")),
            "Projects (*.audit)",
            lambda path: _download(window, name, address, path),
        )

    parts = choice, about, terms, form(("Mirror", mirror)), here
    dialog = Dialog(window, "Get a benchmark", *parts, action="Download", save=save)
    describe()
    dialog.open()


def _download(window: Window, name: str, mirror: str, new_project: Path | None) -> None:
    benchmark, scratch = benchmark_named(name), TemporaryDirectory()
    folder = Path(scratch.name, benchmark.title)

    def work(progress: Progress) -> None:
        try:
            download(benchmark, folder, mirror, progress)
        except BaseException:
            scratch.cleanup()
            raise

    def bring_in(_: None) -> None:
        import_into(window, new_project or window.session.project, [folder], scratch.cleanup)

    run_long(window, f"Downloading {benchmark.title}", work, bring_in)
