from pathlib import PurePosixPath, PureWindowsPath

import pytest

from auditor import Project
from auditor.util.project_mark import sqlite_uri


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a #1.audit"), "file:////server/share/a%20%231.audit"),
        (PureWindowsPath(r"C:\Users\Zoë\a.audit"), "file:C:/Users/Zo%C3%AB/a.audit"),
        (PurePosixPath("/home/100%?.audit"), "file:///home/100%25%3F.audit"),
    ],
)
def test_sqlite_is_given_a_path_and_never_a_host(path, uri):
    assert sqlite_uri(path) == uri


def test_a_commit_reaches_the_disk_on_macos(tmp_path):
    with Project.open(tmp_path / "a.audit", create=True) as project, project.store.db.read() as db:
        assert db.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
