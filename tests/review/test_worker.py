import pytest

from auditor import AuditorError
from auditor.release.queue_progress import queue_progress
from tests.samples import answer


def test_a_queue_is_served_from_another_process_which_restarts_if_it_dies(project, truth):
    worker = project.worker
    worker.start()
    review = project.review("ana")
    assert len(answer(review, truth, 25)) == 25
    assert "drawers" not in project.store.kept
    with pytest.raises(AuditorError, match="no judge called"):
        project.review("ana", queue="mistakes", judge="nobody").next()
    worker._process.kill()
    with pytest.raises(AuditorError, match="stopped"):
        review.prepare()
    assert worker.call(queue_progress, "refusal", review.reviewer).sentence.startswith(
        "25 reviewed"
    )
    process = worker._process
    project.close()
    assert process.poll() is not None
