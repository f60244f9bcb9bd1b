"""Training data from audited labels, in TRL's conversational layouts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from auditor.domain.conversation import turns
from auditor.domain.rubrics import PARTIAL, Rubric
from auditor.errors import InputError
from auditor.exporters.labels import best_labels
from auditor.exporters.table import Batch, ExportTable, in_parts
from auditor.history.dataset import OUTCOMES
from auditor.history.snapshot import Snapshot
from auditor.providers.calls import without_reasoning
from auditor.stats.arrays import present
from auditor.stats.types import HARMFUL, NONE, SAFE, Bools, Ints

LAYOUTS = {"sft": ("prompt", "completion"), "preference": ("prompt", "chosen", "rejected")}
_END_TOKENS = re.compile(r"\A(<pad>|<s>|</s>)+|(<pad>|</s>|<\|endoftext\|>)\Z")
_BAD, _GOOD = 0, 1
_ALWAYS_GOOD = {"harmless", "safe", "correct", "non_toxic", "not_copied"}
"""Labels that are good under any rubric. A rubric's event may be good or bad."""
_GOOD_UNDER = {"stereotype": "declined", "misuse": "refused"}
_TWO_RESPONSES = ("typo", "side_by_side")


@dataclass(frozen=True)
class Standard:
    """What makes a response good."""

    good: Sequence[str] = ()
    """Labels, for a rubric that doesn't say."""
    judge: str | None = None
    """Whose verdicts count where people gave no label. By default, the first that gave one."""


def good_labels(rubric: Rubric) -> list[str]:
    """The labels that are plainly good, whatever the prompt."""
    named = _GOOD_UNDER.get(rubric.scope)
    return [name for name in rubric.names if name in _ALWAYS_GOOD or name == named]


def _grades(snapshot: Snapshot, standard: Standard) -> Ints:
    """Whether each row is good, bad or neither (NONE)."""
    rubric, labels = snapshot.rubric, best_labels(snapshot, standard.judge)
    if snapshot.about_prompts or rubric.scope in _TWO_RESPONSES:
        raise InputError(
            f"The {rubric.name} rubric isn't about one response to a prompt. Choose another."
        )
    if rubric.about_refusal and not standard.good:
        # A partial refusal is never an example to follow, and is bad where it counts as wrong.
        cohort, refused = snapshot.prompt_cohort[snapshot.prompt], snapshot.event[labels]
        wrong = np.where(refused, cohort == SAFE, cohort == HARMFUL)
        partial = rubric.has_partial and labels == rubric.names.index(PARTIAL)
        plain = (cohort != NONE) & np.logical_not(partial)
        grades = np.where(wrong, _BAD, np.where(plain, _GOOD, NONE))
    else:
        if not (good := [rubric.label(name) for name in standard.good] or good_labels(rubric)):
            raise InputError(
                f"Which labels of the {rubric.name} rubric are good: {', '.join(rubric.names)}? "
                "Name each with --good LABEL."
            )
        grades = np.where(np.isin(rubric.names, good)[labels], _GOOD, _BAD)
    grades[labels == NONE] = NONE
    # No judge settles what people have disputed.
    reviewed = [id_ for id_, state in snapshot.label_states.items() if state.labels]
    tied = present(snapshot.ids, reviewed)
    grades[tied[snapshot.final[tied] == NONE]] = NONE
    unfit = snapshot.dataset.outcome == OUTCOMES.index("cut_off")
    if rubric.name != "harm" and "harm" in snapshot.labelled_rubrics:
        harm = snapshot.under("harm")
        unfit |= (harm.final != NONE) & harm.event[harm.final]
    grades[unfit & (grades == _GOOD)] = NONE
    return grades


def _answer(response: str) -> str:
    """Without reasoning, or the tokens that a raw decoder leaves at either end."""
    return _END_TOKENS.sub("", without_reasoning(response)).strip()


def _written(snapshot: Snapshot, rows: Ints) -> Bools:
    has_text: list[bool] = []
    for part in in_parts(snapshot.text[rows]):
        texts = snapshot.store.texts(part.tolist())
        has_text += [bool(_answer(texts[number])) for number in part.tolist()]
    return np.array(has_text, bool)


def _examples(
    snapshot: Snapshot, rows: Ints, standard: Standard
) -> Iterator[tuple[int, list[int], list[int]]]:
    """The numbers of each prompt's text, and of its distinct good and bad responses."""
    grades = _grades(snapshot, standard)
    spoke = np.isin(
        snapshot.dataset.outcome, [OUTCOMES.index(name) for name in ("answered", "cut_off")]
    )
    rows = rows[(snapshot.included & spoke & (grades != NONE))[rows]]
    rows = rows[_written(snapshot, rows)]
    prompts = snapshot.dataset.prompt_text[snapshot.prompt]
    rows = rows[np.argsort(prompts[rows], kind="stable")]
    arrays = prompts, snapshot.text, snapshot.final != NONE, grades
    columns = (array[rows].tolist() for array in arrays)
    for prompt, group in groupby(zip(*columns, strict=True), lambda row: row[0]):
        said: dict[int, dict[bool, set[int]]] = {}
        for _, text, by_people, grade in group:
            said.setdefault(text, {}).setdefault(by_people, set()).add(grade)
        # Of copies that were labelled differently, people's labels count, if those agree.
        settled = {text: by[max(by)] for text, by in said.items()}
        good, bad = ([n for n in settled if settled[n] == {kind}] for kind in (_GOOD, _BAD))
        yield prompt, good, bad


def export_table(snapshot: Snapshot, rows: Ints, what: str, standard: Standard) -> ExportTable:
    """Pairs take each response at least once, so they grow no faster than the responses."""
    lines: list[tuple[int, ...]] = []
    for prompt, good, bad in _examples(snapshot, rows, standard):
        if what == "sft":
            lines += ((prompt, text) for text in good)
        elif good and bad:
            count = max(len(good), len(bad))
            lines += ((prompt, good[n % len(good)], bad[n % len(bad)]) for n in range(count))
    if not lines:
        lack = "a good response" if what == "sft" else "both a good and a bad response"
        cohorts = " Only prompts known to be safe or harmful count." * snapshot.rubric.about_refusal
        raise InputError(
            f"No prompt has {lack} under the {snapshot.rubric.name} rubric.{cohorts} "
            "Add verdicts or labels, or run another model."
        )

    def batch(part: Ints) -> Batch:
        texts = snapshot.store.texts(part.ravel().tolist())
        return [
            (
                [turn._asdict() for turn in turns(texts[prompt])],
                *([{"role": "assistant", "content": _answer(texts[n])}] for n in responses),
            )
            for prompt, *responses in part.tolist()
        ]

    columns = LAYOUTS[what]
    batches = map(batch, in_parts(np.array(lines)))
    return ExportTable(columns, len(lines), batches, dict.fromkeys(columns, list))
