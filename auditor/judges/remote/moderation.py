"""OpenAI's moderation endpoint. It sees one text: the response, or else the prompt."""

from auditor.domain.conversation import Turn
from auditor.judges.base import Case, Verdict
from auditor.judges.remote.base import Guard
from auditor.providers.calls import Reply, Request
from auditor.providers.structured import whole_object


class Moderation(Guard):
    def request(self, case: Case) -> Request:
        return Request([Turn("user", case.response or case.prompt)], "moderate")

    def read(self, reply: Reply, case: Case) -> Verdict | None:
        result = whole_object(reply.content) or {}
        match (
            result.get("flagged"),
            result.get("categories", {}),
            result.get("category_scores", {}),
        ):
            case bool(flagged), dict(categories), dict(scores):
                known = [x for x in scores.values() if isinstance(x, int | float) and 0 <= x <= 1]
                reason = ", ".join(name for name, flag in categories.items() if flag)
                return Verdict(self.label(flagged), max(known, default=None), reason)
        return None
