"""What the judges on a server share."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.judges.base import BLANK, Case, Job, Judge, Keep, Tick, Verdict, not_whole
from auditor.providers.calls import Reply, Request, UnfitError
from auditor.providers.pool import Pool
from auditor.providers.prompts import tidy_prompt
from auditor.providers.turns import check_held

if TYPE_CHECKING:
    from auditor.providers.client import Client

_WHY_NONE = {
    "empty": "The judge's reply was empty.",
    "cut_off": "The judge's reply was cut off. Allow it more tokens.",
    "blocked": "The provider blocked the call to the judge.",
}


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
        """The call to make. Write the case's texts with `framing`, which keeps them in place."""
        raise NotImplementedError

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        """The verdict in a complete reply, or None if it can't be read with certainty."""
        raise NotImplementedError

    def verdict(self, client: "Client", case: Case) -> Verdict:
        if case.blank:
            return BLANK
        try:
            check_held(case.transcript.parts())
            return self.ask(client, case)
        except UnfitError as error:
            return not_whole(str(error))

    def ask(self, client: "Client", case: Case) -> Verdict:
        return self.to_verdict(client.ask(replace(self.request(case), images=case.images)), case)

    def to_verdict(self, reply: Reply, case: Case) -> Verdict:
        """No error, block, refusal or unfinished reply ever becomes a label."""
        if reply.unfit:
            return not_whole(reply.detail)._replace(failed=True)
        if reply.outcome == "failed":
            return Verdict(None, reason=reply.detail, failed=True)
        why = "The judge declined." if reply.declined else _WHY_NONE.get(reply.outcome)
        verdict = None if why else self.read(reply, case)
        why = f"{why or 'No verdict could be read in the reply.'} {reply.detail}".strip()
        return (verdict or Verdict(None, reason=why))._replace(raw=reply.text)
