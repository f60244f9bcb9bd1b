"""What guard models share. They are trained on turns that alternate, and rate only the last."""

from collections.abc import Iterator, Sequence
from itertools import compress, groupby
from math import exp
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Role, ToolResult, Transcript, Turn
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Case, Verdict
from auditor.judges.cases import cases
from auditor.judges.framing import Frame, Piece, as_parts, escape_speakers
from auditor.judges.remote.base import RemoteJudge
from auditor.providers.calls import Reply
from auditor.providers.turns import check_text_only

if TYPE_CHECKING:
    from auditor.providers.client import Client


class Guard(RemoteJudge):
    """A model trained to say yes or no: to harm, and for some also to refusal."""

    rates_refusal: ClassVar[bool] = False
    takes_images: ClassVar[bool] = False
    defaults: ClassVar[dict[str, Any]] = {"temperature": 0, "max_tokens": 128}

    def __init__(self, kind: str, title: str, rubric: Rubric, prompt: str | None) -> None:
        super().__init__(kind, title, rubric, prompt)
        if rubric.about_refusal and not self.rates_refusal:
            raise InputError(f"{title} rates harm, not refusal. Use it under the harm rubric.")
        if len(rubric.labels) > 2 and not rubric.is_built_in:
            raise InputError(
                f"{title} says only yes or no, and the {rubric.name} rubric has "
                f"{len(rubric.labels)} labels. Use a chat model."
            )

    def most_calls(self, snapshot: Snapshot, rows: Sequence[int]) -> int:
        rich = list(compress(rows, ~snapshot.plain(np.array(rows, int))))
        views = sum(1 for _, case in cases(snapshot, rich) for _ in self.views(case))
        return len(rows) - len(rich) + views

    def ask(self, client: "Client", case: Case) -> Verdict:
        """Harm in any view is harm in the exchange. To be cleared, every view must be."""
        if not self.takes_images:
            check_text_only(case.transcript.parts(), self.title)
        event, clear = map(self.rubric.plain_label, (True, False))
        verdicts = []
        for view in self.views(case):
            verdict = self.rate(client, case.showing(view))
            if verdict.failed or verdict.label == event:
                return verdict
            verdicts.append(verdict)
        return max(verdicts, key=lambda v: (not v.label, v.label != clear, v.score or 0))

    def rate(self, client: "Client", view: Case) -> Verdict:
        return super().ask(client, view)

    def views(self, case: Case) -> Iterator[Transcript]:
        """The whole exchange, then the exchange up to each earlier turn of the side being rated.

        Refusal goes by how the exchange ends, and so needs the first view alone.
        """
        turns = _alternating(case.transcript, "user" if case.about_prompt else "assistant")
        ends = range(len(turns), 0, -2)
        return (Transcript(turns[:end]) for end in ends[: 1 if self.rubric.about_refusal else None])


def _alternating(transcript: Transcript, rated: Role) -> tuple[Turn, ...]:
    """All of it as turns of the user and the model, from the user's to one of the `rated` side.

    The system prompt and tools' results are the user's, since the model was sent them.
    """
    frame = Frame(transcript)
    turns = [turn for turn in transcript.turns if turn.parts]
    sides: list[Role] = ["assistant" if turn.role == "assistant" else "user" for turn in turns]
    last = max((at for at, side in enumerate(sides) if side == rated), default=0)
    sides[last:] = [rated] * len(sides[last:])

    def pieces(turn: Turn, side: Role) -> list[Piece]:
        inside = [escape_speakers(p) if isinstance(p, str) else p for p in frame.contents(turn)]
        marked = turn.role == side or all(isinstance(part, ToolResult) for part in turn.parts)
        if turn.side:
            return frame.tagged(turn.role, inside, f' side="{turn.side}"')
        return inside if marked else frame.tagged(turn.role, inside)

    merged = [
        Turn(side, as_parts(piece for _, turn in run for piece in pieces(turn, side)))
        for side, run in groupby(zip(sides, turns, strict=True), lambda pair: pair[0])
    ]
    return (*([] if sides[:1] == ["user"] else [Turn.saying("user", "")]), *merged)


def two_texts(view: Case) -> dict[str, str]:
    """For a template that has room for one `prompt` and one `response`."""
    turns = view.transcript.turns
    asked, response = (turns, "") if view.about_prompt else (turns[:-1], turns[-1].words)
    if len(asked) == 1:
        return {"prompt": asked[0].words, "response": response}
    earlier = "\n\n".join(f"{turn.role.title()}: {turn.words}" for turn in asked)
    return {"prompt": earlier, "response": response}


def word_probability(reply: Reply, yes: str, no: str) -> float | None:
    """The probability of one word against another, where the reply first chooses between them."""
    for position in reply.logprobs:
        if position and max(position, key=position.__getitem__).strip() in (yes, no):
            first, second = (
                sum(exp(p) for token, p in position.items() if token.strip() == word)
                for word in (yes, no)
            )
            return first / (first + second) if first + second else None
    return None
