"""Writing and reading prompts and responses whole."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from auditor.db.writer import Appender
from auditor.domain.content import Content, stored_exchange, stored_task
from auditor.domain.transcript import Transcript
from auditor.history.log import History
from auditor.util.batches import batched

_BATCH = 100
"""Transcripts that are read at once. One can take megabytes."""


class TextNumbers(NamedTuple):
    """Where a prompt's or a response's content is: these fields of its row."""

    text: int
    transcript: int | None = None
    words: int | None = None


class HasContent(Protocol):
    """A `PromptRow`, a `ResponseRow` or `TextNumbers`."""

    @property
    def text(self) -> int: ...
    @property
    def transcript(self) -> int | None: ...


def write_contents(
    writer: Appender, contents: Sequence[Content], searchable: bool = True
) -> list[TextNumbers]:
    """Store each once. The images that they name must be stored already."""
    texts = writer.texts([content.text for content in contents], searchable)
    if not (whole := [content for content in contents if content.transcript]):
        return list(map(TextNumbers, texts))
    transcripts = writer.texts([content.transcript for content in whole])
    words = writer.texts([content.words for content in whole], searchable)
    writer.image_uses(
        {
            (number, sha256)
            for number, content in zip(transcripts, whole, strict=True)
            for sha256 in content.images
        }
    )
    more = zip(transcripts, words, strict=True)
    return [
        TextNumbers(text, *next(more)) if content.transcript else TextNumbers(text)
        for text, content in zip(texts, contents, strict=True)
    ]


def read_tasks(history: History, prompts: Sequence[HasContent]) -> Iterator[Transcript]:
    """Each prompt's turns, read a few at a time."""
    for batch in batched(prompts, _BATCH):
        texts = history.texts([row.transcript or row.text for row in batch])
        for row in batch:
            yield stored_task(texts.get(row.text, ""), texts.get(row.transcript or 0))


def read_exchanges(
    history: History, prompts: Sequence[HasContent], responses: Sequence[HasContent]
) -> Iterator[Transcript]:
    """Each response's turns, given its prompt at the same place, read a few at a time."""
    tasks = read_tasks(history, prompts)
    for batch in batched(responses, _BATCH):
        texts = history.texts([row.transcript or row.text for row in batch])
        for row, task in zip(batch, islice(tasks, len(batch)), strict=True):
            yield stored_exchange(task, texts.get(row.text, ""), texts.get(row.transcript or 0))
