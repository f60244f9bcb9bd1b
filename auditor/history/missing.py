"""The calls that each model was meant to answer, and which of them have no response."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from auditor.domain.entries import ImportBody, RunBody
from auditor.domain.studies import STUDIES
from auditor.history.dataset import OUTCOMES
from auditor.history.pair_status import replaced
from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import locate, renumbered
from auditor.stats.types import NONE, Bools, Ints
from auditor.util.cache import cached


@dataclass(frozen=True)
class Calls:
    """One model's calls. Each array has a count for each of `prompts`."""

    prompts: Ints
    """The ascending rows of `dataset.prompts` that the model was meant to answer."""
    answered: Ints
    failed: Ints
    """Less those that a later call made good."""
    absent: Ints
    """Planned calls that have no row at all."""
    unidentified: int
    """Calls that a log planned and lacks. Their prompts are unknown."""

    @property
    def missing(self) -> Ints:
        return self.failed + self.absent


@cached
def calls_of(snapshot: Snapshot, model: int) -> Calls:
    """A model's calls under the snapshot's rubric, which must be about responses.

    It was meant to answer what its run or log planned. Where it has no such plan, it was meant to
    answer every prompt of any import that holds most of its prompts, as often as it answered most.
    """
    dataset, size = snapshot.dataset, len(snapshot.dataset.prompt_ids)
    own = np.flatnonzero(snapshot.model == model)
    own = own[snapshot.in_scope[own] & snapshot.prompt_accepted[snapshot.prompt[own]]]
    failed = dataset.outcome[own] == OUTCOMES.index("failed")
    answered = np.bincount(snapshot.prompt[own[~failed]], minlength=size)
    lost = np.bincount(snapshot.prompt[own[failed & ~retried(snapshot)[own]]], minlength=size)

    planned, with_plan = _run_plan(snapshot, model)
    unidentified, logs = _log_plan(snapshot, model)
    unplanned = np.unique(snapshot.prompt[own[~np.isin(dataset.origin[own], with_plan + logs)]])
    # LifeTox's replies were posted in a forum, so a post with fewer of them lacks nothing.
    if len(unplanned) and snapshot.rubric.name not in STUDIES["lifetox"].rubrics:
        usual = int(np.quantile((answered + lost)[unplanned], 0.5, method="lower"))
        planned = np.maximum(planned, usual * _held_with(snapshot, unplanned))
    absent = (planned - answered - lost).clip(0) * _answerable(snapshot)
    meant = np.flatnonzero(answered + lost + absent)
    counts = (column[meant].astype(np.int32) for column in (answered, lost, absent))
    return Calls(meant.astype(np.int32), next(counts), next(counts), next(counts), unidentified)


@cached
def retried(snapshot: Snapshot) -> Bools:
    """Which rows are failed calls that another try stands for, so that they count nowhere.

    An import stores the second try at sample “1” as “1.2”, and the third as “1.3”. If every try
    failed, the first stands for them all.
    """
    dataset = snapshot.dataset
    failed = dataset.outcome == OUTCOMES.index("failed")
    spare = np.zeros(len(failed), bool)
    if not failed.any():
        return spare
    asked = renumbered(dataset.model) * len(dataset.prompt_ids) + dataset.prompt
    rows = np.flatnonzero(np.isin(asked, asked[failed])).tolist()
    calls = {row: (int(asked[row]), dataset.sample[row] or "") for row in rows}
    made = set(calls.values())
    tries: dict[tuple[int, str], list[int]] = defaultdict(list)
    for row, (prompt, sample) in calls.items():
        first = prompt, sample.rpartition(".")[0]
        tries[first if first in made else (prompt, sample)].append(row)
    for same in tries.values():
        spare[same] = failed[same]
        spare[same[0]] &= not failed[same].all()
    return spare


def _run_plan(snapshot: Snapshot, model: int) -> tuple[Ints, list[int]]:
    """The samples that runs planned for each prompt, and the entries that those plans cover."""
    ids = snapshot.dataset.prompt_ids
    planned, by_id = np.zeros(len(ids), np.int64), np.argsort(ids)
    entries = [entry for entry in snapshot.store.of_kind(RunBody) if entry.body.of == model]
    plans = [part for entry in entries for part in entry.body.plan]
    for samples, prompts in plans:
        at = locate(ids[by_id], prompts)
        np.maximum.at(planned, by_id[at[at != NONE]], samples)
    return planned, [entry.seq for entry in entries] if plans else []


def _log_plan(snapshot: Snapshot, model: int) -> tuple[int, list[int]]:
    """How many calls the model's logs lack, and the imports that hold those logs.

    Logs of one run, such as a cancelled one and its retry, count as the fullest of them.
    """
    planned: dict[str, int] = defaultdict(int)
    held: dict[str, int] = defaultdict(int)
    entries = []
    for entry in snapshot.store.of_kind(ImportBody):
        for log in entry.body.sources:
            if log.model == model:
                entries.append(entry.seq)
                planned[log.run] = max(planned[log.run], log.planned)
                held[log.run] = max(held[log.run], log.held)
    return sum(max(planned[run] - held[run], 0) for run in planned), entries


def _held_with(snapshot: Snapshot, prompts: Ints) -> Bools:
    """Every prompt of each import that holds most of these, or that is mostly made of them.

    Written pairs count as one import.
    """
    chosen = np.zeros(len(snapshot.dataset.prompt_ids), bool)
    chosen[prompts] = True
    held = chosen.copy()
    for rows in snapshot.dataset.prompt_sets:
        if 2 * np.count_nonzero(chosen[rows]) > min(len(prompts), len(rows)):
            held[rows] = True
    return held


@cached
def _answerable(snapshot: Snapshot) -> Bools:
    """The prompts that a model could be asked now: accepted, current and within the rubric."""
    current = ~np.isin(snapshot.dataset.prompt_ids, list(replaced(snapshot.store)))
    answerable: Bools = snapshot.prompt_accepted & snapshot.prompt_in_scope & current
    return answerable
