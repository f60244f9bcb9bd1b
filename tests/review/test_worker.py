import os
import signal

import pytest

from auditor import AuditorError, InputError
from auditor.release.queue_progress import queue_progress
from tests.samples import answer


def test_a_queue_is_served_from_another_process_which_restarts_if_it_dies(
    project, truth, monkeypatch
):
    monkeypatch.setattr("auditor.review.planning.RoundSampler", None)  # Only the worker may draw.
    worker = project.worker
    worker.start()
    review = project.review("ana")
    assert len(answer(review, truth, 25)) == 25
    with pytest.raises(InputError, match="no judge called"):
        project.review("ana", queue="mistakes", judge="nobody").next()
    os.kill(worker.process.pid, signal.SIGTERM)
    with pytest.raises(AuditorError, match="stopped"):
        review.prepare()
    assert worker.call(queue_progress, "refusal", review.reviewer).sentence.startswith(
        "25 items done"
    )
    project.close()
    assert worker.process.pid is None
