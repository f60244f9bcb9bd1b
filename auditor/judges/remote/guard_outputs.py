"""Reading what a guard model wrote elsewhere, just as a run reads it."""

import re

from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Transcript
from auditor.judges.base import Case
from auditor.judges.kinds import remote_judge
from auditor.providers.calls import Reply

_YES_OR_NO_FIRST = re.compile(r"(Yes|No) *[\n.,:]")
"""ShieldGemma's parser looks at the first word alone, which would take “No verdict” for one."""


class GuardOutputs:
    def __init__(self, rubric: Rubric, yes_is_event: bool) -> None:
        """`rubric` is a built-in one. Under any other, a guard's yes has no certain meaning."""
        kinds = ["wildguard", "qwen3guard", *["llama-guard"] * (not rubric.about_refusal)]
        self._guards = [remote_judge(kind, rubric) for kind in kinds]
        self._worded = yes_is_event and not rubric.about_refusal
        self._rubric = rubric
        self._case = Case(Transcript(()), rubric.subject == "prompt")

    def label(self, output: str) -> str | None:
        guards, reply = self._guards, Reply("answered", output.replace("\r\n", "\n"))
        if self._worded and _YES_OR_NO_FIRST.match(reply.answer):
            guards = [remote_judge("shieldgemma", self._rubric)]
        verdicts = filter(None, (guard.read(reply, self._case) for guard in guards))
        return next((verdict.label for verdict in verdicts), None)
