"""What is written for Windows and macOS. Neither system is needed, or changed."""

import platform
import plistlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from auditor.ui import desktop


@pytest.fixture
def install(tmp_path, monkeypatch):
    def on(system, python):
        monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform=system, executable=python))
        monkeypatch.setattr(desktop, "_register", lambda wanted: None)
        monkeypatch.setattr(Path, "home", lambda: tmp_path)
        monkeypatch.setenv("APPDATA", str(tmp_path))
        desktop.install()

    return on


def test_the_start_menu_entry_takes_any_folder(install, tmp_path):
    install("win32", "C:/Users/李&Zoë100%/python.exe")
    first, second = next(tmp_path.rglob("Auditor.cmd")).read_text("utf-8").splitlines()
    assert first.startswith("@chcp 65001")
    python = Path("C:/Users/李&Zoë100%%/pythonw.exe")
    assert second == f'@start "" "{python}" -P -m auditor open'


def test_the_mac_application_runs_as_its_python_does(install, tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    install("darwin", "/opt/python")
    info = plistlib.loads(next(tmp_path.rglob("Info.plist")).read_bytes())
    assert info["LSArchitecturePriority"] == ["arm64"]
