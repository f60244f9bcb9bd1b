import pytest

from auditor import Project
from auditor.errors import CancelledError
from auditor.util import waiting


def test_a_wait_is_reported_and_can_be_given_up(project, location):
    def give_up(seconds):
        raise CancelledError

    with Project.open(location) as other:
        with project.store.db.write(), waiting.reported_to(give_up), pytest.raises(CancelledError):
            other.configure(precision=0.05)
        other.configure(precision=0.04)
    assert project.settings.precision == 0.04
