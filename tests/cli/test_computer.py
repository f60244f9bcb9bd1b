import configparser
import shutil
import subprocess
import sys

import pytest

from auditor import Project


@pytest.fixture
def location(tmp_path):
    return tmp_path / "test.audit"


def test_a_lost_project_is_restored(auditor, project, truth, location):
    assert auditor("restore", location.with_name("other.audit")).status == 2
    assert "second copy alone" in auditor("backups", location).out
    assert len(auditor("backups", location, "--now").out.splitlines()) == 1
    project.close()
    location.unlink()
    assert auditor("restore", location).status == 0
    with Project.open(location) as restored:
        assert list(restored.metrics().models) == ["alpha", "beta"]


@pytest.mark.skipif(sys.platform != "linux", reason="it would change the developer's own desktop")
def test_the_desktop_entry_opens_projects(auditor, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert auditor("desktop").status == 0
    path = tmp_path / "applications" / "auditor.desktop"
    (entry := configparser.RawConfigParser()).read(path)
    assert entry["Desktop Entry"]["Exec"] == f'"{sys.executable}" -P -m auditor open %f'
    if shutil.which("desktop-file-validate"):
        subprocess.run(["desktop-file-validate", path], check=True)
    assert auditor("desktop", "--remove").status == 0
    assert not path.exists()


def test_names_print_as_text_in_answers_and_in_errors(auditor, project, location):
    joined = "m\u200cn"  # Part of the spelling of many Persian names.
    shown = auditor("team", location, "--lead", f"{joined}\x1b[2J").out
    refused = auditor("rename", location, "reviewer", "nobody", "ana").err
    assert all(f"{joined}\ufffd[2J" in said for said in (shown, refused))


def test_a_server_has_no_backups_here_and_its_password_is_not_repeated(auditor):
    for command in ("backups", "restore"):
        result = auditor(command, "postgresql://ana:secret@db.example.org/audit")
        assert result.status == 2 and "server's own tools" in result.err
        assert "secret" not in result.err
