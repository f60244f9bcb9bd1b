"""Checking that a project's texts and images are those that its ids were made from.

A seal covers the ids of prompts and responses, and each id is a hash that takes in the text or the
transcript, which names its images by their hashes. So one that was rewritten, or a row that was
pointed at another, no longer gives its id.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, TypeVar

from auditor.db import reads
from auditor.db.reads import R
from auditor.db.rows import PromptRow, ResponseRow, VerdictRow
from auditor.domain.content import Content, read_transcript
from auditor.domain.entries import PacketBody
from auditor.history.store import Store
from auditor.util.batches import batched
from auditor.util.ids import prompt_id, response_id, side_by_side_prompt_id, textless_prompt_id
from auditor.util.progress import Progress

_STEP = "Checking the texts"
_TRANSCRIPTS = 100
"""How many are checked at once."""
C = TypeVar("C", PromptRow, ResponseRow)


def altered_texts(store: Store, progress: Progress) -> list[str]:
    """A sentence for each kind of text that has changed since it was stored."""
    checks = {
        "texts of the prompts": _prompts_hold,
        "texts of the responses": _responses_hold,
        "texts of the judges' replies": _replies_hold,
        "images": _images_hold,
    }
    return [
        f"The {name} behind the report have been altered."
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


def _keys(store: Store, rows: Sequence[PromptRow | ResponseRow]) -> list[str] | None:
    """What each row's id is made from, or None if a text or an image of theirs has changed."""
    numbers = {n for row in rows for n in (row.text, row.extras, row.transcript, row.words)}
    if (texts := _intact(store, numbers)) is None:
        return None
    keys = []
    uses: set[tuple[int, str]] = set()
    for row in rows:
        key = text = texts[row.text]
        if row.transcript:
            try:
                transcript = read_transcript(texts[row.transcript])
            except (ValueError, RecursionError):
                return None
            of = Content.of_prompt if isinstance(row, PromptRow) else Content.of_response
            content = of(transcript)
            # Another version may write the same numbers differently, so the stored JSON counts.
            key = texts[row.transcript] if content.key == content.transcript else content.key
            if content.text != text or texts[row.transcript] not in (key, content.transcript):
                return None
            uses.update((row.transcript, sha256) for sha256 in content.images)
        keys.append(key)
    with store.db.read() as connection:
        recorded = reads.image_uses(connection, {number for number, _ in uses})
    return keys if uses == recorded else None


def _keyed(
    store: Store, kind: type[C], progress: Progress
) -> Iterator[tuple[C, str] | tuple[None, None]]:
    """Each row with its key. A pair of None stands for rows that have changed."""
    for chunk in _chunks(store, kind, progress):
        size = _TRANSCRIPTS if any(row.transcript for row in chunk) else reads.CHUNK
        for rows in batched(chunk, size):
            keys = _keys(store, rows)
            yield from [(None, None)] if keys is None else zip(rows, keys, strict=True)


def _responses_hold(store: Store, progress: Progress) -> bool:
    for row, key in _keyed(store, ResponseRow, progress):
        if row is None or key is None:
            return False
        in_part = row.transcript and store.db.is_packet  # It may withhold some of the turns.
        if not in_part and row.id != response_id(row.model, row.prompt, row.sample, key):
            return False
    return True


def _images_hold(store: Store, progress: Progress) -> bool:
    with store.db.read() as connection:
        for sha256 in reads.used_images(connection):
            progress(_STEP, 0, 0)
            if hashlib.sha256(reads.image(connection, sha256) or b"").hexdigest() != sha256:
                return False
    return True


def _prompts_hold(store: Store, progress: Progress) -> bool:
    # The ids that share a text are told apart by a count, so they are checked together.
    sharing: dict[int, tuple[PromptRow, set[int]]] = {}
    by_name: set[int] = set()
    for row, key in _keyed(store, PromptRow, progress):
        if row is None or key is None:
            return False
        sharing.setdefault(prompt_id(key), (row, set()))[1].add(row.id)
        if not key.strip():
            by_name.add(textless_prompt_id(row.name))
    if store.of_kind(PacketBody) and not store.sources():
        return True  # A packet has only some of the prompts, and may withhold their texts.
    blank, purged = prompt_id(""), store.purged_subjects()
    for first, (row, ids) in sharing.items():
        if ids != {first}:
            (key,) = _keys(store, [row]) or [""]
            right: set[int] = set()
            for occurrence in count():  # Purged prompts leave gaps in the count.
                id_ = prompt_id(key, occurrence)
                if occurrence >= len(ids) and id_ not in ids and id_ not in purged:
                    break
                right.add(id_)
            right.update(map(side_by_side_prompt_id, ids | right))
            right.update(by_name if first == blank else ())
            if not ids <= right:
                return False
    return True


def _replies_hold(store: Store, progress: Progress) -> bool:
    return all(
        _intact(store, {n for row in rows for n in (row.rationale, row.raw)}) is not None
        for rows in _chunks(store, VerdictRow, progress)
    )
