"""Recording that an import's human labels are a uniform sample, once that has been checked."""

from collections.abc import Set

import numpy as np

from auditor.db.rows import Entry, LabelKind, LabelRow, LabelSource
from auditor.domain.entries import Kind, SampleBody
from auditor.errors import InputError
from auditor.history.dataset import COHORTS
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.importers.summary import ImportSummary
from auditor.review.sampler import store_plan
from auditor.stats.arrays import present
from auditor.stats.sampling.uniformity import departure
from auditor.stats.types import NONE, Bools, Ints

_WAY_ON = (
    "Nothing was changed. Import it without declaring a random sample: each label then counts "
    "for its own item, and the review queue samples the rest."
)


class NotUniformError(InputError):
    """Chance can't explain which subjects were labelled."""


def declare_sample(store: Store, rubric: str, labelled: Set[int], summary: ImportSummary) -> None:
    """Record these subjects as one round for each model, or raise `NotUniformError`."""
    from auditor.stats.sampling.planner import Planner

    snapshot = Snapshot(store, rubric)
    population = snapshot.population
    imports = _first_imports(snapshot, labelled)
    sampled = np.isin(population.ids, list(imports))
    if not sampled.any():
        summary.notes.append(
            "These labels were declared a random sample, or reviewed here, before."
            if labelled
            else "There are no labels here, so no random sample was recorded."
        )
        return
    entries = sorted(imports.values(), key=lambda entry: entry.seq)
    frame = sampled | (
        _open(snapshot, entries) & np.isin(population.group, population.group[sampled])
    )
    _check(snapshot, np.flatnonzero(frame), sampled[frame])
    # With a fixed seed, copies that declare the same sample make the same rounds: it counts once.
    planner = Planner(population, np.random.default_rng(0))
    plan = planner.declare_sample(np.flatnonzero(frame), np.flatnonzero(sampled))
    passed = LabelRow(0, rubric, None, LabelKind.PASS, None, LabelSource.IMPORT)
    draws = [(int(id_), int(round_.id)) for round_ in plan[1] for id_ in round_.draws]
    with store.write() as writer:
        entry = writer.entry(SampleBody(entries[-1].id))
        store_plan(writer, entry, rubric, plan)
        writer.add(entry, [passed._replace(subject=id_, round=number) for id_, number in draws])
    summary.sampled += len(draws)


def _first_imports(snapshot: Snapshot, labelled: Set[int]) -> dict[int, Entry]:
    """The import that first labelled each subject.

    Left out are those that are in a declared sample already, or that someone had labelled here.
    """
    store, first_imports = snapshot.store, {}
    records = store.labels(snapshot.rubric.name).records
    for subject in labelled:
        live = [record for record in records.get(subject, ()) if store.counts(record.entry.seq)]
        first = next((record for record in live if record.row.label), None)
        if (
            first
            and first.row.source == LabelSource.IMPORT
            and all(m.entry.kind != Kind.SAMPLE for m in live)
        ):
            first_imports[subject] = first.entry
    return first_imports


def _open(snapshot: Snapshot, imports: list[Entry]) -> Bools:
    """The population's subjects that were there to be sampled when the labels were imported.

    What has been reviewed since stays in: taking out the queue's hard cases would tilt the rest.
    """
    store = snapshot.store
    earlier = (
        subject
        for subject, records in store.labels(snapshot.rubric.name).records.items()
        if any(
            row.label and at.seq < imports[0].seq and store.counts(at.seq) for at, row in records
        )
    )
    known = np.zeros(len(snapshot.ids), bool)
    known[present(snapshot.ids, earlier)] = True
    known |= (snapshot.reused_from != NONE) & known[snapshot.reused_from]
    if not snapshot.about_prompts:
        known |= snapshot.dataset.origin > imports[-1].seq
    return ~known[snapshot.rows]


def _check(snapshot: Snapshot, frame: Ints, sampled: Bools) -> None:
    population, dataset = snapshot.population, snapshot.dataset
    prompt = population.prompt[frame]
    strata = {
        f"verdict from {judge}": (population.verdicts[frame, column], snapshot.rubric.names)
        for column, judge in enumerate(snapshot.judges)
    }
    if not snapshot.rubric.sets_cohort:
        strata["safe-or-harmful mark"] = dataset.imported_cohort[prompt], COHORTS
    strata["category"] = population.category[frame], tuple(dataset.category.values)
    strata["language"] = dataset.language.codes[prompt], tuple(dataset.language.values)
    units = {"prompt": prompt, "pair of twins": population.pair[frame]}
    columns = {name: codes for name, (codes, _) in strata.items()}
    sign = departure(population.group[frame], sampled, columns, units)
    if sign is None:
        return
    whose, total = "the", int(sampled.sum())
    if sign.group is not None and not snapshot.about_prompts:
        whose = f"{snapshot.actors.name(sign.group)}'s"
        total = int((sampled & (population.group[frame] == sign.group)).sum())
    if sign.code is None:
        kind, what = "clustered", f"are on the same {sign.column} as an earlier one"
    elif sign.code == NONE:
        kind, what = "stratified", f"have no {sign.column}"
    else:
        value = strata[sign.column][1][sign.code]
        kind, what = "stratified", f"have “{value}” as their {sign.column}"
    raise NotUniformError(
        f"These labels aren't a uniform random sample, and look {kind}: {sign.count:,} of {whose} "
        f"{total:,} labelled {snapshot.rubric.subject}s {what}, where chance would give about "
        f"{sign.expected:,.0f}. {_WAY_ON}"
    )
