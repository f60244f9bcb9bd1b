"""Exporting a snapshot of the project as a file or a DataFrame."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from auditor.db.columns import longest_text
from auditor.errors import InputError
from auditor.exporters import history, labels, prompts, training
from auditor.exporters.table import Batch, ExportTable
from auditor.exporters.training import Standard
from auditor.exporters.writers import XLSX_CELL, XLSX_ROWS, fits_xlsx, writer_for
from auditor.history.snapshot import Snapshot
from auditor.stats.types import Ints
from auditor.util.atomic_files import replacing
from auditor.util.progress import Progress, silent
from auditor.util.words import pluralize

if TYPE_CHECKING:
    import pandas as pd

WHAT = ("labels", "history", "prompts", *training.LAYOUTS)


class Exported(NamedTuple):
    path: Path
    rows: int
    notes: Sequence[str]

    @property
    def text(self) -> str:
        return "\n".join([f"Wrote {pluralize(self.rows, 'row')} to {self.path}.", *self.notes])


def warn_of(notes: Sequence[str]) -> None:
    """Tell a script what its export leaves out."""
    for note in notes:
        warnings.warn(note, stacklevel=3)


def _export_table(
    snapshot: Snapshot, what: str, rows: Ints | None, standard: Standard | None
) -> ExportTable:
    if what not in WHAT:
        raise InputError(f"There is no export called “{what}”. Use one of: {', '.join(WHAT)}.")
    if what not in training.LAYOUTS and standard and (standard.good or standard.judge):
        raise InputError("Good labels and a judge go with sft and preference only. Leave them out.")
    if what == "prompts":
        chosen = (
            np.arange(len(snapshot.dataset.prompts))
            if rows is None
            else np.unique(snapshot.prompt[rows])
        )
        return prompts.export_table(snapshot, chosen[snapshot.prompt_accepted[chosen]])
    chosen = snapshot.order if rows is None else np.asarray(rows, np.int64)
    if what in training.LAYOUTS:
        return training.export_table(snapshot, chosen, what, standard or Standard())
    make = labels.export_table if what == "labels" else history.export_table
    return make(snapshot, chosen[snapshot.prompt_accepted[snapshot.prompt[chosen]]])


def export(
    snapshot: Snapshot,
    path: str | Path,
    what: str = "labels",
    rows: Ints | None = None,
    progress: Progress = silent,
    standard: Standard | None = None,
) -> Exported:
    """Write everything, or these rows, in the format that the name's ending says."""
    write = writer_for(Path(path))
    table = _export_table(snapshot, what, rows, standard)
    with replacing(path) as aside, aside.open("wb") as file:
        write(_reported(table, "Exporting", progress), file)
    return Exported(Path(path), table.size, table.notes)


def fits_workbook(snapshot: Snapshot, what: str, rows: Ints | None, progress: Progress) -> bool:
    """Whether this export could be written as xlsx.

    Making every row takes a while, and isn't needed where the project has only short, plain texts.
    """
    dataset = snapshot.dataset
    plain = not (dataset.transcript.any() or dataset.prompt_transcript.any())
    if plain and what != "history" and len(snapshot.ids) < XLSX_ROWS:
        with snapshot.store.db.read() as connection:
            if longest_text(connection) <= XLSX_CELL:
                return True
    return fits_xlsx(_reported(_export_table(snapshot, what, rows, None), "Measuring", progress))


def _reported(table: ExportTable, step: str, progress: Progress) -> ExportTable:
    def batches() -> Iterator[Batch]:
        done = 0
        for batch in table.batches:
            progress(step, done, table.size)
            yield batch
            done += len(batch)

    return replace(table, batches=batches())


def frame(
    snapshot: Snapshot, what: str = "labels", standard: Standard | None = None
) -> "pd.DataFrame":
    import pandas as pd

    table = _export_table(snapshot, what, None, standard)
    warn_of(table.notes)
    rows = [row for batch in table.batches for row in batch]
    types = {name: kind for name, kind in table.types.items() if kind in (float, bool)}
    return pd.DataFrame(rows, columns=list(table.columns)).astype(types)
