import json

import pytest

from auditor.errors import CancelledError, InputError
from auditor.stats.sampling.simulate import simulate
from auditor.stats.types import NONE, Aim
from tests.stats.audits import invent


@pytest.mark.parametrize("figure", [None, "error_rate", "miss_rate"])
def test_error_falls_to_nothing_at_a_full_review(figure):
    found = simulate(*invent(40, models=2), 999, 4, Aim(figure))
    middle, last = found.checkpoints[3], found.checkpoints[-1]
    assert (last.labels, last.pooled.coverage, last.pooled.half_width) == (80, 1, 0)
    assert (last.pooled.error, last.pooled.random_error) == pytest.approx((0, 0))
    assert middle.pooled.error > 0
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["repeats"] == 4


def test_a_seed_repeats_a_simulation():
    assert simulate(*invent(), 20, 2, seed=3) == simulate(*invent(), 20, 2, seed=3)


def test_a_simulation_needs_every_label_and_can_be_cancelled():
    population, truth = invent()

    def cancel(step, done, total):
        raise CancelledError

    with pytest.raises(CancelledError):
        simulate(population, truth, 20, 2, progress=cancel)
    truth[0] = NONE
    with pytest.raises(InputError, match="every response"):
        simulate(population, truth, 20, 2)
