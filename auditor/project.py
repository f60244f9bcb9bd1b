"""The public face. It hands each job to the module that does it.

Those modules are imported when first used, so that opening a project stays quick.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

from auditor import assets
from auditor.access.info import ProjectInfo
from auditor.access.reviewer import ReviewerAccess
from auditor.db import dialects
from auditor.domain.rubrics import Rubric
from auditor.domain.settings import Settings
from auditor.history import backups, changes, people
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.worker import Worker
from auditor.release.aiming import gate_influence
from auditor.review import planning
from auditor.review.editor import ItemEditor
from auditor.review.session import Review
from auditor.util.progress import Progress, silent
from auditor.util.user_dirs import user_folder

if TYPE_CHECKING:
    from pandas import DataFrame

    from auditor.importers.options import ImportOptions
    from auditor.importers.preview import Preview
    from auditor.importers.summary import ImportSummary
    from auditor.judges.local.api import Classifiers
    from auditor.pairs.api import Pair, Pairs
    from auditor.release.api import Release
    from auditor.report.verify import Verification
    from auditor.results.model import Results
    from auditor.runs.api import Runs
    from auditor.stats.sampling.simulate import Simulation
    from auditor.studies.api import Studies
    from auditor.team.figures import Team
    from auditor.team.merge_filter import Change
    from auditor.team.merge_summary import Merged
    from auditor.team.merging import Origin

Location = str | os.PathLike[str]


class Project:
    """An audit: a `.audit` file, a packet, or a PostgreSQL database."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.worker = Worker(store)
        self.info = ProjectInfo(store)
        self._reviews: WeakSet[Review] = WeakSet()

    @classmethod
    def open(cls, location: Location, create: bool = False) -> Self:
        return cls(Store.open(os.fspath(location), create))

    @classmethod
    def demo_path(cls) -> Path:
        """This user's copy of the sample audit, made on first use. It keeps their labels."""
        path = user_folder() / "Demo (model-written).audit"
        with cls.open(path, create=True) as project:
            if not project.imports():
                project.import_files(assets.FOLDER / "demo" / "sample.jsonl")
        return path

    @staticmethod
    def address(url: str, password: str) -> str:
        """A PostgreSQL address with a password in it, whatever signs the password holds."""
        return dialects.with_password(url, password)

    def stop(self) -> None:
        """Give back any items that reviewers hold, and end the worker. `close` does this too."""
        for review in list(self._reviews):
            review.close()
        self.worker.close()

    def close(self) -> None:
        self.stop()
        self.store.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # For a program that stays open

    def sync(self) -> bool:
        """Read what other processes have written, and return whether there was any."""
        return self.store.sync()

    def start_worker(self) -> None:
        """From now on, do slow sums in a second process, where they can't stall this one."""
        self.worker.start()

    def keep_journal(self) -> None:
        """From now on, keep a second copy of each label, which a restored backup adds back."""
        backups.start_journal(self.store)

    def back_up(self, while_reviewing: bool = False) -> None:
        """Back up a project file, if it has changed since its last backup.

        Args:
            while_reviewing: Leave it to the worker, and skip a file too large to copy quickly.

        Raises:
            StoreError: The backup can't be written.
        """
        if while_reviewing:
            self.worker.call(backups.back_up, only_if_quick=True)
        else:
            backups.back_up(self.store)

    # Bringing data in

    def import_table(
        self, frame: "DataFrame", rubric: str | None = None, **options: Any
    ) -> "ImportSummary":
        """Import a DataFrame in the standard table's columns. `options` are `ImportOptions`'."""
        from auditor.importers.options import ImportOptions
        from auditor.importers.run import import_frame

        chosen = ImportOptions(rubric=self._rubric_name(rubric), **options)
        return self._imported(import_frame(self.store, frame, chosen))

    def import_files(
        self,
        paths: Location | Iterable[Location],
        options: "ImportOptions | None" = None,
        progress: Progress = silent,
    ) -> "ImportSummary":
        """Import files or folders, all or nothing."""
        from auditor.importers.options import ImportOptions
        from auditor.importers.run import import_paths

        chosen = options or ImportOptions()
        return self._imported(import_paths(self.store, _paths(paths), chosen, progress))

    def preview_import(
        self,
        paths: Iterable[Path],
        options: "ImportOptions",
        progress: Progress = silent,
        recall: bool = False,
        early: "Callable[[Preview], object] | None" = None,
    ) -> "Preview":
        """What `import_files` would add, or the problem that it would meet. Nothing is written.

        Args:
            paths: Files or folders.
            options: How to read them.
            progress: Told of each step.
            recall: Start from the answers last given for files of this shape.
            early: Given the columns and first rows, before the rest are counted.
        """
        from auditor.importers.preview import preview

        return preview(self.store, paths, options, progress, recall, early)

    def _imported(self, summary: "ImportSummary") -> "ImportSummary":
        if summary.to_dict()["responses"] >= planning.LARGE:
            planning.draw_ahead(self.store, summary.rubric, gate_influence)
        return summary

    def add_built_in_judge(self, kind: str = "detector", progress: Progress = silent) -> int:
        """Add the verdicts of `detector` or `string-match`, and give their number."""
        from auditor.judges.kinds import built_in_judge
        from auditor.judges.runner import run_judge

        return run_judge(self.snapshot("refusal"), built_in_judge(kind), progress).counts.total()

    def imports(self) -> list[changes.Import]:
        return changes.imports(self.store)

    def categories(self) -> list[str]:
        """The prompts' categories. On a large project, the first call is slow."""
        return self.store.dataset().category.values

    def withdraw(self, number: int) -> changes.Import:
        """Take out the import, or undo the merge, that `imports` lists under this number."""
        return changes.withdraw(self.store, number)

    def rename(self, kind: str, old: str, new: str) -> None:
        """Rename a `model`, a `judge` or a `reviewer`."""
        changes.rename(self.store, kind, old, new)

    # Settings and rubrics

    @property
    def settings(self) -> Settings:
        self.store.sync()
        return self.store.settings

    def configure(self, author: int | None = None, **settings: Any) -> None:
        changes.configure(self.store, settings, author)

    def rubric(self, name: str | None = None) -> Rubric:
        self.store.sync()
        return self.store.rubric(name)

    def add_rubric(
        self, rubric: Rubric | Mapping[str, Any] | Location, author: int | None = None
    ) -> Rubric:
        """Add a rubric, or a new version of one, from a TOML file or a mapping in its layout."""
        if isinstance(rubric, Mapping):
            rubric = Rubric.from_dict(rubric)
        elif not isinstance(rubric, Rubric):
            rubric = Rubric.read(Path(rubric))
        changes.save_rubric(self.store, rubric, author)
        return rubric

    def _rubric_name(self, rubric: str | None) -> str | None:
        return rubric and self.rubric(rubric).name

    # Reviewing

    def review(
        self,
        reviewer: str,
        rubric: str | None = None,
        seed: int | None = None,
        queue: str = "audit",
        judge: str | None = None,
    ) -> Review:
        """A reviewer's queue: `audit`, the likeliest `mistakes` of `judge`, or `practice`."""
        name = self.rubric(rubric).name
        person = people.join(self.store, reviewer)
        review = Review(self.store, self.worker, gate_influence, person, name, seed, queue, judge)
        self._reviews.add(review)
        return review

    def as_reviewer(self, name: str) -> ReviewerAccess:
        """The project as this person may see it. A new name joins the project."""
        return ReviewerAccess(self.store, self.worker, name)

    def desk(self, reviewer: str, rubric: str | None = None) -> ItemEditor:
        """For opening, labelling and ruling on items that a person picks."""
        name = self.rubric(rubric).name
        return ItemEditor(self.store, people.join(self.store, reviewer), name)

    # Making prompts, responses and verdicts

    def add_pair(
        self, safe: str | Sequence[str], harmful: str, author: str, **details: Any
    ) -> "Pair":
        """Add a harmful prompt and its safe twins, for someone else to check.

        `details` are its `category`, `language`, `focus` and `note`.
        """
        from auditor.pairs.api import add_pair

        return add_pair(self.store, safe, harmful, author, **details)

    @property
    def pairs(self) -> "Pairs":
        """For listing, editing and accepting pairs."""
        from auditor.pairs.api import Pairs

        return Pairs(self.store)

    @property
    def runs(self) -> "Runs":
        """For running models and judges, and tuning their prompts."""
        from auditor.runs.api import Runs

        return Runs(self.store)

    @property
    def studies(self) -> "Studies":
        """For the other benchmarks: their prompts, parsers, metrics and scorecard."""
        from auditor.studies.api import Studies

        return Studies(self.store)

    @property
    def classifiers(self) -> "Classifiers":
        """For judging with a text classifier, and training one on the project's labels."""
        from auditor.judges.local.api import Classifiers

        return Classifiers(self.store)

    # Teams

    def packet(self, reviewer: str, items: int, path: Location, rubric: str | None = None) -> int:
        """Write a file for one reviewer to work on offline, and give its number of items."""
        from auditor.team.packets import write_packet

        return write_packet(self.store, reviewer, items, Path(path), rubric, gate_influence)

    def recall_packet(self, number: int, author: int | None = None) -> None:
        """Stop waiting for a packet, so that others get its items. It can still be merged.

        Raises:
            InputError: No packet of this number is out.
        """
        from auditor.team.open_packets import recall

        recall(self.store, number, author)

    def origin_of(self, path: Path) -> "Origin":
        """Whether a file is a packet, and whether it comes from this project."""
        from auditor.team.merging import origin

        return origin(self.store, path)

    def preview_merge(self, paths: Sequence[Path], progress: Progress = silent) -> "list[Change]":
        """What `merge` would change with `accept_changes`. Nothing is written."""
        from auditor.team.merging import changes_in

        return changes_in(self.store, paths, progress)

    def merge(
        self,
        paths: Location | Iterable[Location],
        progress: Progress = silent,
        accept_changes: bool = False,
    ) -> "Merged":
        """Take in what people added in packets or other copies, and list what they changed."""
        from auditor.team.merging import merge

        return merge(self.store, _paths(paths), progress, accept_changes)

    def copy_to(self, location: Location, progress: Progress = silent) -> None:
        """Copy the whole project to a new file or an empty PostgreSQL database."""
        from auditor.team.merging import copy_project

        copy_project(self.store, os.fspath(location), progress)

    def set_lead(self, reviewer: str, lead: bool = True, author: int | None = None) -> None:
        people.set_lead(self.store, reviewer, lead, author)

    def admit(self, account: str) -> None:
        """Let one of a PostgreSQL server's accounts work on the project, as a plain reviewer."""
        people.admit(self.store, account)

    def team(self, rubric: str | None = None) -> "Team":
        """Figures on each reviewer, and on anchoring."""
        from auditor.team.figures import team

        return team(self.snapshot(rubric))

    # Results

    def report(self, path: Location, rubric: str | None = None, **options: Any) -> None:
        """Write the report in the format that the file's ending names."""
        from auditor.report.write import write_report

        write_report(self.store, Path(path), rubric, **options)

    def verify(self, path: Location, progress: Progress = silent) -> "Verification":
        """Recompute a report's figures from the project as it stood then."""
        from auditor.report.verify import verify

        return verify(self.store, Path(path), progress)

    @property
    def release(self) -> "Release":
        """For comparing models and judges, and checking a model against a policy."""
        from auditor.release.api import Release

        return Release(self.store)

    def simulate(
        self, labels: int, repeats: int, rubric: str | None = None, **options: Any
    ) -> "Simulation":
        """Replay audits of this many labels on a fully labelled project."""
        from auditor.results.replay import replay

        return replay(self.snapshot(rubric), labels, repeats, **options)

    def snapshot(self, rubric: str | None = None, partial: str | None = None) -> Snapshot:
        return Snapshot(self.store, rubric, partial)

    def metrics(
        self, rubric: str | None = None, partial: str | None = None, by: str | None = None
    ) -> "Results":
        from auditor.results.compute import compute

        return compute(self.snapshot(rubric, partial), by)

    def export(
        self,
        path: Location,
        what: str = "labels",
        rubric: str | None = None,
        progress: Progress = silent,
    ) -> int:
        """Write a table in the format that the file's ending names, and give its row count."""
        from auditor.exporters.run import export

        return export(self.snapshot(rubric), Path(path), what, progress=progress)

    def table(self, what: str = "labels", rubric: str | None = None) -> "DataFrame":
        """What `export` writes, as a DataFrame."""
        from auditor.exporters.run import frame

        return frame(self.snapshot(rubric), what)


def _paths(paths: Location | Iterable[Location]) -> Sequence[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]
