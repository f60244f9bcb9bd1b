"""What the rules of re-checking need to know of a project's labels."""

from collections.abc import Mapping, Sequence

from auditor.db.rows import LabelSource
from auditor.history.labels import LabelState
from auditor.history.log import in_order
from auditor.stats.arrays import locate
from auditor.stats.rechecks import Draw, FirstLabel
from auditor.stats.types import NONE, Bools, Ints

_LIKELY_MISTAKE = 0.5
"""Stands in for the prediction of a label from the queue of mistakes, which stores none."""


def first_labels(
    label_states: Mapping[int, LabelState],
    ids: Ints,
    included: Bools,
    verdicts: Ints,
    names: Sequence[str],
    draws: Mapping[int, Draw],
) -> list[FirstLabel]:
    """Oldest first. Imported labels need no re-check, and nor do those that were ruled on."""
    reviewed = [
        (state.first, state)
        for state in label_states.values()
        if state.first
        and (state.first.row.source != LabelSource.IMPORT or state.contested)
        and (state.looked_again or not state.ruling)
    ]
    reviewed.sort(key=lambda pair: in_order(pair[0].entry))
    rows = locate(ids, (first.row.subject for first, _ in reviewed)).tolist()
    code: dict[str | None, int] = {name: at for at, name in enumerate(names)}
    found = []
    for row, ((_, given), state) in zip(rows, reviewed, strict=True):
        if row == NONE or not included[row] or given.label not in code:
            continue
        if state.looked_again and state.final is None and not state.contested:
            continue  # An ordinary tie between two people, which is for a third or a lead.
        label = code[given.label]
        draw = draws.get(given.subject, Draw())
        if predicted := draw.probabilities:
            probability = predicted[label] if label < len(predicted) else 0.0
        else:
            probability = _LIKELY_MISTAKE if given.source == LabelSource.MISTAKES else 1.0
        found.append(
            FirstLabel(
                given.subject,
                given.reviewer or 0,
                probability,
                confirms=bool(given.saw_verdict) and {*verdicts[row].tolist()} - {NONE} == {label},
                checked=state.looked_again,
                contested=bool(state.contested),
                changed=state.final not in (None, given.label),
                draw=draw,
            )
        )
    return found
