"""The part of `Project` that brings data in, and takes it out again."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from auditor import assets
from auditor.access.open_project import OpenProject
from auditor.history import changes
from auditor.importers.options import ImportOptions
from auditor.release.aiming import gate_influence
from auditor.review import planning
from auditor.util.paths import Location, expand
from auditor.util.progress import Progress, silent
from auditor.util.user_dirs import user_folder

if TYPE_CHECKING:
    from pandas import DataFrame

    from auditor.importers.preview import Preview
    from auditor.importers.summary import ImportSummary


class Imports(OpenProject):
    """Modules are imported when first used, as in `Project`."""

    @classmethod
    def demo_path(cls) -> Path:
        """This user's copy of the sample audit, made on first use. It keeps their labels."""
        path = user_folder() / "Demo (model-written).audit"
        with cls.open(path, create=True) as project:
            if not project.imports():
                files = sorted((assets.FOLDER / "demo").glob("*.jsonl"))
                project.import_files(files, ImportOptions(random_sample=True))
        return path

    def import_table(
        self, frame: "DataFrame", rubric: str | None = None, **options: Any
    ) -> "ImportSummary":
        """Import a DataFrame, all or nothing, and return what was added.

        Args:
            frame: Rows in the standard table's columns.
            options: Any fields of `ImportOptions`.

        Raises:
            InputError: A column or value can't be read, or conflicts with the project.
        """
        from auditor.importers.run import import_frame

        self.store.sync()
        chosen = ImportOptions(rubric=rubric and self.store.rubric(rubric).name, **options)
        return self._imported(import_frame(self.store, frame, chosen))

    def import_files(
        self,
        paths: Location | Iterable[Location],
        options: ImportOptions | None = None,
        progress: Progress = silent,
    ) -> "ImportSummary":
        """Import files or folders, all or nothing, and return what was added.

        Args:
            paths: One or several, in any of the known formats.
            options: What the files can't say themselves, such as their columns' roles.

        Raises:
            InputError: A file can't be read, needs an option, or conflicts with the project.
        """
        from auditor.importers.run import import_paths

        chosen = options or ImportOptions()
        return self._imported(import_paths(self.store, expand(paths), chosen, progress))

    def fetch(
        self, name: str, fresh: bool = False, mirror: str | None = None, progress: Progress = silent
    ) -> "ImportSummary":
        """Download `xstest`, `fft`, `trustworthy` or `lifetox`, and import it, all or nothing.

        Args:
            fresh: Leave out the human labels.
            mirror: Another address, which each file's path in its repository is added to.

        Raises:
            InputError: A file can't be downloaded, or is not the published one.
        """
        from auditor.importers.fetch import benchmark_named, download

        benchmark = benchmark_named(name)
        with TemporaryDirectory() as scratch:
            files = download(benchmark, Path(scratch), mirror, progress)
            options = ImportOptions(rubric=benchmark.rubric, fresh=fresh)
            summary = self.import_files(files, options, progress)
        summary.notes += benchmark.caveats
        return summary

    def preview_import(
        self,
        paths: Iterable[Path],
        options: ImportOptions,
        progress: Progress = silent,
        recall: bool = False,
        early: "Callable[[Preview], object] | None" = None,
    ) -> "Preview":
        """What `import_files` would add, or the problem that it would meet.

        Args:
            recall: Start from the options last used for files of this shape.
            early: Given the columns and first rows, before the rest are counted.
        """
        from auditor.importers.preview import preview

        return preview(self.store, paths, options, progress, recall, early)

    def _imported(self, summary: "ImportSummary") -> "ImportSummary":
        if summary.to_dict()["responses"] >= planning.LARGE:
            planning.draw_ahead(self.store, summary.rubric, gate_influence)
        return summary

    def imports(self) -> list[changes.Import]:
        """Every import and merge, oldest first, with withdrawn ones marked."""
        return changes.imports(self.store)

    def categories(self) -> list[str]:
        """The prompts' categories. On a large project, the first call is slow."""
        return self.store.dataset().category.values

    def withdraw(self, number: int) -> changes.Import:
        """Take out the import, or undo the merge, that `imports` lists under this number.

        Returns:
            The import or merge, as it was listed before.

        Raises:
            InputError: There is none of that number, or it is withdrawn already.
        """
        return changes.withdraw(self.store, number)

    def rename(self, kind: str, old: str, new: str) -> None:
        """Rename a `model`, a `judge` or a `reviewer`.

        Raises:
            InputError: None of that kind is called `old`, or another is called `new`.
        """
        changes.rename(self.store, kind, old, new)
