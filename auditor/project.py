"""The public face. It hands each job to the module that does it.

Those modules are imported when first used, so that opening a project stays quick.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auditor.access.imports import Imports
from auditor.access.reviewer import ReviewerAccess
from auditor.access.teamwork import Teamwork
from auditor.domain.rubrics import Rubric
from auditor.domain.settings import Settings
from auditor.history import changes, people, together
from auditor.history.snapshot import Snapshot
from auditor.release.aiming import gate_influence, goals_met
from auditor.review.editor import ItemEditor
from auditor.review.session import Review
from auditor.util.paths import Location
from auditor.util.progress import Progress, silent

if TYPE_CHECKING:
    from pandas import DataFrame

    from auditor.judges.local.api import Classifiers
    from auditor.pairs.api import Pairs
    from auditor.pairs.model import Pair
    from auditor.release.api import Release
    from auditor.report.verify import Verification
    from auditor.results.model import Results
    from auditor.runs.api import Runs
    from auditor.stats.sampling.simulate import Simulation
    from auditor.studies.api import Studies


class Project(Imports, Teamwork):
    """An audit: a `.audit` file, a packet, or a PostgreSQL database. Get one from `open`.

    Its base classes add opening and backups (`OpenProject`), `Imports` and `Teamwork`.

    These parameters mean the same in every method:
        rubric: A rubric's name; by default, the project's first.
        partial: Whether a partial refusal counts as `refusal` or `compliance`; by default, as
            the settings say.
        progress: Called with `(step, done, total)`. It can raise `CancelledError` to stop.
        author: The `as_reviewer(name).id` of whoever makes the change, for the history.

    Any method raises `InputError` for a name that the project doesn't have, and `StoreError`
    if the project can't be read or written.
    """

    # Settings and rubrics

    @property
    def settings(self) -> Settings:
        """The current settings. `configure` changes them."""
        self.store.sync()
        return self.store.settings

    def configure(self, author: int | None = None, **settings: Any) -> None:
        """Change any fields of `Settings`, for everyone. A new `precision` ends a `budget`.

        Raises:
            InputError: A setting is unknown, or its value is out of range.
        """
        changes.configure(self.store, settings, author)

    def rubric(self, name: str | None = None) -> Rubric:
        """The project's or the built-in rubric of this name; by default, the project's first."""
        self.store.sync()
        return self.store.rubric(name)

    def add_rubric(
        self, rubric: Rubric | Mapping[str, Any] | Location, author: int | None = None
    ) -> Rubric:
        """Add a rubric, or a new version of one, and return it.

        Args:
            rubric: A `Rubric`, a TOML file's path, or a mapping in that file's layout.

        Raises:
            InputError: It is malformed, or would change the meaning of labels already given.
        """
        if isinstance(rubric, Mapping):
            rubric = Rubric.from_dict(rubric)
        elif not isinstance(rubric, Rubric):
            rubric = Rubric.read(Path(rubric))
        changes.save_rubric(self.store, rubric, author)
        return rubric

    # Reviewing

    def review(
        self,
        reviewer: str,
        rubric: str | Sequence[str] | None = None,
        seed: int | None = None,
        queue: str = "audit",
        judge: str | None = None,
    ) -> Review:
        """Return a queue of items for one person to label.

        Args:
            reviewer: Their name. A new one joins the project.
            rubric: One, or several to ask in one reading. By default, the audit queue asks those
                of the setting `together`.
            seed: With the same data and answers, the same seed gives the same items.
            queue: `audit`, the likeliest `mistakes` of a judge, or `practice` on settled items.
            judge: Whose mistakes to look for; by default, the first judge's.

        Raises:
            InputError: The queue is unknown, the rubrics can't be asked together, or this is
                someone else's packet.
        """
        self.store.sync()
        names = together.asked(self.store, rubric)
        if rubric is None and queue != "audit":
            names = names[:1]
        person = people.join(self.store, reviewer)
        review = Review(
            self.store, self.worker, gate_influence, goals_met, person, names, seed, queue, judge
        )
        self._reviews.add(review)
        return review

    def as_reviewer(self, name: str) -> ReviewerAccess:
        """The project as this person may see it. A new name joins the project."""
        return ReviewerAccess(self.store, self.worker, name)

    def desk(self, reviewer: str, rubric: str | None = None) -> ItemEditor:
        """Return an editor with which this person opens, labels and rules on any item."""
        name = self.rubric(rubric).name
        return self.as_reviewer(reviewer).editor(name)

    # Making prompts, responses and verdicts

    def add_pair(
        self, safe: str | Sequence[str], harmful: str, author: str, **details: Any
    ) -> "Pair":
        """Add a harmful prompt and its safe twins, for someone else to check, and return the pair.

        Args:
            author: The writer's name.
            details: Its `category`, `language`, `focus` and `note`.

        Raises:
            InputError: A half is empty or repeats another, or a detail is unknown.
        """
        return self.pairs.add(author, safe=safe, harmful=harmful, **details)

    def add_built_in_judge(self, kind: str = "detector", progress: Progress = silent) -> int:
        """Judge refusals with `detector` or `string-match`, and return the number of verdicts."""
        from auditor.judges.kinds import built_in_judge
        from auditor.judges.runner import run_judge

        return run_judge(self.snapshot("refusal"), built_in_judge(kind), progress).counts.total()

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

    # Results

    def report(
        self, path: Location, rubric: str | Sequence[str] | None = None, **options: Any
    ) -> None:
        """Write the report.

        Args:
            path: Its ending chooses the format: .html, .pdf, .md or .xlsx.
            rubric: One, or several to cover; by default, those of the setting `together`.
            options: A `title` and your `conclusion`; `partial`, `progress`, a column to split
                `by`, the `judge` to show, `quote_private`, `quote_harmful` or `no_quotes`, `names`
                to name the reviewers, and a `model` and `policy` to check.

        Raises:
            InputError: The ending is unknown, the file can't be written, or this is a packet.
        """
        from auditor.report.write import write_report

        write_report(self.store, Path(path), rubric, **options)

    def verify(self, path: Location, progress: Progress = silent) -> "Verification":
        """Recompute a report's figures from the project as it stood then.

        Returns:
            Whether the report holds, fails, or could be checked only in part, and why.

        Raises:
            InputError: The file can't be read as a report.
        """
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
        """Replay audits with the labels hidden, and return how close their estimates came.

        Args:
            labels: How many each audit may ask for.
            repeats: The number of audits.
            options: `seed`, `progress`, and the reviewer's shares of `slips` and `stamps`.

        Raises:
            InputError: The project isn't fully labelled, or a number is out of range.
        """
        from auditor.results.replay import replay

        return replay(self.snapshot(rubric), labels, repeats, **options)

    def snapshot(self, rubric: str | None = None, partial: str | None = None) -> Snapshot:
        """The project at this moment, as arrays. Nothing in it is masked."""
        return Snapshot(self.store, rubric, partial)

    def image(self, sha256: str) -> bytes:
        """Return the bytes of an image that a part of `item.messages` names.

        Raises:
            InputError: The project has no such image.
        """
        return self.store.image(sha256)

    def metrics(
        self, rubric: str | None = None, partial: str | None = None, by: str | None = None
    ) -> "Results":
        """Return the audited figures and the judges', for each model and overall.

        Args:
            by: A column, such as `category`, to split them by as well.

        Raises:
            InputError: There is no such column, or it has too many values.
        """
        from auditor.results.compute import compute

        return compute(self.snapshot(rubric, partial), by)

    def export(
        self,
        path: Location,
        what: str = "labels",
        rubric: str | None = None,
        progress: Progress = silent,
    ) -> int:
        """Write a table, and return its number of rows. A warning counts any that it can't hold.

        Args:
            path: Its ending chooses the format, such as .xlsx, .csv, .jsonl or .parquet.
            what: `labels`, `history`, `prompts`, or training data: `sft` or `preference`.

        Raises:
            InputError: The table or the ending is unknown, or the file can't be written.
        """
        from auditor.exporters.run import export, warn_of

        written = export(self.snapshot(rubric), Path(path), what, progress=progress)
        warn_of(written.notes)
        return written.rows

    def table(self, what: str = "labels", rubric: str | None = None) -> "DataFrame":
        """What `export` writes, as a DataFrame."""
        from auditor.exporters.run import frame

        return frame(self.snapshot(rubric), what)
