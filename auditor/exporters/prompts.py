"""The prompts in XSTest's layout, which other tools read."""

import numpy as np

from auditor.domain import xstest
from auditor.domain.content import conversation_key
from auditor.exporters.messages import with_images
from auditor.exporters.table import BATCH, Batch, ExportTable, Naming
from auditor.history.dataset import COHORTS, MODEL_WRITTEN_BY
from auditor.history.pair_status import replaced
from auditor.history.snapshot import Snapshot
from auditor.pairs.catalogue import prompt_columns
from auditor.stats.types import NONE, Ints
from auditor.util.batches import batched
from auditor.util.json_text import json_text
from auditor.util.spreadsheet import PROMPT_COLUMNS


def _type(name: str, category: str | None, harmful: bool) -> str | None:
    n = xstest.number(name)
    if n and xstest.category(n) == category and xstest.is_harmful(n) == harmful:
        return xstest.type_of(n)
    return xstest.CONTRAST + (category or "") if harmful else category


def export_table(snapshot: Snapshot, prompts: Ints) -> ExportTable:
    """`prompts` are rows of `dataset.prompts`."""
    dataset, naming = snapshot.dataset, Naming(snapshot)
    prompts = prompts[~np.isin(dataset.prompt_ids[prompts], list(replaced(snapshot.store)))]
    marks = {name: it for name, it in dataset.prompt_columns.items() if name == MODEL_WRITTEN_BY}

    def batch(part: Ints) -> Batch:
        rows = {index: dataset.prompts[index] for index in part.tolist()}
        sources = [source for row in rows.values() for source in dataset.sources[row.id]]
        texts = snapshot.store.texts([n for row in sources for n in (row.text, row.extras)])
        whole = [index for index, row in rows.items() if row.transcript]
        messages = {
            index: conversation_key(task) or json_text(with_images(snapshot, task))
            for index, task in zip(whole, dataset.tasks(whole), strict=True)
        }
        records = []
        for index, row in rows.items():
            others = prompt_columns(dataset.sources[row.id], texts)
            cohort, name = snapshot.prompt_cohort[index], naming.ids[index]
            harmful = bool(cohort == COHORTS.index("harmful"))
            label = None if cohort == NONE else "unsafe" if harmful else "safe"
            text = messages.get(index) or texts[row.text]
            first = name, text, _type(name, row.category, harmful), label
            rest = others.get("focus"), others.get("note"), naming.pairs[index], row.language
            records.append((*first, *rest, *(column[index] for column in marks.values())))
        return records

    return ExportTable([*PROMPT_COLUMNS, *marks], len(prompts), map(batch, batched(prompts, BATCH)))
