"""Which models' headline figures differ on more prompts like these."""

from itertools import combinations

import numpy as np

from auditor.history.snapshot import Snapshot
from auditor.results.model import Leads
from auditor.results.series import releases
from auditor.results.shared_prompts import higher_by_prompt
from auditor.stats.estimation.differences import difference
from auditor.stats.estimation.general import Units
from auditor.stats.estimation.general_figures import between_models
from auditor.stats.types import HARMFUL, NONE, Estimate, Ints


def leads(
    snapshot: Snapshot, units: Units, models: Ints, figures: dict[str, Estimate], metric: str
) -> Leads:
    """`models` gives each subject's place among `figures`, or NONE.

    The highest and the lowest are paired with each other model, as the findings name just those,
    and so are the last two releases of a series.
    """
    names = list(figures)
    order = sorted(
        (name for name in names if figures[name].numbers), key=lambda it: -(figures[it].value or 0)
    )
    higher, latest = set(), [name for name in releases(snapshot) if name in order][-2:]
    for a, b in combinations(order, 2):
        gap = difference(figures[a], figures[b])
        if apart(figures[a], figures[b]):
            higher.add((a, b))
        elif (gap.low or 0) > 0 and (a == order[0] or b == order[-1] or {a, b} == set(latest)):
            sides = np.select([models == names.index(a), models == names.index(b)], [0, 1], NONE)
            paired = between_models(snapshot.population, units, sides, [{metric: gap}])[0][metric]
            if (paired.in_general.low or 0) > 0:
                higher.add((a, b))

    def counted(a: str, b: str) -> tuple[str, str, int, int]:
        first, second = (snapshot.rows[models == names.index(name)] for name in (a, b))
        return a, b, *split(snapshot, first, second, metric)

    close = len(order) > 1 and (order[0], order[1]) not in higher
    return Leads(
        frozenset(higher),
        counted(order[0], order[1]) if close else None,
        counted(latest[1], latest[0]) if len(latest) > 1 else None,
    )


def apart(first: Estimate, second: Estimate) -> bool:
    """Whether the first is higher in general, however the two are related."""
    return bool(first.general and second.general and first.general[0] > second.general[1])


def split(snapshot: Snapshot, first: Ints, second: Ints, metric: str) -> tuple[int, int]:
    """On how many prompts people's labels show that the first set of rows raises the metric more,
    and on how many the second."""
    raises, known = np.append(snapshot.event, False)[snapshot.final], snapshot.final != NONE
    if metric == "balanced_accuracy":
        cohort = snapshot.prompt_cohort[snapshot.prompt]
        raises, known = raises == (cohort == HARMFUL), known & (cohort != NONE)
    higher = higher_by_prompt(snapshot, first, second, raises, known)
    return int((higher > 0).sum()), int((higher < 0).sum())
