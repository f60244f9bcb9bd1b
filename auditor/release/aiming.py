"""How the queue learns what the release gate still needs."""

from auditor.history.snapshot import Snapshot
from auditor.stats.types import Floats


def gate_influence(snapshot: Snapshot) -> Floats | None:
    """What each label [N, L] does to the undecided rules, while the queue aims at any."""
    if not snapshot.settings.aim_gate:
        return None
    from auditor.release.gate import aimed_gate  # Too much to load before the first item.

    gate = aimed_gate(snapshot)
    return gate.influence if gate else None
