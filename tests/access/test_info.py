from auditor import Project
from auditor.access.info import Changed


def test_each_write_says_what_it_changed(project, truth):
    review, heard = project.review("ana", seed=1), []
    stop = project.info.watch(heard.append)
    item = review.next()
    assert set(heard) == {Changed.DRAWS}
    heard.clear()
    review.submit(item, "refusal")
    review.undo()
    project.configure(reviews=3)
    assert heard == [Changed.LABELS, Changed.LABELS, Changed.CONTENTS]
    stop()
    project.configure(reviews=4)
    assert len(heard) == 3


def test_another_process_s_write_is_told_at_the_next_sync(project, location):
    heard = []
    project.info.watch(heard.append)
    with Project.open(location) as other:
        other.configure(reviews=3)
    assert not heard and project.info.settings.reviews != 3
    assert project.sync() and heard == [Changed.CONTENTS] and project.info.settings.reviews == 3
