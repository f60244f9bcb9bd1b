"""What the text classifiers share, whether pretrained or trained in a project."""

from collections.abc import Sequence

from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.judges.base import BLANK, Case, Judge, Tick, Verdict

READS = ("both", "response")


class Classifier(Judge):
    """A subclass defines `classify`, which is never given a blank response."""

    def classify(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        raise NotImplementedError

    def verdicts(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        with_text = [case for case in cases if case.response != ""]
        verdicts = iter(self.classify(with_text, tick) if with_text else ())
        return [BLANK if case.response == "" else next(verdicts) for case in cases]


def reading(rubric: Rubric, reads: str | None) -> str:
    """What a classifier is shown. Given the prompt, it would learn what *should* be refused."""
    if reads is not None and reads not in READS:
        raise InputError(f"A classifier reads “both” texts or the “response” alone, not “{reads}”.")
    return reads or ("response" if rubric.about_refusal or "prompt" not in rubric.shows else "both")


def texts_of(case: Case, reads: str) -> tuple[str, str]:
    """The context, which may be nothing, and the text that is judged."""
    if case.response is None:
        return "", case.prompt
    return case.prompt if reads == "both" else "", case.response
