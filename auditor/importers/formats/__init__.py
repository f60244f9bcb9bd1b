"""One small module per format. Each turns a file, known by its content, into a `Table`.

To add a format, write its module and list it below.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from auditor.errors import InputError
from auditor.importers import limits, paths
from auditor.importers.formats import (
    api_calls,
    batches,
    deepeval,
    delimited,
    fft,
    frames,
    garak,
    helm,
    inspect_ai,
    json_files,
    label_studio,
    langfuse,
    lifetox,
    lm_eval,
    otel,
    promptfoo,
    tools,
    traces,
    trustworthy,
    workbook,
    xstest,
)
from auditor.importers.formats.study_table import studies_in
from auditor.importers.options import ImportOptions
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, Table
from auditor.util.words import quoted

BINARY: list[Callable[[Source], Table | None]] = [
    workbook.read,
    frames.read_parquet,
    inspect_ai.read_archive,
    fft.read_unclosed,
]
JSON: list[Callable[[Source, json_files.Json], Table | None]] = [
    inspect_ai.read,
    promptfoo.read,
    helm.read,
    garak.read,
    deepeval.read,
    lm_eval.read,
    label_studio.read,
    trustworthy.read_causal_answers,
    trustworthy.read_causal_events,
    batches.read,
    langfuse.read,
    otel.read,
    api_calls.read,
]
"""Readers of particular JSON. Each gives None for a file that is not its own."""
ADAPTERS: list[Callable[[Table], Table | None]] = [
    promptfoo.refuse_table,
    label_studio.adapt,
]
"""Known layouts of an ordinary table, in whichever format it was saved."""
TRACES: list[Callable[[Table], Table | None]] = [langfuse.adapt, otel.adapt]
"""Traces that were saved as a table. A user who maps the responses has a plain table."""
STUDIES: list[Callable[[Table], Table | None]] = [
    trustworthy.adapt_outputs,
    trustworthy.adapt_halueval,
    fft.adapt,
]
"""Benchmarks' layouts. A user who gives a file's columns roles has it read as a plain table."""
RUN_FOLDERS = ("HELM", "lm-evaluation-harness")
"""Tools that write other JSON files beside the one that holds the responses."""


def read(source: Source) -> Table:
    if table := _first(BINARY, source):
        return adapt(table, source.options)
    if source.members or source.head.startswith((b"\xd0\xcf\x11\xe0", b"%PDF", b"SQLite format")):
        raise NotDataError(
            f"{source.name} is in no format that Auditor reads. Unpack it if it is an archive, "
            "or save it as CSV, xlsx or JSON Lines."
        )
    note = source.encoding_note()
    if content := json_files.load(source):
        table = _first(JSON, source, content) or json_files.read(source, content)
    else:
        source.check_text()
        table = delimited.read(source)
    if note:
        about = {**table.about, "encoding": source.encoding}
        table = replace(table, about=about, notes=[*table.notes, note])
    return adapt(table, source.options)


def adapt(table: Table, options: ImportOptions) -> Table:
    """A table in the standard columns, if its layout is a known one. Else it stays as it is."""
    adapters = ADAPTERS if tools.mapped_by_hand(options) else [*ADAPTERS, *TRACES]
    known = next(filter(None, (adapter(table) for adapter in adapters)), None)
    table = known or xstest.adapt(table, options) or lifetox.adapt(table, options) or table
    table = paths.follow(table, options)
    if options.map or studies_in(table):
        return table
    return next(filter(None, (adapter(table) for adapter in STUDIES)), table)


def join(tables: list[Table], options: ImportOptions, stack: ExitStack) -> list[Table]:
    """Complete the tables of formats that spread an exchange over several files."""
    return traces.join(batches.join(tables, options, stack), stack)


def _first(readers: list[Callable[..., Table | None]], source: Source, *more: Any) -> Table | None:
    for reader in readers:
        try:
            if table := reader(source, *more):
                return table
        except RecursionError:
            raise InputError(f"{source.name}: {limits.TOO_DEEP}") from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            fault = "a part of it is not as expected"
            if isinstance(error, KeyError):
                fault = f"{quoted(str(error.args[0]))} is missing from it"
            raise InputError(
                f"{source.name} looks like another tool's output, but {fault}. Export it again, "
                "or save it as a table."
            ) from None
    return None
