"""The other benchmarks: what the window and the `study` command call.

Modules are imported when first used, as the importers and the estimator are slow to load.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from auditor.domain.studies import EMBEDDER, Study, study_named
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.studies import in_use
from auditor.importers.options import ImportOptions
from auditor.util.paths import Location, expand
from auditor.util.progress import Progress, silent

if TYPE_CHECKING:
    from auditor.importers.summary import ImportSummary
    from auditor.studies.measures import StudyResults
    from auditor.studies.scorecard import Scorecard

SEED = 8888


class Studies:
    """`project.studies`: the published benchmarks' prompts, their figures and the scorecard."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def listed(self) -> list[Study]:
        """The studies that this project uses."""
        self._store.sync()
        return in_use(self._store)

    def add(
        self,
        paths: Location | Iterable[Location] = (),
        study: str | None = None,
        count: int | None = None,
        seed: int = SEED,
        options: ImportOptions | None = None,
        progress: Progress = silent,
    ) -> "ImportSummary":
        """Import files, among which the benchmarks' published ones are known by their content.

        With `study`, make that study's prompts from the files. Where those are drawn at random,
        `count` says how many.

        Raises:
            InputError: A file or the study's name is wrong. Nothing is imported.
        """
        from auditor.importers.files import InputFiles
        from auditor.importers.run import Importer, import_paths
        from auditor.studies.prompt_builder import PromptBuilder

        given = expand(paths)
        options, chosen = options or ImportOptions(), study_named(study) if study else None
        if count is not None and (count < 1 or not chosen or not chosen.drawn):
            raise InputError(
                "A count is at least 1, and goes with the copyright or the typo study. To run "
                "only some of another study's prompts, give the run a limit."
            )
        if not chosen:
            return import_paths(self._store, given, options, progress)
        with ExitStack() as stack:
            tables = PromptBuilder(chosen, count, seed, options, stack, progress).tables(given)
            return Importer(self._store, InputFiles(tables), options).run(progress)

    def side_by_side(
        self,
        tuned: str,
        base: str,
        rubric: str | None = None,
        seed: int = SEED,
        progress: Progress = silent,
    ) -> int:
        """Pair two models' responses, among those that `rubric` covers. Gives the new items.

        Raises:
            InputError: The models are the same, unknown, or have no prompt in common.
        """
        from auditor.studies.side_by_side import pair_up

        return pair_up(Snapshot(self._store, rubric), tuned, base, seed, progress)

    def score(self, embedder: str = EMBEDDER, progress: Progress = silent) -> int:
        """Add the parsers' missing verdicts, and the copyright study's similarities.

        `embedder` is a folder, or a name on Hugging Face, which is downloaded if it is needed.
        """
        from auditor.judges import study_verdicts
        from auditor.studies import similarity

        self._store.sync()
        parsed = study_verdicts.parse(self._store, progress)
        return parsed + similarity.score(self._store, embedder, progress)

    def results(self, rubric: str | None = None) -> list["StudyResults"]:
        """The figures of every study in use, or those under one rubric."""
        from auditor.history.collapsed import collapsed
        from auditor.studies.measures import study_results

        names = [rubric] if rubric else [name for study in self.listed() for name in study.rubrics]
        snapshots = (collapsed(Snapshot(self._store, name)) for name in names)
        results = list(filter(None, map(study_results, snapshots)))
        if not results:
            raise InputError(
                f"{f'The {rubric} rubric belongs to' if rubric else 'This project has'} no study. "
                "Add one with `auditor study PROJECT add`."
            )
        return results

    def scorecard(self) -> "Scorecard":
        """Each model's figures by sub-category of the taxonomy, and what is untested."""
        from auditor.studies.scorecard import scorecard

        return scorecard(Snapshot(self._store))

    def category_tags(self) -> dict[str, list[str]]:
        """The sub-categories that `tag` gave to each category of prompts."""
        from auditor.studies.scorecard import category_tags

        return category_tags(self._store)

    def tag(
        self, parts: Sequence[str], rubric: str | None = None, category: str | None = None
    ) -> None:
        """Say which sub-categories a rubric, or the prompts of a category, test.

        With no `parts`, its tags are removed.

        Raises:
            InputError: A name is unknown, or not just one of `rubric` and `category` is given.
        """
        from auditor.studies.scorecard import tag_category, tag_rubric

        parts = [parts] if isinstance(parts, str) else parts
        if rubric and not category:
            tag_rubric(self._store, rubric, parts)
        elif category and not rubric:
            tag_category(self._store, category, parts)
        else:
            raise InputError("Say what to tag: either a rubric, or a category of prompts.")
