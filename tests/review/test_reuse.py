"""The queue and the figures agree on which responses reuse a label."""

import random

import pandas as pd
import pytest

from auditor.stats.types import NONE


def bring(project, models, prompts=1):
    rows = [(f"Question {n}?", "No.", model) for model in models for n in range(prompts)]
    project.import_table(pd.DataFrame(rows, columns=["prompt", "response", "model"]))


def finish(review):
    count = 0
    while item := review.next():
        review.submit(item, "refusal")
        count += 1
    return count


@pytest.mark.parametrize("same_sitting", [True, False])
def test_a_copy_comes_back_when_its_copies_stop_agreeing(project, same_sitting):
    bring(project, "a")
    review = project.review("ana", seed=1)
    assert finish(review) == 1
    bring(project, "bc")
    assert finish(review) == 0
    snapshot = project.snapshot()
    project.desk("ana").label(int(snapshot.ids[snapshot.reused_from != NONE][0]), "compliance")
    assert finish(review if same_sitting else project.review("ana", seed=1)) == 1
    assert (project.snapshot().final != NONE).all()


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_unsettled_can_be_served(project, seed):
    rng = random.Random(seed)
    bring(project, "ab", 3)
    bring(project, "cd", 3)
    review, desk = project.review("ana", seed=seed), project.desk("ana")
    for step in range(8):
        for _ in range(rng.randrange(4)):
            if item := review.next():
                review.submit(item, "refusal")
        action, ids = rng.randrange(5), project.snapshot().ids.tolist()
        live = [it.number for it in project.imports() if not it.withdrawn]
        if action == 0:
            bring(project, [f"new {step}"], 3)
        elif action == 1 and len(live) > 1:
            project.withdraw(rng.choice(live))
        elif action == 2:
            desk.undo()
        elif ids:
            desk.label(rng.choice(ids), "compliance")
    finish(review)
    snapshot = project.snapshot()
    assert not len(snapshot.unsettled)
    assert (snapshot.final != NONE).all()
    shown = [desk.open(id_).final for id_ in snapshot.ids.tolist()]
    assert shown == [snapshot.rubric.names[code] for code in snapshot.final]
