"""Exporting a snapshot of the project as a file or a DataFrame."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from auditor.errors import InputError
from auditor.exporters import history, labels, prompts, training
from auditor.exporters.table import Batch, ExportTable
from auditor.exporters.training import Standard
from auditor.exporters.writers import writer_for
from auditor.history.snapshot import Snapshot
from auditor.stats.types import Ints
from auditor.util.atomic_files import replacing
from auditor.util.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

WHAT = ("labels", "history", "prompts", *training.LAYOUTS)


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
    module = labels if what == "labels" else history
    table: ExportTable = module.export_table(
        snapshot, chosen[snapshot.prompt_accepted[snapshot.prompt[chosen]]]
    )
    return table


def export(
    snapshot: Snapshot,
    path: str | Path,
    what: str = "labels",
    rows: Ints | None = None,
    progress: Progress = silent,
    standard: Standard | None = None,
) -> int:
    """Write everything, or these rows, in the format that the name's ending says."""
    write = writer_for(Path(path))
    sheet = _export_table(snapshot, what, rows, standard)

    def reported() -> Iterator[Batch]:
        done = 0
        for batch in sheet.batches:
            progress("Exporting", done, sheet.size)
            yield batch
            done += len(batch)

    with replacing(path) as aside, aside.open("wb") as file:
        write(replace(sheet, batches=reported()), file)
    return sheet.size


def frame(
    snapshot: Snapshot, what: str = "labels", standard: Standard | None = None
) -> "pd.DataFrame":
    import pandas as pd

    sheet = _export_table(snapshot, what, None, standard)
    table = pd.DataFrame(
        [row for batch in sheet.batches for row in batch], columns=list(sheet.columns)
    )
    return table.astype({name: kind for name, kind in sheet.types.items() if kind in (float, bool)})
