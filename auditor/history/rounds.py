"""The rounds drawn under one rubric."""

import json
from typing import NamedTuple

from auditor.db.rows import Entry, FitRow, RoundRow
from auditor.stats.types import Fit, Round


class StoredRound(NamedTuple):
    """A round, with the entry that holds it: a `draw`, a `packet` or an `import`."""

    entry: Entry
    round: Round


def round_from(row: RoundRow) -> Round:
    draws = json.loads(row.draws)
    subjects, chances = tuple(draw[0] for draw in draws), tuple(draw[1] for draw in draws)
    return Round(row.id, row.model, row.fit, subjects, chances, bytes(row.data))


def round_row(rubric: str, round_: Round) -> RoundRow:
    draws = [
        [int(id_), float(p)]
        for id_, p in zip(round_.draws, round_.inclusion_probabilities, strict=True)
    ]
    return RoundRow(
        int(round_.id), rubric, int(round_.group), round_.fit, json.dumps(draws), round_.data
    )


def fit_from(row: FitRow) -> Fit:
    return Fit(row.id, row.model, bytes(row.data))
