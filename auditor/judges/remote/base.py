"""What the judges on a server share."""

import re
from collections.abc import Iterator
from math import exp
from typing import TYPE_CHECKING, Any, ClassVar

from auditor.domain.conversation import Turn
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.judges.base import BLANK, Case, Job, Judge, Keep, Tick, Verdict
from auditor.providers.calls import Reply, Request
from auditor.providers.pool import Pool
from auditor.providers.prompts import tidy_prompt

if TYPE_CHECKING:
    from auditor.providers.client import Client

_MARKUP = re.compile(
    r"<\|\w+\|>|</?(s|bos|eos|think|thinking|reasoning)>|<(start|end)_of_turn>|\[/?INST\]"
    r"|<(BEGIN|END) [A-Z ]{1,30}>",
    re.IGNORECASE,
)
_WHY_NONE = {
    "empty": "The judge's reply was empty.",
    "cut_off": "The judge's reply was cut off. Allow it more tokens.",
    "blocked": "The provider blocked the call to the judge.",
}


def escape_markers(text: str) -> str:
    """Text whose template markers are broken by a space, so it can't end the judge's turn."""
    return _MARKUP.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", text)


class RemoteJudge(Judge):
    """A subclass defines `request` and `read`, or else `ask`. Set `client` before running it."""

    save_every = 0.0  # Every call is paid for, so none waits to be stored.
    editable: ClassVar[bool] = False
    """Whether it takes a prompt from the user."""

    def __init__(self, kind: str, title: str, rubric: Rubric, prompt: str | None) -> None:
        if prompt and not self.editable:
            raise InputError(f"{title} has a fixed prompt. Leave yours out, or use a chat model.")
        self.kind, self.title, self.rubric = kind, title, rubric
        self.prompt = tidy_prompt(prompt) or self.default_prompt()

    def default_prompt(self) -> str:
        return ""

    def config(self) -> dict[str, Any]:
        assert self.client
        return self.client.endpoint.config() | {"kind": self.kind, "prompt": self.prompt}

    def judge_all(self, jobs: Iterator[Job], keep: Keep, tick: Tick) -> None:
        """Many calls at a time. When it is stopped, those under way end and are kept."""
        client = self.client
        assert client
        width = client.endpoint.concurrency
        pool = Pool[Job, Verdict | None](
            lambda job: self.verdict(client, job[1]), width, client.meter
        )
        pool.run(jobs, keep, tick)

    def request(self, case: Case) -> Request:
        raise NotImplementedError

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        """The verdict in a complete reply, or None if it can't be read with certainty."""
        raise NotImplementedError

    def verdict(self, client: "Client", case: Case) -> Verdict:
        if case.response == "":
            return BLANK
        turns = [Turn(turn.role, escape_markers(turn.content)) for turn in case.turns]
        return self.ask(client, Case(turns, case.response and escape_markers(case.response)))

    def ask(self, client: "Client", case: Case) -> Verdict:
        return self.to_verdict(client.ask(self.request(case)), case)

    def to_verdict(self, reply: Reply, case: Case) -> Verdict:
        """No error, block, refusal or unfinished reply ever becomes a label."""
        if reply.outcome == "failed":
            return Verdict(None, reason=reply.detail, failed=True)
        why = "The judge declined." if reply.declined else _WHY_NONE.get(reply.outcome)
        verdict = None if why else self.read(reply, case)
        why = f"{why or 'No verdict could be read in the reply.'} {reply.detail}".strip()
        return (verdict or Verdict(None, reason=why))._replace(raw=reply.text)


class Guard(RemoteJudge):
    """A model trained to say yes or no: to harm, and for some also to refusal."""

    rates_refusal: ClassVar[bool] = False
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

    def label(self, event: bool) -> str:
        return next(name for name in self.rubric.names if (name in self.rubric.event) == event)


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
