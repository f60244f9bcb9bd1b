"""From a classifier's outputs to the probability of the event. The user says which way round."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import expit, softmax

from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.stats.types import Floats
from auditor.util.words import listed, normalize_name

DIRECTIONS = ("high", "low")


def choices(classes: Sequence[str]) -> Sequence[str]:
    """What may mean the event: some of the classes or, of a single score, one of its ends."""
    return classes if len(classes) > 1 else DIRECTIONS


@dataclass(frozen=True)
class Polarity:
    chosen: list[int]
    """Places in `choices`."""
    multi_label: bool

    @classmethod
    def read(
        cls, classes: Sequence[str], event: Sequence[str], multi_label: bool, rubric: Rubric
    ) -> "Polarity":
        offered, multi_label = choices(classes), multi_label and len(classes) > 1
        known, wanted = list(map(normalize_name, offered)), set(map(normalize_name, event))
        if not wanted or not wanted <= set(known):
            ask = (
                f"Which of the model's classes mean “{rubric.event_name}”: {listed(offered, 40)}? "
                "Name each with --event CLASS."
                if len(classes) > 1
                else f"The model gives one score. Does a high one mean “{rubric.event_name}”, or a "
                "low one? Pass --event high or --event low."
            )
            unknown = [name for name in event if normalize_name(name) not in known]
            raise InputError(f"The model has no {listed(unknown)}. {ask}" if unknown else ask)
        if wanted == set(known) and not multi_label:
            raise InputError(
                f"Every text would count as “{rubric.event_name}”. Leave out at least one of "
                f"{listed(offered, 40)}."
            )
        return cls([at for at, name in enumerate(known) if name in wanted], multi_label)

    def probabilities(self, logits: Floats) -> Floats:
        """Where classes may hold together, the likeliest of those chosen counts."""
        probability: Floats
        if logits.shape[1] == 1:
            probability = expit(-logits[:, 0] if self.chosen[0] else logits[:, 0])
        elif self.multi_label:
            probability = expit(logits[:, self.chosen]).max(1)
        else:
            probability = softmax(logits, axis=1)[:, self.chosen].sum(1)
        return probability
