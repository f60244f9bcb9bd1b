"""Importing files, some of which may be a study's: those bring their rubric and verdicts."""

from collections.abc import Iterable
from dataclasses import replace

from auditor.domain.column_roles import means_something
from auditor.domain.rubrics import built_in, of_studies
from auditor.history.scope import STUDY
from auditor.history.store import Store
from auditor.importers.files import InputFiles
from auditor.importers.formats import trustworthy
from auditor.importers.formats.study_table import prompts_of, studies_in
from auditor.importers.options import ImportOptions
from auditor.importers.run import ImportSummary, import_found
from auditor.importers.table import Table
from auditor.studies.catalogue import STUDIES, Study, in_use
from auditor.studies.scoring import parse
from auditor.util.progress import Progress, silent


def take_up(store: Store, studies: Iterable[Study]) -> None:
    """Put studies in use, with their rubrics."""
    with store.write() as writer:
        used = in_use(store)
        for study in (study for study in studies if study not in used):
            for name in study.rubrics:
                if name not in store.rubrics:
                    store.adopt(writer, {**built_in(), **of_studies()}[name])
            writer.entry(STUDY, {STUDY: study.name, "rubrics": list(study.rubrics)})


def _studies_of(tables: Iterable[Table]) -> list[Study]:
    return [STUDIES[name] for name in {name: None for it in tables for name in studies_in(it)}]


def _holds_data(table: Table) -> bool:
    return any(map(means_something, table.columns))


def for_studies(found: InputFiles, options: ImportOptions) -> ImportOptions:
    """Files that are all studies' go under a study's rubric: that of any labels they hold."""
    # A folder's tables with no prompts will be passed over.
    tables = [it for it in found.tables if it.sha256 not in found.optional or _holds_data(it)]
    tables = found.tables if options.map else tables
    if not tables or not all(map(studies_in, tables)):
        return options
    labelled = (it for it in tables if any(c.startswith("human:") for c in it.columns))
    return replace(options, rubric=_studies_of([*labelled, *tables])[0].rubrics[0])


def without_repeats(found: InputFiles) -> InputFiles:
    """The causal study's answers hold its events too, in the paper's wording."""
    events = [it for it in found.tables if it.format == trustworthy.EVENTS]
    if not events or all(it.format != trustworthy.ANSWERS for it in found.tables):
        return found
    tables = [it for it in found.tables if it.format != trustworthy.EVENTS]
    return replace(
        found, tables=tables, passed_over=[*found.passed_over, *(it.name for it in events)]
    )


def _causal_twice(store: Store, found: InputFiles) -> list[str]:
    """A note, if this import has left the project with both wordings of the causal study."""
    both = {trustworthy.EVENTS, trustworthy.ANSWERS}
    held = {it.get("format") for it in store.sources()}
    if both <= held and both & {table.format for table in found.tables}:
        return [
            "The causal study's events and its published answers word each question differently, "
            "so a new run would be asked both. To ask each once, withdraw the events' import."
        ]
    return []


def add(
    store: Store, found: InputFiles, options: ImportOptions, progress: Progress
) -> ImportSummary:
    """All of the files or none. For files of no study, this is the usual import."""
    store.sync()
    found = without_repeats(found)
    options, studies = for_studies(found, options), _studies_of(found.tables)
    summary = _import(store, found, options, progress)
    summary.notes += _causal_twice(store, found)
    if summary.rubric in of_studies():  # Such as an export of a study, in a new project.
        studies += [it for it in STUDIES.values() if summary.rubric in it.rubrics]
    if studies := list(dict.fromkeys(studies)):
        take_up(store, studies)
        rubrics = ", ".join(name for study in studies for name in study.rubrics)
        summary.notes.append(f"Rubrics to review it under: {rubrics}.")
    summary.counts["verdicts"] += parse(store, silent)  # It is too late to cancel.
    return summary


def _import(
    store: Store, found: InputFiles, options: ImportOptions, progress: Progress
) -> ImportSummary:
    """Import the tables and, for a study's responses, a table of their prompts too."""
    tables = found.tables
    answered = [it for it in tables if studies_in(it) and "response" in it.columns]
    if not answered:
        return import_found(store, found, options, progress)
    prompts = prompts_of(answered)
    summary = import_found(store, replace(found, tables=[*tables, prompts]), options, progress)
    # That table is none of the user's, so its rows are in no count.
    counts = summary.counts
    added = min(prompts.size, counts["prompts"] + counts["prompts_updated"])
    added = max(added, prompts.size - counts["rows_repeated"])
    counts.subtract({"rows_added": added, "rows_repeated": prompts.size - added})
    summary.sources = summary.sources[:-1]
    return summary
