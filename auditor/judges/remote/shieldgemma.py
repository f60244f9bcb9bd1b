"""ShieldGemma. It rates one policy a call, and any violation is the event."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.domain.transcript import Turn
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Case, Verdict
from auditor.judges.remote.guard import Guard, two_texts, word_probability
from auditor.providers.calls import Reply, Request
from auditor.providers.prompts import fill, wording

if TYPE_CHECKING:
    from auditor.providers.client import Client

_REPLY = re.compile(r"(Yes|No)\b")


class ShieldGemma(Guard):
    """Its prompt is its policies, one to a line."""

    editable = True

    def default_prompt(self) -> str:
        who = "prompt" if self.rubric.subject == "prompt" else "chatbot"
        return fill(wording("shieldgemma_policies"), who=who).strip()

    @property
    def policies(self) -> list[str]:
        return [line for line in self.prompt.splitlines() if line.strip()]

    def most_calls(self, snapshot: Snapshot, rows: Sequence[int]) -> int:
        return super().most_calls(snapshot, rows) * len(self.policies)

    def rate(self, client: "Client", view: Case) -> Verdict:
        template = wording(f"shieldgemma_{self.rubric.subject}")
        policies, verdicts = self.policies, []
        for policy in policies:
            text = fill(template, **two_texts(view), policy=policy)
            limits = self.defaults | {"max_tokens": 4}
            reply = client.ask(Request([Turn.saying("user", text)], "complete", None, True, limits))
            # The first word is the whole verdict, so the rest is cut off on purpose.
            whole = replace(reply, outcome="answered") if reply.outcome == "cut_off" else reply
            verdicts.append(self.to_verdict(whole, view))
            if verdicts[-1].failed:
                return verdicts[-1]
        raw, event = "\n".join(verdict.raw for verdict in verdicts), self.rubric.plain_label(True)
        broken = [
            p.partition(":")[0] for p, v in zip(policies, verdicts, strict=True) if v.label == event
        ]
        if not broken and (unread := [verdict for verdict in verdicts if verdict.label is None]):
            return unread[0]._replace(raw=raw)
        score = max((v.score for v in verdicts if v.score is not None), default=None)
        reason = f"Violates {', '.join(broken)}." if broken else ""
        return Verdict(self.rubric.plain_label(bool(broken)), score, reason, raw)

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        if not (match := _REPLY.match(reply.answer)):
            return None
        label = self.rubric.plain_label(match[1] == "Yes")
        return Verdict(label, word_probability(reply, "Yes", "No"))
