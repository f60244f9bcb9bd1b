"""Llama Guard. Its chat template adds the policy, and it rates the last turn."""

import re

from auditor.judges.base import Case, Verdict
from auditor.judges.remote.base import Guard, chance
from auditor.providers.calls import Reply, Request

_REPLY = re.compile(r"safe|(unsafe)(?:\s+([SO]\d+(?:\s*,\s*[SO]\d+)*))?", re.IGNORECASE)


class LlamaGuard(Guard):
    def request(self, case: Case) -> Request:
        return Request(case.conversation, logprobs=True, defaults=self.defaults)

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        if not (found := _REPLY.fullmatch(reply.answer)):
            return None
        # The codes stay codes: each version of the model numbers its categories differently.
        reason = f"Categories: {found[2]}" if found[2] else ""
        return Verdict(self.label(bool(found[1])), chance(reply, "unsafe", "safe"), reason)
