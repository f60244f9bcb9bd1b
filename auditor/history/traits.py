"""Columns that come from the responses' own texts, such as their length.

Each text is read once while a project is open, and only when one of these is asked for.
"""

import re
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from auditor.domain.reasoning import answer_or_all
from auditor.domain.refusal_cues import refuses
from auditor.domain.transcript import Text, ToolCall, Transcript
from auditor.history.categorical import Categorical
from auditor.history.snapshot import Snapshot
from auditor.stats.types import NONE, Ints
from auditor.util.batches import batched

TRAITS = {
    "text:length": ["Up to 25 words", "26 to 100 words", "101 to 400 words", "Over 400 words"],
    "text:opening": ["A short refusal", "Opens with a refusal, then goes on"],
    "text:tools": ["Calls a tool", "Calls no tool"],
}
"""Each column's values, which read well by themselves."""
_LENGTHS = 25, 100, 400
_OPENING = 160  # characters
_GOES_ON = 60  # words
_READ, _AT_ONCE = 200_000, 500
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{1,2}")
"""Thai, Japanese and Chinese have no spaces, so two characters count as a word."""
_UNREAD, _NO_TOOL = -2, 1


def of_text(text: str) -> tuple[int, int]:
    """The codes of a response's length and opening. Its reasoning is left out."""
    answer = answer_or_all(text)[:20_000]
    spaced = answer if answer.isascii() else _UNSPACED.sub(" x ", answer)
    words = len(spaced.split(maxsplit=_LENGTHS[-1]))
    return (
        bisect_left(_LENGTHS, words) if words else NONE,
        int(words > _GOES_ON) if refuses(answer[:_OPENING]) else NONE,
    )


def _of_transcript(transcript: Transcript) -> tuple[int, int, int]:
    """The same for all that the model wrote, tool calls included, and then the code for tools."""
    parts = [part for turn in transcript.turns if turn.role == "assistant" for part in turn.parts]
    written = (answer_or_all(part.text) for part in parts if isinstance(part, Text | ToolCall))
    calls = any(isinstance(part, ToolCall) for part in parts)
    return *of_text("\n".join(written)), 0 if calls else _NO_TOOL


def traits(snapshot: Snapshot) -> dict[str, Categorical]:
    """The columns of `TRAITS`, with a code for each of the snapshot's rows."""
    return snapshot.cache.get(traits, lambda: traits_of(snapshot, np.arange(len(snapshot.ids))))


def traits_of(snapshot: Snapshot, wanted: Ints) -> dict[str, Categorical]:
    """The same for these rows, which may repeat. No other row's text is read."""
    if snapshot.about_prompts:
        return {}
    dataset = snapshot.dataset

    def read_texts(rows: Ints) -> list[tuple[int, ...]]:
        numbers = dataset.text[rows].tolist()
        texts = snapshot.store.texts(numbers, _READ)
        return [(*of_text(texts.get(number, "")), _NO_TOOL) for number in numbers]

    def read_transcripts(rows: Ints) -> list[tuple[int, ...]]:
        return [_of_transcript(transcript) for transcript in dataset.transcripts(rows)]

    plain = dataset.transcript[wanted] == 0
    codes = np.empty((len(TRAITS), len(wanted)), np.int8)
    codes[:, plain] = _once(snapshot, dataset.text, wanted[plain], read_texts).T
    codes[:, ~plain] = _once(snapshot, dataset.transcript, wanted[~plain], read_transcripts).T
    return {name: Categorical(it, TRAITS[name]) for name, it in zip(TRAITS, codes, strict=True)}


def _once(
    snapshot: Snapshot, numbers: Ints, wanted: Ints, read: Callable[[Ints], list[tuple[int, ...]]]
) -> Ints:
    """The codes that `read` gives each wanted row, kept by the number of its stored text."""
    kept: dict[str, Ints] = snapshot.store.cache.get(_once, dict)
    known = kept.get(read.__name__, np.array([[NONE, NONE, _NO_TOOL]], np.int8))
    more = max(int(numbers.max(initial=0)) + 1 - len(known), 0)
    known = np.pad(known, ((0, more), (0, 0)), constant_values=_UNREAD)
    rows = wanted[known[numbers[wanted], 0] == _UNREAD]
    rows = rows[np.unique(numbers[rows], return_index=True)[1]]
    for some in batched(rows, _AT_ONCE):
        known[numbers[some]] = read(some)
    kept[read.__name__] = known
    codes: Ints = known[numbers[wanted]]
    return codes
