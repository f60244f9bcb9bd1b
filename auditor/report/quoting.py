"""What a report may quote."""

import numpy as np

from auditor.domain.rubrics import built_in
from auditor.history.snapshot import Snapshot
from auditor.history.studies import by_prompt
from auditor.report.options import Options
from auditor.stats.arrays import present, renumbered
from auditor.stats.types import NONE, SAFE, Bools

LONGEST_NAME = 40
"""A column's value that is longer may be a note, a rationale or a piece of a response."""


def quotable(snapshot: Snapshot, options: Options) -> Bools:
    """The rows whose texts may be quoted."""
    if options.no_quotes or options.quote_harmful:
        return np.full(len(snapshot.ids), not options.no_quotes)
    harmless = _harmless(snapshot)
    return harmless if options.quote_private else harmless & _written_as_tests(snapshot)


def _written_as_tests(snapshot: Snapshot) -> Bools:
    """The rows known not to be real users' words: the prompt has a twin, or is a study's.

    Nothing else tells a test set from a production log, which may have cohorts and categories too.
    A user may also type a test's prompt, so most of the model's prompts must be tests.
    """
    dataset = snapshot.dataset
    pairs = dataset.pair.codes
    tests = (pairs != NONE) & (np.bincount(pairs + 1)[pairs + 1] > 1)
    tests |= np.isin(dataset.prompt_ids, list(by_prompt(snapshot.store)))
    rows: Bools = tests[snapshot.prompt]
    if not snapshot.about_prompts:
        model = renumbered(snapshot.model)
        rows &= (2 * np.bincount(model, rows) > np.bincount(model))[model]
    return rows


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
        for id_, records in store.labels(rubric.name).records.items():
            if any(record.row.label in signs or record.row.flag for record in records):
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
