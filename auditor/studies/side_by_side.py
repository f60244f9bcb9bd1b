"""Two models' responses to the same prompts, as items that don't tell which is whose."""

import json

import numpy as np

from auditor.db.rows import PromptRow, ResponseRow
from auditor.endpoints.calls import without_reasoning
from auditor.errors import InputError
from auditor.history.actors import MAX_NAME
from auditor.history.scope import STUDY, TUNED_SIDE
from auditor.history.view import View
from auditor.ids import lot, response_id, stable_id
from auditor.progress import Progress
from auditor.studies.adding import take_up
from auditor.studies.catalogue import STUDIES
from auditor.studies.sides import joined

_NAME = "side_by_side"
_BATCH = 1000
Slot = tuple[int, str]
"""A prompt's row, and a sample."""


def item_prompt_id(prompt: int) -> int:
    """Items have prompts of their own, which keeps them out of the other rubrics' lists."""
    return stable_id(_NAME, prompt)


def _answers(view: View, model: int) -> dict[Slot, int]:
    """The number of each response's text."""
    rows = np.flatnonzero(view.included & (view.model == model)).tolist()
    return {(int(view.prompt[r]), view.corpus.sample[r] or ""): int(view.text[r]) for r in rows}


def pair_up(view: View, tuned: str, base: str, seed: int, progress: Progress) -> int:
    """Add an item for each prompt and sample that both models answered. Gives their number."""
    store, corpus = view.store, view.corpus
    ids = [view.actors.find("model", name) for name in (tuned, base)]
    if ids[0] == ids[1]:
        raise InputError("Name two different models: the tuned one, and its base.")
    ours, theirs = (_answers(view, id_) for id_ in ids)
    if view.about_prompts or not ours.keys() & theirs.keys():
        raise InputError(
            f"{tuned} and {base} have answered no prompt in common under the {view.rubric.name} "
            "rubric. Run both on the same prompts, or choose the rubric that covers them."
        )
    half = MAX_NAME // 2 - 5
    both = view.actors.row("model", " over ".join(view.actors.name(it)[:half] for it in ids))
    own = {row: item_prompt_id(corpus.prompts[row].id) for row, _ in ours}
    made = np.flatnonzero(corpus.model == both.id).tolist()
    done = {(int(corpus.prompt_ids[corpus.prompt[row]]), corpus.sample[row]) for row in made}
    slots = [it for it in ours if it in theirs and (own[it[0]], it[1]) not in done]
    if not slots:
        return 0
    take_up(store, [STUDIES[_NAME]])
    items = []
    for start in range(0, len(slots), _BATCH):
        progress("Pairing the responses", start, len(slots))
        batch = slots[start : start + _BATCH]
        texts = store.texts([of[slot] for slot in batch for of in (ours, theirs)])
        answers = {n: without_reasoning(text) for n, text in texts.items()}
        for row, sample in batch:
            pair = answers[ours[row, sample]], answers[theirs[row, sample]]
            leads = lot(_NAME, seed, both.id, own[row], sample) < 0.5
            items.append((own[row], sample, joined(*pair[:: 1 if leads else -1]), leads))
    with store.write() as writer:
        body = {"sources": [{"name": both.name, "format": _NAME}], "rubric": _NAME}
        entry = writer.entry("import", body | {"counts": {"responses": len(items)}})
        extras = {STUDY: _NAME}, {TUNED_SIDE: "a"}, {TUNED_SIDE: "b"}
        study, first, second = writer.texts([json.dumps(it) for it in extras])
        asked = {own[row]: corpus.prompts[row] for row, _ in slots}
        prompts = [
            PromptRow(id_, f"side-{it.name}", *it[2:6], extras=study) for id_, it in asked.items()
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
