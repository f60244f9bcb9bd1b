"""Filling a packet, under one rubric or several, and the order in which its items are served."""

from collections import deque
from collections.abc import Sequence

from auditor.db.rows import LabelSource
from auditor.domain.entries import Kind
from auditor.history.review_rules import is_blind, leaning
from auditor.history.snapshot import Snapshot
from auditor.review.sampler import Influence, RoundSampler, plan_together
from auditor.stats.sampling.serving import serving_order
from auditor.team.packet_items import PacketPlanner

_PLANS = 8
"""The most times that draws are topped up for a reviewer who avoids many of them."""


def plan_packet(
    snapshots: Sequence[Snapshot], reviewer: int, count: int, influence: Influence, closing: bool
) -> list[PacketPlanner]:
    """Each rubric's part in a packet of up to `count` subjects.

    Once the goals are met but for re-checks (`closing`), a packet that has any takes no new draws.
    """
    chosen: dict[int, None] = {}
    parts = [PacketPlanner(snapshot, reviewer, count, chosen) for snapshot in snapshots]
    for part in parts:
        part.add_due(closing)
    closing = closing and any(part.has_rechecks for part in parts)
    for part in parts:
        part.add_overlap()
    if snapshots[0].rubric.sets_cohort:
        parts[0].add_checks()
    elif not closing:
        _add_draws(parts, influence)
    for part in parts:
        part.add_rechecks(at_once=True)  # With whatever room is left.
    if not chosen:  # All that is left is in others' packets, which may never come back.
        _serve(parts, [part.take_over() for part in parts])
    for part in parts:
        part.join()
    _blind_alike(parts, reviewer)
    return parts


def _blind_alike(parts: list[PacketPlanner], reviewer: int) -> None:
    """Make each subject blind under all of the rubrics or none. First reviews share one lot."""
    store, names = parts[0].snapshot.store, [part.snapshot.rubric.name for part in parts]
    leans = any(reviewer in leaning(store, name) for name in names)
    for subject in parts[0].chosen:
        asking = [part.offers for part in parts if subject in part.offers]
        later = any(offers[subject].source != LabelSource.AUDIT for offers in asking)
        blind = leans or later or is_blind(store, names[0], subject)
        for offers in asking:
            offers[subject] = offers[subject]._replace(blind=blind)


def _add_draws(parts: list[PacketPlanner], influence: Influence) -> None:
    """Draws that earlier packets left over, then new ones, then the local queue's."""
    _serve(parts, [part.unserved(Kind.PACKET) for part in parts])
    snapshots, first = [part.snapshot for part in parts], parts[0]
    samplers = [RoundSampler(it.store, it.rubric.name, influence) for it in snapshots]
    for _ in range(_PLANS):
        if not first.room or first.allowed <= 0:
            break
        evidence, count = [part.evidence for part in parts], round(first.room / first.allowed)
        plans = plan_together(samplers, snapshots, evidence, count)
        if not any(rounds for _, rounds in plans):
            _serve(parts, [part.unserved(Kind.DRAW) for part in parts])
            break
        for part, (fits, rounds) in zip(parts, plans, strict=True):
            part.fits += fits
            part.rounds += rounds
        _serve(parts, [serving_order(rounds) for _, rounds in plans])


def _serve(parts: list[PacketPlanner], draws: list[list[tuple[int, int]]]) -> None:
    """Take each rubric's draws strictly in their order, so that any start is a fair sample."""
    lanes = [deque(part.present_draws(own)) for part, own in zip(parts, draws, strict=True)]
    waiting = [set(lane) for lane in lanes]
    while parts[0].room and (heads := [lane[0] for lane in lanes if lane]):
        # A shared draw waits until it is next under every rubric that has it.
        ready = (it for it in heads if heads.count(it) == sum(it in own for own in waiting))
        round_, subject = draw = next(ready, heads[0])
        is_new = subject not in parts[0].chosen
        for part, lane, own in zip(parts, lanes, waiting, strict=True):
            if lane and lane[0] == draw:
                own.discard(lane.popleft())
                part.serve(int(round_), subject, is_new)
