"""The order in which draws reach reviewers."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest

from auditor.stats.types import Round


def serving_order(rounds: Iterable[Round]) -> list[tuple[int, int]]:
    """(round, subject) for rounds that were made together.

    Models take turns, to hide whose response is next. One model's rounds follow each other,
    because the gate gains from a round only once it is complete.
    """
    lanes: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for round_ in rounds:
        lanes[round_.group] += [(round_.id, subject) for subject in round_.draws]
    return [draw for turn in zip_longest(*lanes.values()) for draw in turn if draw]
