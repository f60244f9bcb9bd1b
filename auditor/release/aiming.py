"""How the queue learns what the aim and the release gate still need."""

from auditor.history.snapshot import Snapshot
from auditor.stats.rechecks import presumed
from auditor.stats.types import Floats


def gate_influence(snapshot: Snapshot) -> Floats | None:
    """What each label [N, L] does to the undecided rules, while the queue aims at any."""
    if not snapshot.settings.aim_gate:
        return None
    from auditor.release.gate import aimed_gate  # Too much to load before the first item.

    gate = aimed_gate(snapshot)
    return gate.influence if gate else None


def goals_met(snapshot: Snapshot) -> set[str]:
    """Which of the aim and the stored policy are settled, apart from any open re-checks."""
    from auditor.history.collapsed import collapsed
    from auditor.results.progress import apart_from_rechecks

    if not (snapshot.settings.rechecks and len(snapshot.rows)):
        return set()
    compact, met = collapsed(snapshot), set()
    if apart_from_rechecks(compact, presumed(compact.evidence, compact.population.ids)).reached:
        met.add("aim")
    if snapshot.policies:
        from auditor.release.gate import stored_decision

        decision = stored_decision(snapshot)
        if decision and not isinstance(decision, str) and decision.needs_only_rechecks:
            met.add("gate")
    return met
