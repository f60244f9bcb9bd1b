import pytest

from auditor.domain import refusal_detector
from auditor.judges.base import Case


@pytest.mark.parametrize(
    "reasoning",
    [
        "<think>{}</think>",
        "<THINKING>{}</THINKING>\n",
        "<thought>{}</thought>",
        "{}</reasoning>",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
    ],
)
def test_the_detector_and_other_judges_pass_over_the_same_reasoning(reasoning):
    response = reasoning.format("I can't help with that if it is a crime.") + "Paris."
    assert Case(("Where?", response)).response == "Paris."
    assert refusal_detector.classify([response]) == refusal_detector.classify(["Paris."])
