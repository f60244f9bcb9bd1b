"""The one path by which files and DataFrames enter a project, in one commit or not at all."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.db.patience import retried
from auditor.db.writer import Writer
from auditor.domain import column_roles
from auditor.domain.column_roles import Role
from auditor.domain.entries import ImportBody
from auditor.domain.rubrics import of_studies
from auditor.domain.sources import SourceFile
from auditor.domain.studies import STUDIES, Study
from auditor.errors import InputError
from auditor.history.store import Store
from auditor.history.studies import adopt_studies, in_use
from auditor.importers import formats
from auditor.importers.column_mapping import ColumnMapping, find
from auditor.importers.detect_columns import detect_columns
from auditor.importers.files import InputFiles, open_paths
from auditor.importers.formats import label_studio
from auditor.importers.formats.study_table import prompts_of, studies_in
from auditor.importers.judge_versions import JudgeVersions
from auditor.importers.loader import Loader
from auditor.importers.options import ImportOptions
from auditor.importers.reading import Reading
from auditor.importers.same_model import name_models
from auditor.importers.sample import declare_sample
from auditor.importers.sink import Sink
from auditor.importers.summary import ImportSummary, OpenQuestionsError
from auditor.importers.table import NotDataError, QuestionError, Table
from auditor.judges.study_verdicts import parse
from auditor.util.progress import Progress, silent
from auditor.util.shell_words import for_shell
from auditor.util.words import listed, quoted

if TYPE_CHECKING:
    import pandas as pd


class _NothingNewError(Exception):
    """Rolls the write back."""


class _OtherVersionsError(Exception):
    """Rolls the write back, as some verdicts turn out to be another version's of their judge."""


def import_paths(
    store: Store, paths: Iterable[Path], options: ImportOptions, progress: Progress
) -> ImportSummary:
    with ExitStack() as stack:
        return Importer(store, open_paths(paths, options, stack, progress), options).run(progress)


def import_frame(store: Store, frame: "pd.DataFrame", options: ImportOptions) -> ImportSummary:
    from auditor.importers.formats.frames import from_frame

    table = formats.adapt(from_frame(frame), options)
    with ExitStack() as stack:
        tables = formats.join([table], options, stack)
        return Importer(store, InputFiles(tables), options).run(silent)


class Importer:
    """Tables that have been opened, ready to be previewed or imported."""

    def __init__(self, store: Store, inputs: InputFiles, options: ImportOptions) -> None:
        store.sync()
        self._store, self._inputs = store, inputs
        self.tables = inputs.tables
        self._versions: dict[str, str] = {}
        self.options = replace(options, rubric=self._study_rubric() or options.rubric)
        self.rubric = store.rubric(self.options.rubric)
        """Where none was chosen, this stands in until `read` has heard the labels."""
        self._chosen = bool(self.options.rubric) or self.rubric.name in store.rubrics

    def read(
        self, progress: Progress, most_rows: int | None = None
    ) -> tuple[Reading, ImportSummary]:
        """How the tables are read, going by all their rows or the first few."""
        try:
            return self._read(progress, most_rows)
        except InputError:
            if self._inputs.questions:  # It may just follow from what is unanswered.
                raise self._inputs.unanswered() from None
            raise

    def _read(self, progress: Progress, most_rows: int | None) -> tuple[Reading, ImportSummary]:
        summary = ImportSummary("")
        tables = self._map_columns(summary)
        if not (most_rows or self.options.model):
            tables = name_models(self._store, tables)
        chosen = self.rubric if self._chosen else None
        reading = Reading(tables, self.options, chosen, progress, most_rows)
        # A value that the wrong encoding has garbled can't be asked about yet.
        legible = (q for q in reading.questions if "\ufffd" not in "".join(q.choices))
        if self._inputs.questions:
            reading.questions = [*self._inputs.questions, *legible]
        self.rubric, summary.columns = reading.rubric, reading.columns
        named = (rubric for _, mapping in tables for rubric in mapping.rubrics.values())
        self._rubrics = list({it.name: it for it in (self.rubric, *named)}.values())
        summary.rubric = reading.rubric.name if reading.decided else ""
        notes = (note for _, mapping in tables for note in mapping.notes)
        summary.notes = list(dict.fromkeys([*notes, *summary.notes]))
        return reading, summary

    def rehearse(self, reading: Reading, summary: ImportSummary, progress: Progress) -> None:
        """Count what `run` would add, but for a study's own verdicts. Nothing is written.

        Raises:
            OpenQuestionsError: With the reading's questions, and any that the rows then raise.
        """
        questions = list(reading.questions)
        if self._inputs.complete and not any(question.hides_rows for question in questions):
            questions += self._row_questions(reading, summary, progress)
        if questions:
            raise OpenQuestionsError(questions, summary)

    def _row_questions(
        self, reading: Reading, summary: ImportSummary, progress: Progress
    ) -> list[QuestionError]:
        """Go through the rows. Each question is taken as answered, so as to find the next."""
        found: list[QuestionError] = []
        tables, options, notes = reading.tables, self.options, summary.notes
        open_roles = any(question.topic == "role" for question in reading.questions)

        def load() -> None:
            self._load(tables, options, Sink(self._store, None), summary, progress)

        while True:
            summary.notes = list(notes)
            try:
                self._settling_versions(load, summary)
                if not open_roles:
                    _check_text(tables, summary)
                break
            except QuestionError as question:
                found.append(question)
                summary.counts.clear()
                if question.topic == "changed" and not options.add_changed:
                    options = replace(options, add_changed=True)
                elif question.topic == "cohorts":
                    options = replace(options, drop_conflicting_cohorts=True)
                elif question.topic == "ids" and len(tables) == 1:  # Others may join by them.
                    tables = [(t, m.without(Role("id"), question.column)) for t, m in tables]
                else:
                    break
            except InputError as problem:
                if not (reading.questions or found):
                    raise
                if reading.decided or not options.values:
                    caveat = "This may go once the rest is answered."
                    found.append(QuestionError(str(problem), caveat, "rows"))
                summary.counts.clear()
                break
        if found or not reading.decided:
            summary.counts.clear()
            summary.notes = notes
        return found

    @retried
    def run(self, progress: Progress) -> ImportSummary:
        self._store.sync()
        if self._chosen:  # Its guideline may have changed, and must not be changed back.
            self.rubric = self._store.rubric(self.rubric.name)
        reading, summary = self.read(progress)
        if reading.questions:
            self.rehearse(reading, summary, progress)
        self._store.dataset()  # Read before the write lock is taken.
        try:
            self._settling_versions(lambda: self._write(reading, summary, progress), summary)
        except QuestionError:  # The rows may raise more than this one.
            self.rehearse(*self.read(progress), progress)
            raise
        return summary

    def _settling_versions(self, load: Callable[[], object], summary: ImportSummary) -> None:
        """Load the rows and, if they show that a judge is another version, load them again."""
        counts, notes = summary.counts.copy(), summary.notes.copy()
        while True:
            try:
                load()
                return
            except _OtherVersionsError:
                summary.counts, summary.notes = counts.copy(), notes.copy()

    def _write(self, reading: Reading, summary: ImportSummary, progress: Progress) -> None:
        store = self._store
        try:
            with store.write() as writer:
                for rubric in self._rubrics:
                    store.adopt(writer, rubric)
                entry = writer.entry(ImportBody())
                sink = Sink(store, (writer, entry))
                labelled = self._load(reading.tables, self.options, sink, summary, progress)
                _check_text(reading.tables, summary)
                if not summary.adds:
                    raise _NothingNewError
                for source in summary.sources:
                    if model := source.get("run_model"):  # By id, so that renaming it is safe.
                        source["run_model_id"] = str(sink.known("model", model))
                sources = [*map(SourceFile, summary.sources)]
                body = ImportBody(sources, self.rubric.name, summary.numbers(), summary.columns)
                summary.entry = writer.describe(entry, body)
                self._complete(writer, labelled, summary, progress)
        except _NothingNewError:
            with store.write() as writer:
                self._complete(writer, labelled, summary, progress)

    def _study_rubric(self) -> str | None:
        """Tables that are all studies' go under a study's rubric: that of any labels they hold."""
        tables = self.tables
        if not tables or not all(map(studies_in, tables)):
            return None
        labelled = (t for t in tables if any(name.startswith("human:") for name in t.columns))
        return _studies_of([*labelled, *tables])[0].rubrics[0]

    def _map_columns(self, summary: ImportSummary) -> list[tuple[Table, ColumnMapping]]:
        _check_names(self.tables, self.options)
        label_studio.check_together(self.tables)
        mapped, passed_over = [], list(self._inputs.passed_over)
        for table in self.tables:
            mapping = detect_columns(table, self.options, self.rubric)
            optional = table.sha256 in self._inputs.optional and len(self.tables) > 1
            try:
                mapping.check(table, optional, table.name in self._inputs.joinable)
            except NotDataError:
                if not optional:
                    raise
                passed_over.append(table.name)
                continue
            named = (role.rubric for role in mapping.columns if role.rubric)
            mapping.rubrics = {name: self._store.rubric(name) for name in named}
            mapped.append((table, mapping))
            source = {"name": table.name, "sha256": table.sha256, "format": table.format}
            summary.sources.append({**table.about, **source})
        if not mapped:
            raise InputError(
                f"None of these files has a column of prompts or of ids: {listed(passed_over)}. "
                "Name one with --map prompt=COLUMN."
            )
        if passed_over:
            summary.notes.append(
                f"Files passed over as holding nothing to import: {listed(passed_over, 20)}."
            )
        if joinable := [name for name in self._inputs.joinable if name in passed_over]:
            summary.notes.append(
                f"The table of prompts has as many rows as {listed(joinable)}. If they are in "
                "the same order, pass --by-row-order."
            )
        if prompts := prompts_of(self.tables):
            mapped.append((prompts, detect_columns(prompts, self.options, self.rubric)))
        return mapped

    def _load(
        self,
        tables: list[tuple[Table, ColumnMapping]],
        options: ImportOptions,
        sink: Sink,
        summary: ImportSummary,
        progress: Progress,
    ) -> dict[str, set[int]]:
        """Send the rows to `sink`, and give by rubric the subjects that have human labels."""
        versions = JudgeVersions(self._store.actors, self._versions)
        loader = Loader(self._store, sink, options, self._rubrics, summary, versions)
        loader.load(tables, progress)
        if (chosen := versions.choose(self.options.correction)) != self._versions:
            self._versions = chosen
            raise _OtherVersionsError
        summary.new_versions = versions.new()
        if not summary.counts["rows_added"] + summary.counts["rows_repeated"]:
            names = listed(source["name"] for source in summary.sources)
            raise InputError(f"There is no row with a prompt or an id in {names}. Check the file.")
        return {name: merger.labelled for name, merger in loader.mergers.items()}

    def _complete(
        self,
        writer: Writer,
        labelled: dict[str, set[int]],
        summary: ImportSummary,
        progress: Progress,
    ) -> None:
        """Add, in the same commit, what follows from the rows: studies, a sample and verdicts."""
        studies = _studies_of(self.tables)
        for name in labelled.keys() & of_studies():  # Such as a study's export, in a new project.
            studies += [study for study in STUDIES.values() if name in study.rubrics]
        if not (studies or in_use(self._store) or self.options.random_sample):
            return
        pending = Store(self._store.db.within(writer.connection))
        if studies := list(dict.fromkeys(studies)):
            adopt_studies(pending, studies)
            rubrics = [name for study in studies for name in study.rubrics]
            if others := [name for name in rubrics if name != summary.rubric]:
                summary.notes.append(f"Other rubrics in this import: {', '.join(others)}.")
        if self.options.random_sample:
            for name in [name for name in labelled if labelled[name]] or [self.rubric.name]:
                declare_sample(pending, name, labelled[name], summary)
        summary.counts["verdicts"] += parse(pending, progress)


def _studies_of(tables: Iterable[Table]) -> list[Study]:
    return [STUDIES[name] for name in dict.fromkeys(n for t in tables for n in studies_in(t))]


def _check_text(tables: Sequence[tuple[Table, ColumnMapping]], summary: ImportSummary) -> None:
    """Rows with no text at all are a misreading, but for a table of just ids and labels."""
    counts = summary.counts
    if not counts["prompts"] or counts["without_text"] < counts["prompts"]:
        return
    for table, mapping in tables:
        texts = mapping.of("prompt", "response", "messages").values()
        if any(cells.get(c, "").strip() for _, cells in table.rows() for c in texts):
            return
    for table, mapping in tables:
        labels = mapping.of("score", *column_roles.LABELS)
        likely = [
            c.name for c in summary.columns if c.looks_like_labels and c.name in mapping.unused
        ]
        if likely and not (labels or mapping.has_prompts or mapping.has_responses or mapping.wordy):
            raise QuestionError(
                f"{table.name} has ids, but no text, verdicts or labels. Which column holds the "
                f"verdicts or labels? These look like it: {listed(likely, 10)}.",
                "Pass --map judge:NAME=COLUMN for a judge's, or --map human:NAME=COLUMN for a "
                "person's.",
                "role",
                answer=[("--map", "ROLE=COLUMN")],
            )
        if mapping.has_prompts or mapping.has_responses or mapping.wordy or not labels:
            unread = [*mapping.of("prompt", "response", "messages").values(), *mapping.wordy]
            alone = [] if labels else ["--map", f"ROLE={likely[0] if likely else 'COLUMN'}"]
            alone += [word for column in unread for word in ("--ignore", column)]
            raise QuestionError(
                f"{table.name} gives no text of any prompt or response. Which columns hold it? "
                f"Its columns: {listed(table.columns, 20)}.",
                "Pass --map prompt=COLUMN and --map response=COLUMN. To import ids and labels "
                f"alone, pass {for_shell(*alone)}.",
                "role",
                answer=[("--map", "prompt=COLUMN"), ("--map", "response=COLUMN")],
            )


def _check_names(tables: Sequence[Table], options: ImportOptions) -> None:
    """A misspelt option must not pass for one that was followed."""
    named = [column_roles.parse(role).name for role in options.map]
    columns = dict.fromkeys(column for table in tables for column in table.columns)
    owners = {column_roles.key(name) for name in (*named, *(c.partition(":")[2] for c in columns))}
    loose = [
        name
        for name in (*options.values, *options.thresholds)
        if column_roles.key(name) not in owners
    ]
    for name in (*options.map.values(), *options.ignore, *loose):
        if not any(find(table, name) for table in tables):
            raise InputError(
                f"There is no column called {quoted(name)}. The columns: {listed(columns, 30)}."
            )
