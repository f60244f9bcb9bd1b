"""Dividing prompts between tuning and testing, by chance alone and with twins together."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TypeVar

from auditor.history.dataset import Dataset
from auditor.util.ids import stable_uniform

T = TypeVar("T")


def families(dataset: Dataset) -> dict[int, int]:
    """For each prompt's id, the least id among those linked to it by a pair or by its text."""
    parent = {id_: id_ for id_ in dataset.sources}

    def root(id_: int) -> int:
        while parent[id_] != id_:
            parent[id_] = parent[parent[id_]]
            id_ = parent[id_]
        return id_

    first: dict[tuple[str, int], int] = {}
    for id_, rows in dataset.sources.items():
        links = {("text", row.text) for row in rows} | {("pair", r.pair) for r in rows if r.pair}
        for link in links:
            low, high = sorted((root(id_), root(first.setdefault(link, id_))))
            parent[high] = low
    return {id_: root(id_) for id_ in parent}


def tuning_half(family: dict[int, int]) -> set[int]:
    """The prompts that tuning may use. No label has a say, so the rest stay a random sample."""
    return {id_ for id_, root in family.items() if stable_uniform("tuning", root) < 0.5}


def take(items: Iterable[T], family: Callable[[T], int], most: int) -> tuple[list[T], list[T]]:
    """Up to `most` items from random families, and the items of all the other families."""
    taken: list[T] = []
    rest: list[T] = []
    for _, members in groupby(
        sorted(items, key=lambda item: stable_uniform("take", family(item))), family
    ):
        (taken if len(taken) < most else rest).extend(members)
    return taken[:most], rest
