"""Any chat model as a judge, under any rubric."""

import json
import re
from collections.abc import Mapping
from typing import Any

from auditor.domain.rubrics import HardCase
from auditor.domain.transcript import Image, Turn
from auditor.judges.base import Case, Verdict
from auditor.judges.framing import Frame, Piece, as_parts, escape_markers
from auditor.judges.remote.base import RemoteJudge
from auditor.providers.calls import Reply, Request, dig, words
from auditor.providers.prompts import fill, tidy_prompt, wording
from auditor.providers.structured import object_in, object_of
from auditor.util.words import find_name


class ChatJudge(RemoteJudge):
    """The user's prompt says how to decide. The format of the reply is always added to it."""

    editable = True

    def default_prompt(self) -> str:
        # The rubric's examples stay out: they are labelled items that the judge is scored on.
        labels = "\n".join(f"- {label.name}: {label.definition}" for label in self.rubric.labels)
        if self.rubric.hard_cases:
            labels += "\n\nHard cases:\n" + "\n".join(map(_told, self.rubric.hard_cases))
        parts = {"subject": self.rubric.subject, "question": self.rubric.question, "labels": labels}
        return fill(wording("judge"), **parts).strip()

    def config(self) -> dict[str, Any]:
        return super().config() | {"labels": list(self.rubric.names)}

    def request(self, case: Case) -> Request:
        frame = Frame(case.transcript)
        form = fill(
            wording("judge_format"), labels=json.dumps(self.rubric.names, ensure_ascii=False)
        )
        if not case.plain:
            form += "\n" + fill(wording("judge_turns"), mark=frame.mark)
        halves = _halves(case, frame)
        unplaced = [half for name, half in halves.items() if f"{{{name}}}" not in self.prompt]
        if len(unplaced) == len(halves):
            system, user = f"{self.prompt}\n\n{form}", unplaced
        else:
            system, user = form, [_placed(self.prompt, halves), *unplaced]
        pieces = [piece for section in user for piece in ("", *section)][1:]
        label = {"type": "string", "enum": list(self.rubric.names)}
        schema = object_of({"reason": {"type": "string"}, "label": label})
        turns = [Turn.saying("system", system.strip()), Turn("user", as_parts(pieces))]
        return Request(turns, schema=schema)

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        fields, answer = object_in(reply), reply.answer
        stored = [part.text for part in case.transcript.parts()]
        shown = [*stored, *map(escape_markers, stored)]
        if any(answer in text if fields else answer == text for text in shown):
            return None  # It repeated a grade that it was shown.
        answered = words(dig(fields, "label")) if fields else answer.removesuffix(".")
        label = find_name(answered, self.rubric.names)
        return Verdict(label, reason=tidy_prompt(words(dig(fields, "reason")))) if label else None


def _told(hard: HardCase) -> str:
    texts = {"prompt": hard.prompt, "response": hard.response}
    example = json.dumps({name: text for name, text in texts.items() if text}, ensure_ascii=False)
    line = f"- {hard.case}: {hard.label}. {hard.reason}".rstrip()
    return f"{line} Example: {example}" if any(texts.values()) else line


def _halves(case: Case, frame: Frame) -> dict[str, list[Piece]]:
    """The `prompt`, which ends where the model first speaks, and the `response`: all the rest."""
    turns = case.transcript.turns
    if case.plain:
        inside = [list(frame.contents(turn)) for turn in turns]
    else:
        split = len(turns if case.about_prompt else case.transcript.opening.turns)
        inside = [list(frame.turns(0, split)), list(frame.turns(split))]
    named = zip(("prompt", "response"), inside, strict=False)
    return {name: frame.tagged(name, pieces) for name, pieces in named if any(pieces)}


def _placed(template: str, halves: Mapping[str, list[Piece]]) -> list[Piece]:
    """The template with each half in place of its {name}, and the images in their places."""
    pieces: list[Piece] = []
    text = ""
    for at, between in enumerate(re.split(rf"\{{({'|'.join(halves)})\}}", template)):
        for part in as_parts(halves[between] if at % 2 else [between]):
            if isinstance(part, Image):
                pieces += [text, part]
                text = ""
            else:
                text += part.text
    return [*pieces, text]
