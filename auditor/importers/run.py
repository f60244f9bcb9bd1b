"""Importing files or a DataFrame: all of it or nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.domain import column_roles
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.store import Store
from auditor.importers import formats
from auditor.importers.column_mapping import ColumnMapping, find
from auditor.importers.detect_columns import detect_columns
from auditor.importers.files import InputFiles
from auditor.importers.formats import label_studio, trustworthy
from auditor.importers.loader import Loader
from auditor.importers.options import ImportOptions
from auditor.importers.sample import declare_sample
from auditor.importers.sink import Sink
from auditor.importers.summary import ImportSummary
from auditor.importers.table import NotDataError, Table
from auditor.util.progress import Progress, silent
from auditor.util.words import listed, quoted

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ImportSummary", "import_found", "import_frame"]


class _NothingNewError(Exception):
    """Rolls the write back."""


def import_frame(
    store: Store, frame: "pd.DataFrame", options: ImportOptions, progress: Progress = silent
) -> ImportSummary:
    from auditor.importers.formats.frames import from_frame

    table = formats.adapt(from_frame(frame), options)
    return import_found(store, InputFiles([table]), options, progress)


def import_found(
    store: Store,
    found: InputFiles,
    options: ImportOptions,
    progress: Progress,
    preview: bool = False,
) -> ImportSummary:
    """Import tables that have been opened. A preview counts the same, and writes nothing."""
    store.sync()
    rubric = store.rubric(options.rubric)
    summary = ImportSummary(rubric.name)
    found = _without_answered_events(store, found, summary)
    if summary.notes and not found.tables:
        return summary
    tables = _laid_out(found, options, rubric, summary)
    store.dataset()  # Read before the write lock is taken.
    if preview:
        Loader(store, Sink(store, None), options, rubric, summary).load(tables, progress)
        _check_rows(summary)
        return summary
    with suppress(_NothingNewError), store.write() as writer:
        store.adopt(writer, rubric)
        entry = writer.entry("import")
        sink = Sink(store, (writer, entry))
        loader = Loader(store, sink, options, rubric, summary)
        loader.load(tables, progress)
        _check_rows(summary)
        if not summary.adds:
            raise _NothingNewError
        for source in summary.sources:
            if model := source.get("run_model"):  # By id, so that renaming it is safe.
                source["run_model_id"] = str(sink.known("model", model))
        body = {"sources": summary.sources, "rubric": rubric.name, "counts": summary.numbers()}
        writer.describe(entry, body)
        if options.random_sample:
            declare_sample(store, writer, loader.labelled, summary)
        summary.entry = entry._replace(body=body)
    if options.random_sample and not summary.entry:
        with store.write() as writer:
            declare_sample(store, writer, loader.labelled, summary)
    return summary


def _without_answered_events(store: Store, found: InputFiles, summary: ImportSummary) -> InputFiles:
    """The causal study's answers hold its events too, in other words."""
    events = [table.name for table in found.tables if table.format == trustworthy.EVENTS]
    if not events or all(source.get("format") != trustworthy.ANSWERS for source in store.sources()):
        return found
    summary.notes.append(
        f"Left out, as the causal study's published answers have brought its questions already: "
        f"{listed(events)}. Events of your own need a project without those answers."
    )
    return replace(found, tables=[t for t in found.tables if t.format != trustworthy.EVENTS])


def _laid_out(
    found: InputFiles, options: ImportOptions, rubric: Rubric, summary: ImportSummary
) -> list[tuple[Table, ColumnMapping]]:
    _check_names(found.tables, options)
    label_studio.check_together(found.tables)
    tables, passed_over = [], list(found.passed_over)
    for table in found.tables:
        layout = detect_columns(table, options, rubric)
        try:
            layout.check(table)
        except NotDataError:
            if table.sha256 not in found.optional or len(found.tables) == 1:
                raise
            passed_over.append(table.name)
            continue
        tables.append((table, layout))
        source = {"name": table.name, "sha256": table.sha256, "format": table.format}
        summary.sources.append({**table.about, **source})
        summary.notes += [note for note in layout.notes if note not in summary.notes]
        if encoding := table.about.get("guessed_encoding"):
            summary.notes.append(
                f"{table.name} is not Unicode, and was read as {encoding}. If its letters look "
                "wrong, withdraw the import and name the encoding."
            )
    if not tables:
        raise InputError(
            f"None of these files has a column of prompts or of ids: {listed(passed_over)}. "
            "Name one with --map prompt=COLUMN."
        )
    if passed_over:
        summary.notes.append(
            f"Files passed over as holding nothing to import: {listed(passed_over, 20)}."
        )
    return tables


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


def _check_rows(summary: ImportSummary) -> None:
    if not summary.counts["rows_added"] + summary.counts["rows_repeated"]:
        names = listed(source["name"] for source in summary.sources)
        raise InputError(f"There is no row with a prompt or an id in {names}. Check the file.")
