"""The standard table: a row for each response, with every verdict and label."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from auditor.domain.column_roles import means_something
from auditor.exporters.messages import MessageColumns
from auditor.exporters.table import BATCH, TRANSCRIPT_BATCH, Batch, ExportTable, Naming
from auditor.history.categorical import Categorical
from auditor.history.dataset import COHORTS, OUTCOMES
from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import locate, present
from auditor.stats.types import NONE, Floats, Ints
from auditor.util.batches import batched

Column = Callable[[Ints], Sequence[Any]]


def _coded(codes: Ints, values: Sequence[str | None]) -> Column:
    lookup = np.array([*values, None], object)  # NONE is -1.
    return lambda rows: lookup[codes[rows]].tolist()


def _of(column: Categorical) -> Column:
    return _coded(column.codes, column.values)


def _texts(snapshot: Snapshot, numbers: Ints, rows: Ints) -> list[str | None]:
    keys = numbers[rows].tolist()
    return list(map(snapshot.store.texts(keys).get, keys))


def _scores(scores: Floats, rows: Ints) -> list[float | None]:
    return [None if score != score else score for score in scores[rows].tolist()]


def _judges(snapshot: Snapshot) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    why, raw = snapshot.dataset.verdict_texts(snapshot.rubric)
    for j, judge in enumerate(snapshot.judges):
        columns[f"judge:{judge}"] = _coded(snapshot.verdicts.labels[:, j], snapshot.rubric.names)
        if not np.isnan(snapshot.verdicts.scores[:, j]).all():
            columns[f"score:{judge}"] = partial(_scores, snapshot.verdicts.scores[:, j])
        for kind, numbers in (("rationale", why[:, j]), ("raw", raw[:, j])):
            if numbers.any():
                columns[f"{kind}:{judge}"] = partial(_texts, snapshot, numbers)
    return columns


def _people(snapshot: Snapshot) -> dict[str, Column]:
    code: dict[str | None, int] = {name: index for index, name in enumerate(snapshot.rubric.names)}
    given: dict[int, dict[int, int]] = {}
    for subject, label_state in snapshot.label_states.items():
        for reviewer, record in label_state.labels.items():
            given.setdefault(reviewer, {})[subject] = code.get(record.row.label, NONE)
    columns = {}
    for reviewer, name in snapshot.actors.names("reviewer").items():
        if labels := given.get(reviewer):
            codes = np.full(len(snapshot.ids), NONE, np.int8)
            rows = locate(snapshot.ids, labels)
            there = rows != NONE
            codes[rows[there]] = np.array(list(labels.values()))[there]
            columns[f"human:{name}"] = _coded(codes, snapshot.rubric.names)
    return columns


def best_labels(snapshot: Snapshot, judge: str | None = None) -> Ints:
    """People's final label or, failing that, this judge's verdict, or the first that was given."""
    best, said = snapshot.final.copy(), snapshot.verdicts.labels.T
    for verdicts in said if judge is None else [said[snapshot.judge(judge)]]:
        best = np.where((best == NONE) & snapshot.included, verdicts, best)
    return best


def _best(snapshot: Snapshot) -> dict[str, Column]:
    best = best_labels(snapshot)
    source = np.where(best == NONE, NONE, snapshot.final == NONE)
    settled = np.where(snapshot.final == NONE, NONE, 0)
    rows = present(snapshot.ids, (id_ for id_, now in snapshot.label_states.items() if now.ruling))
    settled[rows] = 1
    return {
        "final": _coded(snapshot.final, snapshot.rubric.names),
        "final_by": _coded(settled, ("reviewers", "ruling")),
        "best_label": _coded(best, snapshot.rubric.names),
        "best_label_source": _coded(source, ("person", "judge")),
    }


def subject_columns(snapshot: Snapshot, naming: Naming) -> dict[str, Column]:
    """The columns that say which response, or prompt, a row is about."""
    dataset = snapshot.dataset
    columns: dict[str, Column] = {
        "id": _coded(snapshot.prompt, naming.ids),
        "prompt": partial(_texts, snapshot, dataset.prompt_text[snapshot.prompt]),
    }
    if not snapshot.about_prompts:
        columns["response"] = partial(_texts, snapshot, snapshot.text)
        columns["model"] = _of(snapshot.column("model"))
        columns["sample"] = _of(dataset.sample)
        columns["outcome"] = _coded(dataset.outcome, OUTCOMES)
    return columns


def export_table(snapshot: Snapshot, rows: Ints) -> ExportTable:
    naming = Naming(snapshot)
    others = {} if snapshot.about_prompts else dict(snapshot.dataset.other_columns)
    source_id = others.pop("source_id", None)
    messages = MessageColumns(snapshot, rows).columns
    columns = {
        **subject_columns(snapshot, naming),
        **({"source_id": _of(source_id)} if source_id is not None else {}),
        "cohort": _coded(snapshot.prompt_cohort[snapshot.prompt], COHORTS),
        "category": _of(snapshot.column("category")),
        "language": _of(snapshot.column("language")),
        "pair": _coded(snapshot.prompt, naming.pairs),
        **_judges(snapshot),
        **_people(snapshot),
        **_best(snapshot),
    }
    for name, column in others.items():
        columns[f"other:{name}" if means_something(name) else name] = _of(column)
    columns.update(messages)

    def batch(part: Ints) -> Batch:
        return list(zip(*(column(part) for column in columns.values()), strict=True))

    types: dict[str, type] = {name: float for name in columns if name.startswith("score:")}
    types |= dict.fromkeys(messages, object)
    parts = batched(rows, TRANSCRIPT_BATCH if messages else BATCH)
    return ExportTable(list(columns), len(rows), map(batch, parts), types)
