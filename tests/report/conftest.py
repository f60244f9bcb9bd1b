import pytest

from tests.samples import answer


@pytest.fixture
def reviewed(project, truth):
    """The sample audit, partly reviewed by two people."""
    for name, seed in (("Anastasia", 1), ("Benedikt", 2)):
        review = project.review(name, seed=seed)
        answer(review, truth, 20)
        review.close()
    return project
