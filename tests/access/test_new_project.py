from dataclasses import replace

import pandas as pd
import pytest

from auditor import Project
from auditor.access.new_project import NewProject
from auditor.domain.rubrics import built_in
from auditor.errors import CancelledError
from auditor.history import backups


def test_a_rubric_written_for_a_new_project_goes_into_it_alone(tmp_path):
    new = NewProject(Project, tmp_path / "new.audit")
    new.stand_in.add_rubric(replace(built_in()["harm"], name="own"))
    with pytest.raises(CancelledError), new.making():
        raise CancelledError
    assert not new.path.exists() and not backups.backups()
    with new.making() as project:
        project.import_table(pd.DataFrame({"prompt": ["a"], "response": ["x"]}))
    new.close()
    with new.made:
        assert list(project.info.rubrics) == ["own"]
        assert [backup.original for backup in backups.backups()] == [new.path]
