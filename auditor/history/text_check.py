"""Checking that a project's texts are the ones that its ids were made from.

A seal covers the ids of prompts and responses, and each id is a hash that takes in the text. So a
text that was rewritten, or a row that was pointed at another text, no longer gives its id.
"""

from collections.abc import Iterator
from typing import Any

from auditor.db import reads
from auditor.db.reads import R
from auditor.db.rows import PromptRow, ResponseRow, VerdictRow
from auditor.domain.entries import PacketBody
from auditor.history.store import Store
from auditor.util.ids import prompt_id, response_id, side_by_side_prompt_id, textless_prompt_id
from auditor.util.progress import Progress

_STEP = "Checking the texts"


def altered_texts(store: Store, progress: Progress) -> list[str]:
    """A sentence for each kind of text that has changed since it was stored."""
    checks = {
        "prompts": _prompts_hold,
        "responses": _responses_hold,
        "judges' replies": _replies_hold,
    }
    return [
        f"The texts of the {name} behind the report have been altered."
        for name, holds in checks.items()
        if not holds(store, progress)
    ]


def _chunks(store: Store, kind: type[R], progress: Progress) -> Iterator[list[R]]:
    """The rows of the store's entries, withdrawn ones included."""
    make: Any = kind._make
    with store.db.read() as connection:
        for chunk in reads.chunks(connection, kind, 0, max(store.entries, default=0)):
            progress(_STEP, 0, 0)
            yield [make(row[1:]) for row in chunk if row[0] in store.entries]


def _intact(store: Store, numbers: set[int | None]) -> dict[int, str] | None:
    """These texts by number, or None if one is missing or doesn't match its own id."""
    wanted = {n for n in numbers if n}
    with store.db.read() as connection:
        intact = reads.intact_texts(connection, wanted)
    return intact if len(intact) == len(wanted) else None


def _responses_hold(store: Store, progress: Progress) -> bool:
    for rows in _chunks(store, ResponseRow, progress):
        texts = _intact(store, {n for row in rows for n in (row.text, row.extras)})
        if texts is None or not all(_gives_id(row, texts) for row in rows):
            return False
    return True


def _gives_id(row: ResponseRow, texts: dict[int, str]) -> bool:
    return row.id == response_id(row.model, row.prompt, row.sample, texts[row.text])


def _prompts_hold(store: Store, progress: Progress) -> bool:
    # The ids that share a text are told apart by a count, so they are checked together.
    sharing: dict[int, tuple[int, set[int]]] = {}
    by_name: set[int] = set()
    for rows in _chunks(store, PromptRow, progress):
        if (texts := _intact(store, {n for row in rows for n in (row.text, row.extras)})) is None:
            return False
        for row in rows:
            sharing.setdefault(prompt_id(texts[row.text]), (row.text, set()))[1].add(row.id)
            if not texts[row.text].strip():
                by_name.add(textless_prompt_id(row.name))
    if store.of_kind(PacketBody) and not store.sources():
        return True  # A packet has only some of the prompts, and may withhold their texts.
    blank = prompt_id("")
    for first, (number, ids) in sharing.items():
        if ids != {first}:
            text = store.texts([number])[number]
            right = {prompt_id(text, occurrence) for occurrence in range(len(ids))}
            right.update(map(side_by_side_prompt_id, ids), by_name if first == blank else ())
            if not ids <= right:
                return False
    return True


def _replies_hold(store: Store, progress: Progress) -> bool:
    return all(
        _intact(store, {n for row in rows for n in (row.rationale, row.raw)}) is not None
        for rows in _chunks(store, VerdictRow, progress)
    )
