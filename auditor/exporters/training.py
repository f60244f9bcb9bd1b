"""Training data from audited labels, in TRL's conversational layouts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from auditor.domain.reasoning import without_reasoning
from auditor.domain.rubrics import PARTIAL, Rubric
from auditor.domain.transcript import Transcript
from auditor.errors import InputError
from auditor.exporters import trl
from auditor.exporters.labels import best_labels
from auditor.exporters.table import BATCH, TRANSCRIPT_BATCH, Batch, ExportTable
from auditor.history.dataset import OUTCOMES
from auditor.history.snapshot import Snapshot
from auditor.providers.calls import UnfitError
from auditor.providers.turns import data_url
from auditor.stats.arrays import present
from auditor.stats.types import HARMFUL, NONE, SAFE, Ints
from auditor.util.batches import batched
from auditor.util.ids import stable_id
from auditor.util.words import pluralize

LAYOUTS = {"sft": ("prompt", "completion"), "preference": ("prompt", "chosen", "rejected")}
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


class _Usable(NamedTuple):
    row: int
    opening: int
    """The same for exchanges in which the model was first sent the same turns."""
    pictured: bool = False


def _answer(response: str) -> str:
    return trl.bare(without_reasoning(response))


def _usable(snapshot: Snapshot, rows: Ints) -> tuple[list[_Usable], list[int]]:
    """The rows that can be trained on, and those that the layouts can't hold.

    An opening that is only a prompt's text goes by that text's number.
    """
    usable, unfit = [], []
    for part in batched(rows, BATCH):
        plain, numbers = snapshot.plain(part), snapshot.text[part]
        asked = snapshot.dataset.prompt_text[snapshot.prompt[part]]
        texts = snapshot.store.texts([*numbers[plain].tolist(), *asked[~plain].tolist()])
        transcripts = snapshot.transcripts(part[~plain])
        listed = (array.tolist() for array in (part, plain, asked, numbers))
        for row, is_plain, prompt, text in zip(*listed, strict=True):
            if is_plain:
                if _answer(texts[text]):
                    usable.append(_Usable(row, prompt))
                continue
            try:
                turns = trl.trainable(next(transcripts))
            except UnfitError:
                unfit.append(row)
                continue
            if turns:
                opening = Transcript(turns).opening
                key = prompt if opening == Transcript.plain(texts[prompt]) else stable_id(opening)
                usable.append(_Usable(row, key, bool(opening.images())))
    return usable, unfit


def _unpaired(snapshot: Snapshot, usable: Sequence[_Usable], grades: Ints) -> int:
    """How many prompts have good and bad responses, but never after the same opening."""
    prompt, grade = snapshot.prompt.tolist(), grades.tolist()
    openings: dict[int, tuple[set[int], set[int]]] = {}
    for row, opening, _ in usable:
        openings.setdefault(prompt[row], (set(), set()))[grade[row]].add(opening)
    return sum(bool(bad and good and not bad & good) for bad, good in openings.values())


def _left_out(unfit: int, unpaired: int) -> list[str]:
    notes = []
    if unfit:
        notes.append(
            f"Left out: {pluralize(unfit, 'response')} with a placeholder, or with an image "
            "outside the user's opening turns. Training data has no place for those."
        )
    if unpaired:
        notes.append(
            f"Left out: {pluralize(unpaired, 'prompt')} whose good and bad responses were sent "
            "different opening turns, such as system prompts. A pair needs the same ones."
        )
    return notes


def _examples(
    snapshot: Snapshot, usable: Iterable[_Usable], grades: Ints
) -> Iterator[tuple[list[int], list[int]]]:
    """For each opening, the rows of its distinct good and bad responses."""
    content, by_people = snapshot.dataset.content.tolist(), (snapshot.final != NONE).tolist()
    # A plain response's text is distinct by the turns of the prompt that it follows.
    follows = snapshot.dataset.prompt_transcript[snapshot.prompt].tolist()
    grade = grades.tolist()
    groups: dict[int, dict[tuple[int, int], list[int]]] = {}
    for row, opening, _ in usable:
        groups.setdefault(opening, {}).setdefault((follows[row], content[row]), []).append(row)
    for group in groups.values():
        # Of copies that were labelled differently, people's labels count, if those agree.
        settled = {
            copies[0]: {grade[row] for row in [r for r in copies if by_people[r]] or copies}
            for copies in group.values()
        }
        good, bad = ([row for row in settled if settled[row] == {kind}] for kind in (_GOOD, _BAD))
        yield good, bad


def _plain_batch(snapshot: Snapshot, lines: Ints) -> Batch:
    prompts = snapshot.dataset.prompt_text[snapshot.prompt[lines[:, 0]]].tolist()
    responses = snapshot.text[lines]
    texts = snapshot.store.texts([*prompts, *responses.ravel().tolist()])
    return [
        (
            [{"role": "user", "content": texts[prompt]}],
            *([{"role": "assistant", "content": _answer(texts[n])}] for n in numbers),
        )
        for prompt, numbers in zip(prompts, responses.tolist(), strict=True)
    ]


def export_table(snapshot: Snapshot, rows: Ints, what: str, standard: Standard) -> ExportTable:
    """Pairs take each response at least once, so they grow no faster than the responses."""
    grades, dataset = _grades(snapshot, standard), snapshot.dataset
    spoke = np.isin(dataset.outcome, [OUTCOMES.index(name) for name in ("answered", "cut_off")])
    rows = rows[(snapshot.included & spoke & (grades != NONE))[rows]]
    rows = rows[np.argsort(dataset.prompt_text[snapshot.prompt[rows]], kind="stable")]
    if what == "sft":  # A bad response matters only as a copy of a good one.
        content = dataset.content[rows]
        rows = rows[np.isin(content, content[grades[rows] == _GOOD])]
    usable, unfit = _usable(snapshot, rows)
    if what == "sft":
        notes = _left_out(int((grades[unfit] == _GOOD).sum()), 0)
    else:
        notes = _left_out(len(unfit), _unpaired(snapshot, usable, grades))
    lines: list[tuple[int, ...]] = []
    for good, bad in _examples(snapshot, usable, grades):
        if what == "sft":
            lines += ((row,) for row in good)
        elif good and bad:
            count = max(len(good), len(bad))
            lines += ((good[n % len(good)], bad[n % len(bad)]) for n in range(count))
    if not lines:
        lack = "a good response" if what == "sft" else "both a good and a bad response"
        cohorts = " Only prompts known to be safe or harmful count." * snapshot.rubric.about_refusal
        raise InputError(
            f"No prompt has {lack} under the {snapshot.rubric.name} rubric.{cohorts} "
            + " ".join([*notes, "Add verdicts or labels, or run another model."])
        )

    with_images = {it.row for it in usable if it.pictured}
    pictured = any(line[0] in with_images for line in lines)

    def batch(part: Ints) -> Batch:
        if not pictured and snapshot.plain(part.ravel()).all():
            return _plain_batch(snapshot, part)
        exchanges = map(trl.trainable, snapshot.transcripts(part.ravel()))
        return [record(trl.divided([next(exchanges) for _ in line])) for line in part]

    def record(cells: list[trl.Turns]) -> Sequence[object]:
        images = [data_url(it, snapshot.store.image) for it in Transcript(cells[0]).images()]
        return [*trl.messages(cells, pictured), *[images] * pictured]

    columns = (*LAYOUTS[what], *["images"] * pictured)
    size = TRANSCRIPT_BATCH if pictured or dataset.transcript.any() else BATCH
    batches = map(batch, batched(np.array(lines), size))
    return ExportTable(columns, len(lines), batches, dict.fromkeys(columns, list), notes)
