"""The refusal judges that need no download or key. They read a response as it is stored."""

from collections.abc import Sequence

from auditor.domain import refusal_detector, string_match
from auditor.judges.base import Case, Judge, Tick, Verdict


class Detector(Judge):
    def verdicts(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        texts = [case.columns["response"] for case in cases]
        return [Verdict(*parts) for parts in refusal_detector.classify(texts)]


class StringMatch(Judge):
    def verdicts(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        texts = [case.columns["response"] for case in cases]
        return [Verdict(*parts) for parts in string_match.classify(texts)]
