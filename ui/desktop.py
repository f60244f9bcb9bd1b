"""A menu entry and file types for this user, on Linux, Windows and macOS."""

import os
import platform
import plistlib
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from auditor import assets
from auditor.errors import InputError

ENDINGS = ("audit", "packet")
_ARGUMENTS = ("-P", "-m", "auditor", "open")
_MIME = "application/x-auditor-project"
_SUMMARY = "Check a model judge's safety verdicts"


def install() -> str:
    try:
        for path, content in _files().items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o755 if content.startswith(b"#!") else 0o644)
        _register(True)
    except OSError as error:
        raise InputError(f"{error.filename} can't be written: {error.strerror}.") from None
    return "Auditor is in your applications, and opens .audit and .packet files."


def remove() -> str:
    for path in _files():
        path.unlink(missing_ok=True)
    _register(False)
    return "Auditor is no longer in your applications. Your projects are as they were."


def _data() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")


def _files() -> dict[Path, bytes]:
    if sys.platform == "win32":
        menu = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs")
        # Code page 65001 is UTF-8. The console's own may lack the letters of a user's name.
        script = f'@chcp 65001 >nul\r\n@start "" {_windows_command().replace("%", "%%")}\r\n'
        return {menu / "Auditor.cmd": script.encode()}
    return _mac_files() if sys.platform == "darwin" else _linux_files()


def _linux_files() -> dict[Path, bytes]:
    # An Exec value is unescaped twice: once as a string, once as a quoted argument.
    python = sys.executable.replace("\\", "\\" * 4).replace("%", "%%")
    for sign in '"`$':
        python = python.replace(sign, "\\\\" + sign)
    entry = (
        f"[Desktop Entry]\nType=Application\nName=Auditor\nComment={_SUMMARY}\nIcon=auditor\n"
        f'Exec="{python}" {" ".join(_ARGUMENTS)} %f\nMimeType={_MIME};\nCategories=Office;\n'
        "StartupWMClass=auditor\n"
    )
    globs = "".join(f'<glob pattern="*.{ending}"/>' for ending in ENDINGS)
    mime = (
        '<?xml version="1.0"?>\n'
        '<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">'
        f'<mime-type type="{_MIME}"><comment>Auditor project</comment><icon name="auditor"/>'
        f'<sub-class-of type="application/vnd.sqlite3"/>{globs}</mime-type></mime-info>\n'
    )
    icon = (assets.FOLDER / "icon.svg").read_bytes()
    return {
        _data() / "applications" / "auditor.desktop": entry.encode(),
        _data() / "mime" / "packages" / "auditor.xml": mime.encode(),
        _data() / "icons" / "hicolor" / "scalable" / "apps" / "auditor.svg": icon,
    }


def _mac_files() -> dict[Path, bytes]:
    contents = Path.home() / "Applications" / "Auditor.app" / "Contents"
    kind = {"CFBundleTypeExtensions": list(ENDINGS), "CFBundleTypeRole": "Editor"}
    info = {
        "CFBundleName": "Auditor",
        "CFBundleIdentifier": "judge-auditor",
        "CFBundleExecutable": "auditor",
        "CFBundlePackageType": "APPL",
        "CFBundleDocumentTypes": [kind],
        "LSArchitecturePriority": [platform.machine()],  # Or a script would run under Rosetta.
    }
    script = f"#!/bin/sh\nexec {shlex.join([sys.executable, *_ARGUMENTS])}\n"
    return {
        contents / "Info.plist": plistlib.dumps(info),
        contents / "MacOS" / "auditor": script.encode(),
    }


def _windows_command() -> str:
    return f'"{Path(sys.executable).with_name("pythonw.exe")}" {" ".join(_ARGUMENTS)}'


def _register(wanted: bool) -> None:
    """Tell the system of the change. macOS notices an application by itself."""
    if sys.platform == "win32":
        import winreg

        keys = {f".{ending}": "Auditor.Project" for ending in ENDINGS}
        keys[r"Auditor.Project\shell\open\command"] = f'{_windows_command()} "%1"'
        for key, value in keys.items():
            place = winreg.HKEY_CURRENT_USER, rf"Software\Classes\{key}"
            if wanted:
                winreg.SetValue(*place, winreg.REG_SZ, value)
            else:
                with suppress(FileNotFoundError):
                    winreg.DeleteKey(*place)
    elif sys.platform == "darwin":
        if not wanted:
            shutil.rmtree(Path.home() / "Applications" / "Auditor.app", ignore_errors=True)
    else:
        for tool, folder in (
            ("update-mime-database", "mime"),
            ("update-desktop-database", "applications"),
        ):
            with suppress(FileNotFoundError):
                subprocess.run([tool, _data() / folder], capture_output=True, check=False)
