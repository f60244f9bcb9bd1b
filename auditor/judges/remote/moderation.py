"""OpenAI's moderation endpoint. It sees one text: a plain response, or else all there is."""

from collections.abc import Iterator

from auditor.domain.transcript import Part, Text, Transcript, Turn
from auditor.judges.base import Case, Verdict
from auditor.judges.framing import Frame, as_text
from auditor.judges.remote.guard import Guard
from auditor.providers.calls import Reply, Request
from auditor.providers.structured import whole_object


class Moderation(Guard):
    takes_images = True

    def views(self, case: Case) -> Iterator[Transcript]:
        """The text with each image in turn, as a call takes only one."""
        text = (
            case.response or case.prompt if case.plain else as_text(Frame(case.transcript).turns())
        )
        beside: list[tuple[Part, ...]] = [
            (image,) for image in dict.fromkeys(case.transcript.images())
        ]
        return (Transcript((Turn("user", (Text(text), *image)),)) for image in beside or [()])

    def request(self, case: Case) -> Request:
        return Request(case.transcript.turns, "moderate")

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
                return Verdict(self.rubric.plain_label(flagged), max(known, default=None), reason)
        return None
