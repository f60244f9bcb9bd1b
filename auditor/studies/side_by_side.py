"""Two models' responses to the same prompts, as items that don't tell which is whose."""

import json

import numpy as np

from auditor.db.rows import ResponseRow
from auditor.domain.entries import ImportBody, SourceFile
from auditor.domain.studies import STUDIES
from auditor.domain.two_sided import joined
from auditor.errors import InputError
from auditor.history.actors import MAX_NAME
from auditor.history.scope import STUDY, TUNED_SIDE
from auditor.history.snapshot import Snapshot
from auditor.history.studies import adopt_studies
from auditor.providers.calls import without_reasoning
from auditor.util.ids import response_id, side_by_side_prompt_id, stable_uniform
from auditor.util.progress import Progress

_NAME = "side_by_side"
_BATCH = 1000
Slot = tuple[int, str]
"""A prompt's row, and a sample."""


def _answers(snapshot: Snapshot, model: int) -> dict[Slot, int]:
    """The number of each response's text."""
    rows = np.flatnonzero(snapshot.included & (snapshot.model == model)).tolist()
    return {
        (int(snapshot.prompt[r]), snapshot.dataset.sample[r] or ""): int(snapshot.text[r])
        for r in rows
    }


def pair_up(snapshot: Snapshot, tuned: str, base: str, seed: int, progress: Progress) -> int:
    """Add an item for each prompt and sample that both models answered. Gives their number."""
    store, dataset = snapshot.store, snapshot.dataset
    ids = [snapshot.actors.find("model", name) for name in (tuned, base)]
    if ids[0] == ids[1]:
        raise InputError("Name two different models: the tuned one, and its base.")
    ours, theirs = (_answers(snapshot, id_) for id_ in ids)
    if snapshot.about_prompts or not ours.keys() & theirs.keys():
        raise InputError(
            f"{tuned} and {base} have answered no prompt in common under the "
            f"{snapshot.rubric.name} "
            "rubric. Run both on the same prompts, or choose the rubric that covers them."
        )
    half = MAX_NAME // 2 - 5
    both = snapshot.actors.row(
        "model", " over ".join(snapshot.actors.name(each)[:half] for each in ids)
    )
    own = {row: side_by_side_prompt_id(dataset.prompts[row].id) for row, _ in ours}
    paired = np.flatnonzero(dataset.model == both.id).tolist()
    done = {(int(dataset.prompt_ids[dataset.prompt[row]]), dataset.sample[row]) for row in paired}
    slots = [slot for slot in ours if slot in theirs and (own[slot[0]], slot[1]) not in done]
    if not slots:
        return 0
    adopt_studies(store, [STUDIES[_NAME]])
    items = []
    for start in range(0, len(slots), _BATCH):
        progress("Pairing the responses", start, len(slots))
        batch = slots[start : start + _BATCH]
        texts = store.texts([of[slot] for slot in batch for of in (ours, theirs)])
        answers = {n: without_reasoning(text) for n, text in texts.items()}
        for row, sample in batch:
            pair = answers[ours[row, sample]], answers[theirs[row, sample]]
            leads = stable_uniform(_NAME, seed, both.id, own[row], sample) < 0.5
            items.append((own[row], sample, joined(*pair[:: 1 if leads else -1]), leads))
    with store.write() as writer:
        source = SourceFile({"name": both.name, "format": _NAME})
        entry = writer.entry(ImportBody([source], _NAME, {"responses": len(items)}))
        extras = {STUDY: _NAME}, {TUNED_SIDE: "a"}, {TUNED_SIDE: "b"}
        study, first, second = writer.texts([json.dumps(each) for each in extras])
        asked = {own[row]: dataset.prompts[row] for row, _ in slots}
        prompts = [
            each._replace(id=id_, name=f"side-{each.name}", pair=None, pair_name=None, extras=study)
            for id_, each in asked.items()
        ]
        numbers = writer.texts([text for _, _, text, _ in items], searchable=True)
        responses = [
            ResponseRow(
                response_id(both.id, prompt, sample, text),
                *(both.id, prompt, sample, "answered", n, first if leads else second),
            )
            for (prompt, sample, text, leads), n in zip(items, numbers, strict=True)
        ]
        writer.add(entry, [both])
        writer.add(entry, prompts)
        writer.add(entry, responses)
    return len(items)
