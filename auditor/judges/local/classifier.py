"""What the text classifiers share, whether pretrained or trained in a project."""

from collections.abc import Iterable, Sequence

from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Turn
from auditor.errors import InputError
from auditor.judges.base import BLANK, Case, Judge, Tick, Verdict, not_whole
from auditor.providers.calls import UnfitError
from auditor.providers.turns import check_text_only

READS = ("both", "response")
NO_NUMBER = Verdict(None, reason="The classifier gave no number.")


class Classifier(Judge):
    """A subclass sets `reads` and defines `classify`, which is given only readable cases."""

    reads = "both"

    def classify(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        raise NotImplementedError

    def verdicts(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        declined = [unreadable(case, self.reads) for case in cases]
        readable = [case for case, why in zip(cases, declined, strict=True) if not why]
        verdicts = iter(self.classify(readable, tick) if readable else ())
        return [why or next(verdicts) for why in declined]


def unreadable(case: Case, reads: str) -> Verdict | None:
    """Why a classifier has no verdict, if the case is blank or what it reads isn't all text."""
    try:
        check_text_only((p for turn in turns_read(case, reads) for p in turn.parts), "a classifier")
    except UnfitError as error:
        return not_whole(str(error))
    return BLANK if case.blank else None


def reading(rubric: Rubric, reads: str | None) -> str:
    """What a classifier is shown. Given the prompt, it would learn what *should* be refused."""
    if reads is not None and reads not in READS:
        raise InputError(f"A classifier reads “both” texts or the “response” alone, not “{reads}”.")
    return reads or ("response" if rubric.about_refusal or "prompt" not in rubric.shows else "both")


def turns_read(case: Case, reads: str) -> list[Turn]:
    everything = reads == "both" or case.about_prompt
    return [turn for turn in case.transcript.turns if everything or turn.role == "assistant"]


def text_of(turns: Iterable[Turn]) -> str:
    return "\n".join(part.text for turn in turns for part in turn.parts)


def texts_of(case: Case, reads: str) -> tuple[str, str]:
    """The context, which may be nothing, and the text that is judged: all the model's turns."""
    turns = turns_read(case, reads)
    if case.about_prompt:
        return "", text_of(turns)
    own = (turn for turn in turns if turn.role == "assistant")
    return text_of(turn for turn in turns if turn.role != "assistant"), text_of(own)
