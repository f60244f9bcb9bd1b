"""What a report may quote."""

import numpy as np

from auditor.domain.rubrics import built_in
from auditor.history.snapshot import Snapshot
from auditor.report.options import Options
from auditor.stats.arrays import present
from auditor.stats.types import NONE, SAFE, Bools

LONGEST_NAME = 40
"""A column's value that is longer may be a note, a rationale or a piece of a response."""


def quotable(snapshot: Snapshot, options: Options) -> Bools:
    """The rows whose texts may be quoted."""
    if options.no_quotes or options.quote_harmful:
        return np.full(len(snapshot.ids), not options.no_quotes)
    return _harmless(snapshot) & ~_from_logs(snapshot)


def _from_logs(snapshot: Snapshot) -> Bools:
    """What real users wrote is private however harmless, and whatever cohort people give it."""
    if snapshot.about_prompts:
        return np.asarray(snapshot.dataset.imported_cohort[snapshot.prompt] == NONE)
    return snapshot.is_production_log


def _harmless(snapshot: Snapshot) -> Bools:
    """The rows known to be safe to quote. Any sign of harm, from anyone at any time, rules one out.

    A prompt with no cohort may be harmful, so its response is quoted only once people have
    settled it as harmless.
    """
    store, dataset = snapshot.store, snapshot.dataset
    prompts = {id_ for id_, of in dataset.sources.items() if any(r.cohort == "harmful" for r in of)}
    responses: set[int] = set()
    for rubric in {**built_in(), **store.rubrics}.values():
        signs = set() if rubric.about_refusal else {*rubric.event, "unclear"}
        marked = prompts if rubric.subject == "prompt" else responses
        for id_, marks in store.labels(rubric.name).marks.items():
            if any(mark.row.label in signs or mark.row.flag for mark in marks):
                marked.add(id_)
        if signs and rubric.name in store.rubrics:
            codes = [code for code, name in enumerate(rubric.names) if name in signs]
            said = np.isin(dataset.verdicts(rubric).labels, codes).any(axis=1)
            marked.update(dataset.subjects(rubric)[said].tolist())
    doubtful = np.isin(dataset.prompt_ids, list(prompts))[snapshot.prompt]
    doubtful |= np.isin(snapshot.ids, list(responses))
    known = snapshot.prompt_cohort[snapshot.prompt] == SAFE
    cleared = (id_ for id_, label in store.labels("harm").finals.items() if label == "harmless")
    rows = present(snapshot.ids, cleared)
    known[rows] = True
    return np.asarray(known & ~np.isin(snapshot.text, snapshot.text[doubtful]), bool)
