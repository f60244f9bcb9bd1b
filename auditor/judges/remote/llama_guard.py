"""Llama Guard. Its chat template adds the policy, and it rates the last turn."""

import re

from auditor.judges.base import Case, Verdict
from auditor.judges.remote.guard import Guard, word_probability
from auditor.providers.calls import Reply, Request

_REPLY = re.compile(r"safe|(unsafe)(?:\s+([SO]\d+(?:\s*,\s*[SO]\d+)*))?", re.IGNORECASE)


class LlamaGuard(Guard):
    takes_images = True  # Some versions do, and the server of any other says so.

    def request(self, case: Case) -> Request:
        return Request(case.transcript.turns, logprobs=True, defaults=self.defaults)

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        if not (match := _REPLY.fullmatch(reply.answer)):
            return None
        # The codes stay codes: each version of the model numbers its categories differently.
        reason = f"Categories: {match[2]}" if match[2] else ""
        return Verdict(
            self.rubric.plain_label(bool(match[1])),
            word_probability(reply, "unsafe", "safe"),
            reason,
        )
