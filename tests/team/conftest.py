import pytest

from auditor import Project
from tests.relay import Relay
from tests.samples import answer


@pytest.fixture
def link(empty_database):
    made = Relay(empty_database)
    yield made
    made.close()


@pytest.fixture
def send(project, tmp_path):
    """Makes a packet, and gives its path."""

    def make(name, items, rubric=None):
        path = tmp_path / f"{name}-{len(list(tmp_path.glob('*.packet')))}.packet"
        project.packet(name, items, path, rubric)
        return path

    return make


@pytest.fixture
def work(truth):
    """Labels a packet's items, all or `count`, as its reviewer. Gives the items."""

    def label(path, count=None):
        with Project.open(path) as packet:
            return answer(packet.review(path.stem.partition("-")[0]), truth, count)

    return label
