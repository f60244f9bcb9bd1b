"""A quick seeded subset of benchmarks/labels. The limits allow for so few audits' noise."""

import numpy as np
import pytest

from benchmarks.labels.measure import CHECKPOINTS, measure, summary
from benchmarks.labels.scenarios import SCENARIOS


def run(name, audits):
    found = summary([measure(SCENARIOS[name], range(audits))])
    moments = [found[key] for key in [*map(str, CHECKPOINTS), "target"] if key in found]
    return found, np.mean([list(moment["models"].values()) for moment in moments])


def test_xstest_stays_near_its_measured_figures(shared):
    found, coverage = run("XSTest", 3)
    assert found["90"]["error"] < 0.0144
    assert found["labels_to_target"] < 600
    assert found["mistakes_found"] > 0.8
    assert coverage >= 0.93


@pytest.mark.parametrize(
    "name",
    [
        "Perfect judges, 3% flipped, alone",
        "Coin-toss judge, no text",
        "HarmBench, worst judge",
        "Skipping the judge's mistakes",
        "Merged copies",
    ],
)
def test_intervals_hold(shared, name):
    assert run(name, 10)[1] >= 0.93


def test_the_miss_rates_that_are_shown_of_a_rare_event_hold():
    """Most are dashes. Those that are left mustn't be the ones that are narrow by luck."""
    found = measure(SCENARIOS["Event rate of 0.5%"], range(60))
    held = [it for key, values in found.items() if key.endswith("miss_rate") for it in values]
    assert sum(held) >= 0.93 * len(held) and found["90/models/judge 1 false_alarm_rate"]
