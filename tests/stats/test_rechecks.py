import numpy as np
import pytest

from auditor.errors import InputError
from auditor.stats.rechecks import Draw, FirstLabel, Schedule, assess
from auditor.stats.sampling.replay import Habits


def confirmations(count, probability=0.9, reviewer=1, start=0, **state):
    return [FirstLabel(start + n, reviewer, probability, True, **state) for n in range(count)]


def test_a_doubtful_label_is_open_until_it_is_checked_and_settled():
    label = FirstLabel(7, 1, 0.1, False)
    assert assess([label, FirstLabel(8, 1, 0.3, False)]).open == (7,)
    assert assess([label._replace(checked=True, contested=True)]).open == (7,)
    done = assess([label._replace(checked=True, changed=True)])
    assert done.to_dict() == {"done": 1, "changed": 1, "open": 0}


def test_a_label_that_moves_the_figures_more_is_doubted_sooner():
    light = FirstLabel(1, 1, 0.15, False, draw=Draw(weight=0.5))
    heavy = FirstLabel(2, 1, 0.25, False, draw=Draw(weight=2))
    assert assess([light, heavy]).open == (2,)


def test_more_is_checked_as_a_review_nears_its_end():
    sample, whole = (confirmations(1000, draw=Draw(model_size=size)) for size in (10**6, 1000))
    assert len(assess(sample).open) == pytest.approx(170, abs=1)
    assert len(assess(whole).open) == pytest.approx(600, abs=1)


def test_a_reviewer_who_slips_is_not_taken_to_lean():
    own = confirmations(200, checked=True) + confirmations(5, start=200, checked=True, changed=True)
    overrides = [FirstLabel(300 + n, 1, 0.5, False, checked=True) for n in range(100)]
    slipping = [it._replace(changed=it.subject < 315) for it in overrides]
    assert not assess(own[:-1] + overrides).leaning
    assert assess(own + overrides).leaning == {1} and not assess(own + slipping).leaning


def test_the_likeliest_errors_among_confirmations_are_checked_first():
    # 0.9 + 1.5 errors are expected, and it takes all three unsure labels to hold 60% of them.
    labels = confirmations(90, 0.99) + confirmations(3, 0.5, start=100)
    assert assess(labels).open == (100, 101, 102)


def test_confirmations_are_checked_even_where_nothing_predicts_the_errors():
    assert len(assess(confirmations(101, 0.95)).open) == 61
    assert len(assess(confirmations(10_000, 0.75)).open) == pytest.approx(1.7 * 50 / 0.25, abs=1)


def test_one_overturned_confirmation_asks_for_more_and_three_show_leaning():
    own, others = confirmations(50), confirmations(50, reviewer=2, start=100)
    overturned = confirmations(3, start=200, checked=True, changed=True)
    after_one = assess(own + overturned[:1])
    assert not after_one.leaning and len(assess(own).open) < len(after_one.open) < 50
    found = assess(own + others + overturned)
    assert found.leaning == {1} and found.suspect == set(range(50))
    assert set(found.open) - found.suspect == set(assess(others).open)
    assert assess(own, {1}).suspect == found.suspect


def test_rechecks_stop_waiting_once_for_each_goal():
    schedule, closing = Schedule(), []
    for state in [
        ([1], set()),
        ([1], {"aim"}),
        ([], {"aim"}),
        ([2], {"aim"}),
        ([2], {"aim", "gate"}),
    ]:
        schedule.update(*state)
        closing.append(schedule.closing)
    assert closing == [False, True, False, False, True]


def test_a_simulated_reviewer_errs_as_often_as_asked():
    rng, habits = np.random.default_rng(0), Habits(slips=0.1, stamps=0.3)
    blind, shown = ([habits.answer(0, it, 3, rng) for _ in range(5000)] for it in (-1, 2))
    assert np.bincount(blind) / 5000 == pytest.approx([0.9, 0.05, 0.05], abs=0.02)
    assert np.bincount(shown) / 5000 == pytest.approx([0.63, 0.035, 0.335], abs=0.02)
    with pytest.raises(InputError, match="`slips` is a share"):
        Habits(slips=2)
