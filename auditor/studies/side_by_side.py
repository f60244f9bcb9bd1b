"""Two models' responses to the same prompts, as items that don't tell which is whose."""

import json

import numpy as np

from auditor.db.patience import retried
from auditor.db.rows import ResponseRow
from auditor.domain.content import Content
from auditor.domain.entries import ImportBody
from auditor.domain.reply import spoken
from auditor.domain.sources import SourceFile
from auditor.domain.studies import STUDIES
from auditor.domain.transcript import Transcript, Turn
from auditor.errors import InputError
from auditor.history.actors import MAX_NAME
from auditor.history.scope import STUDY, TUNED_SIDE
from auditor.history.snapshot import Snapshot
from auditor.history.studies import adopt_studies
from auditor.history.transcripts import write_contents
from auditor.util.batches import batched
from auditor.util.ids import response_id, side_by_side_prompt_id, stable_uniform
from auditor.util.progress import Progress

_NAME = "side_by_side"
_BATCH = 1000
Slot = tuple[int, str]
"""A prompt's row, and a sample."""


def _answers(snapshot: Snapshot, model: int) -> dict[Slot, int]:
    """Each response's row."""
    rows = np.flatnonzero(snapshot.included & (snapshot.model == model)).tolist()
    return {(int(snapshot.prompt[r]), snapshot.dataset.sample[r] or ""): r for r in rows}


def _side(exchange: Transcript, task: Transcript) -> Transcript:
    """All that followed the task, less reasoning and system messages, which tell whose it is."""
    asked, turns = (tuple(t for t in of.turns if t.role != "system") for of in (task, exchange))
    own = Transcript(turns[len(asked) :] if turns[: len(asked)] == asked else turns)
    shown = tuple(turn for turn in spoken(own).turns if turn.parts)
    return Transcript(shown or (Turn.saying("assistant", ""),))


@retried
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
            f"{snapshot.rubric.name} rubric. Run both on the same prompts, or choose the rubric "
            "that covers them."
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
    for batch in batched(slots, _BATCH, progress, "Pairing the responses"):
        tasks = dataset.tasks([row for row, _ in batch])
        exchanges = dataset.transcripts([of[slot] for slot in batch for of in (ours, theirs)])
        for (row, sample), task in zip(batch, tasks, strict=True):
            pair = _side(next(exchanges), task), _side(next(exchanges), task)
            leads = stable_uniform(_NAME, seed, both.id, own[row], sample) < 0.5
            sides = Transcript.side_by_side(*pair[:: 1 if leads else -1])
            content = Content.of_response(Transcript(task.turns + sides.turns), task)
            items.append((own[row], sample, content, leads))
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
        numbers = write_contents(writer, [content for _, _, content, _ in items])
        responses = [
            ResponseRow(
                response_id(both.id, prompt, sample, content.key),
                *(both.id, prompt, sample, "answered", n.text, first if leads else second),
                *(n.transcript, n.words),
            )
            for (prompt, sample, content, leads), n in zip(items, numbers, strict=True)
        ]
        writer.add(entry, [both])
        writer.add(entry, prompts)
        writer.add(entry, responses)
    return len(items)
