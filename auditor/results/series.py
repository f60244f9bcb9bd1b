"""The models that a lead has declared to be a series of releases."""

from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import firsts
from auditor.util.cache import cached


@cached
def as_they_came(snapshot: Snapshot) -> list[int]:
    """The ids of the models, in the order of their first responses."""
    models = snapshot.model[snapshot.order]
    return [id_ for id_ in models[sorted(firsts(models))].tolist() if id_ in snapshot.models]


def releases(snapshot: Snapshot) -> list[str]:
    """Their names, oldest first. A series needs two that have responses."""
    series = snapshot.settings.series
    ids = as_they_came(snapshot) if series is True else series or ()
    names = [snapshot.models[id_] for id_ in ids if id_ in snapshot.models]
    return names if len(names) > 1 else []
