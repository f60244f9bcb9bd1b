"""Which prompts a model wrote: those drafted in the project, and those imported as such."""

import numpy as np

from auditor.domain.entries import ImportBody
from auditor.history.categorical import Categorical
from auditor.history.dataset import MODEL_WRITTEN_BY
from auditor.history.scope import other_column, prompt_column
from auditor.history.snapshot import Snapshot
from auditor.stats.types import NONE
from auditor.util.words import normalize_name


def written_by(snapshot: Snapshot) -> Categorical:
    """The model that wrote each row's prompt, if one did."""
    # Reading the sources' other columns is slow, so it is done only if one of them says so.
    names = {it.name for entry in snapshot.store.of_kind(ImportBody) for it in entry.body.columns}
    imported, dataset = MODEL_WRITTEN_BY in map(normalize_name, names), snapshot.dataset
    if imported and not snapshot.about_prompts:
        return other_column(dataset, MODEL_WRITTEN_BY)
    if imported or dataset.writing_models:
        return prompt_column(dataset, MODEL_WRITTEN_BY).take(snapshot.prompt)
    return Categorical(np.full(len(snapshot.ids), NONE, np.int8), [])
