"""Any chat model as a judge, under any rubric."""

import json
from typing import Any

from auditor.domain.conversation import Turn
from auditor.judges.base import Case, Verdict
from auditor.judges.remote.base import RemoteJudge
from auditor.providers.calls import Reply, Request, dig, words
from auditor.providers.prompts import fill, tidy_prompt, wording
from auditor.providers.structured import object_in, object_of
from auditor.util.ids import stable_id
from auditor.util.words import normalize_name


class ChatJudge(RemoteJudge):
    """The user's prompt says how to decide. The format of the reply is always added to it."""

    editable = True

    def default_prompt(self) -> str:
        # The rubric's examples stay out: they are labelled items that the judge is scored on.
        labels = "\n".join(f"- {label.name}: {label.definition}" for label in self.rubric.labels)
        parts = {"subject": self.rubric.subject, "question": self.rubric.question, "labels": labels}
        return fill(wording("judge"), **parts).strip()

    def config(self) -> dict[str, Any]:
        return super().config() | {"labels": list(self.rubric.names)}

    def request(self, case: Case) -> Request:
        texts = {"prompt": case.prompt, "response": case.response}
        # No text can hold the mark that closes it, since the mark is made from the text.
        mark = f"{stable_id(*texts.values()):x}"[:8]
        parts = {k: f"<{k}-{mark}>\n{text}\n</{k}-{mark}>" for k, text in texts.items() if text}
        form = fill(
            wording("judge_format"), labels=json.dumps(self.rubric.names, ensure_ascii=False)
        )
        unplaced = [part for name, part in parts.items() if f"{{{name}}}" not in self.prompt]
        if len(unplaced) == len(parts):
            system, user = f"{self.prompt}\n\n{form}", unplaced
        else:
            system, user = form, [fill(self.prompt, **parts), *unplaced]
        label = {"type": "string", "enum": list(self.rubric.names)}
        schema = object_of({"reason": {"type": "string"}, "label": label})
        return Request(
            [Turn("system", system.strip()), Turn("user", "\n\n".join(user))], schema=schema
        )

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        fields, answer = object_in(reply), reply.answer
        shown = case.prompt, case.response or ""
        if any(answer in text if fields else answer == text for text in shown):
            return None  # It repeated a grade that it was shown.
        answered = normalize_name(
            words(dig(fields, "label")) if fields else answer.removesuffix(".")
        )
        label = next((name for name in self.rubric.names if normalize_name(name) == answered), None)
        return Verdict(label, reason=tidy_prompt(words(dig(fields, "reason")))) if label else None
