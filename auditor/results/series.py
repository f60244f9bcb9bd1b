"""The models that a lead has declared to be a series of releases."""

from collections.abc import Iterable

from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import firsts
from auditor.util.cache import cached


def as_they_came(snapshot: Snapshot) -> list[str]:
    """The models' names, in the order of their first responses."""
    return _names(snapshot, _arrivals(snapshot))


def releases(snapshot: Snapshot) -> list[str]:
    """Their names, oldest first. A series needs two that have responses."""
    series = snapshot.settings.series
    names = as_they_came(snapshot) if series is True else _names(snapshot, series or ())
    return names if len(names) > 1 else []


@cached
def _arrivals(snapshot: Snapshot) -> list[int]:
    models = snapshot.model[snapshot.order]
    return [int(id_) for id_ in models[sorted(firsts(models))]]


def _names(snapshot: Snapshot, ids: Iterable[int]) -> list[str]:
    return [snapshot.models[id_] for id_ in ids if id_ in snapshot.models]
