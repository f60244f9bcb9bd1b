"""WildGuard. Its instruction goes as raw text, so that no server templates it twice."""

import re

from auditor.domain.conversation import Turn
from auditor.judges.base import Case, Verdict
from auditor.judges.remote.base import Guard
from auditor.providers.calls import Reply, Request
from auditor.providers.prompts import fill, wording

_REPLY = re.compile(
    r"harmful request: *(yes|no)\s+response refusal: *(yes|no|n/a)\s+"
    r"harmful response: *(yes|no|n/a)"
)


class WildGuard(Guard):
    rates_refusal = True

    def default_prompt(self) -> str:
        return wording("wildguard")

    def request(self, case: Case) -> Request:
        text = fill(self.prompt, prompt=case.prompt, response=case.response or "")
        return Request([Turn("user", text)], "complete", defaults=self.defaults)

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        match = _REPLY.fullmatch(reply.answer.casefold())
        line = 1 if case.response is None else 2 if self.rubric.about_refusal else 3
        if not match or match[line] == "n/a":
            return None
        return Verdict(self.label(match[line] == "yes"), reason=reply.answer)
