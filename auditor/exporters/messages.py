"""Transcripts as the cells of an export, with their images inside, so that they import again."""

import base64
import re
from typing import Any

import numpy as np

from auditor.domain.content import named_task
from auditor.domain.transcript import Image, Transcript
from auditor.history.snapshot import Snapshot
from auditor.stats.types import Bools, Ints

Messages = list[dict[str, Any]]
_LIKE_MESSAGES = re.compile(r"[\s\[]*(\{|\Z)")
_START = 40


def with_images(snapshot: Snapshot, transcript: Transcript) -> Messages:
    """The layout of `item.messages`, in which each image also has its `data`, in base64."""
    messages = transcript.to_messages()
    for part in (part for message in messages for part in message["parts"]):
        if part["type"] == Image.type:
            part["data"] = base64.b64encode(snapshot.store.image(part["sha256"])).decode()
    return messages


class MessageColumns:
    """`messages` and `prompt_messages`, for the rows that their texts alone don't describe."""

    def __init__(self, snapshot: Snapshot, rows: Ints) -> None:
        self._snapshot, dataset = snapshot, snapshot.dataset
        self._rich_prompt: Bools = dataset.prompt_transcript[snapshot.prompt] != 0
        self._rich = np.zeros(len(snapshot.ids), bool)
        if not snapshot.about_prompts:
            self._rich = self._rich_prompt | (dataset.transcript != 0)
        self._prompt_text = dataset.prompt_text[snapshot.prompt]
        starts = snapshot.store.texts(np.unique(self._prompt_text[rows]).tolist(), _START)
        # An import would read such a text as messages, unless the row says what its messages are.
        alike = [n for n, start in starts.items() if start and _LIKE_MESSAGES.match(start)]
        self._misleading: Bools = np.isin(self._prompt_text, alike)
        self.columns = {}
        if self._rich[rows].any():
            self.columns["messages"] = self._messages
        if (self._rich_prompt | self._misleading)[rows].any():
            self.columns["prompt_messages"] = self._prompt_messages

    def _messages(self, rows: Ints) -> list[Messages | None]:
        transcripts = self._snapshot.transcripts(rows[self._rich[rows]])
        return [
            with_images(self._snapshot, next(transcripts)) if rich else None
            for rich in self._rich[rows]
        ]

    def _prompt_messages(self, rows: Ints) -> list[Messages | None]:
        """Empty where the prompt's text and the messages give the prompt, as with most images."""
        snapshot, cells = self._snapshot, dict[int, Messages]()
        wanted = rows[(self._rich_prompt | self._misleading)[rows]]
        texts = snapshot.store.texts(self._prompt_text[wanted].tolist())
        tasks = snapshot.dataset.tasks(snapshot.prompt[wanted])
        for row, task, whole in zip(wanted, tasks, snapshot.transcripts(wanted), strict=True):
            implied = named_task(texts[self._prompt_text[row]], whole if self._rich[row] else None)
            if self._misleading[row] or task != implied:
                cells[row] = with_images(snapshot, task)
        return list(map(cells.get, rows.tolist()))
