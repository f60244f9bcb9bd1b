"""scripts/start on a pretend machine: every program that would change anything is a stand-in."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pty = pytest.importorskip("pty", reason="the scripts are for Linux and macOS")
ROOT = Path(__file__).resolve().parents[1]
TOOLS = ("awk", "cat", "cmp", "cp", "dirname", "env", "grep", "mkdir", "rm")
PYTHON = """
case "$*" in
    *ensurepip*) exit ${NO_VENV:-0} ;;
    "-m venv "*) mkdir -p "$3/bin"; for x in python pip auditor; do cp "$0" "$3/bin/$x"; done ;;
    "-m pip "*) echo "pip $*" >>"$LOG"; echo noise; exit ${NO_NETWORK:-0} ;;
    --version) echo "pip from $0" ;;
    -c*) ;;
    *) echo "$PWD"; printf '%s\\n' "$@" ;;
esac
"""


class Machine:
    def __init__(self, folder):
        self.folder, self.bin, self.root = folder, folder / "bin", folder / "my checkout"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        (self.root / "requirements.txt").write_text("one==1\n")
        self.bin.mkdir()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.add("python3", PYTHON)

    def add(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def be_debian_without_libegl(self, user):
        self.add("ldconfig", f"grep -v EGL '{ROOT}/scripts/qt-libraries.txt'")
        self.add("find", "echo font.ttf")
        self.add("id", f"echo {user}")
        self.add("apt-get", 'echo "apt-get $*" >>"$LOG"')
        self.add("sudo", 'echo sudo >>"$LOG"; "$@"')

    def start(self, *arguments, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, **variables):
        log = self.folder / "log"
        log.write_text("")
        done = subprocess.run(
            [self.root / "scripts" / "start", *arguments],
            cwd=self.folder,
            env={"PATH": str(self.bin), "LOG": str(log), **variables},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self.log = log.read_text("utf-8")
        return done


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_opens_the_demo_or_passes_arguments_and_prints_nothing_else(machine):
    assert machine.start().stdout.splitlines() == [str(machine.folder), "demo"]
    assert machine.start("metrics", "a b").stdout.splitlines()[1:] == ["metrics", "a b"]


def test_installs_again_only_when_the_pins_change_or_the_folder_moves(machine):
    machine.start()
    assert machine.start().stderr == machine.log == ""
    (machine.root / "requirements.txt").write_text("one==2\n")
    machine.start()
    assert "--requirement" in machine.log
    machine.root = machine.root.rename(machine.folder / "moved")
    machine.start()
    assert "--editable" in machine.log


def test_a_failed_installation_is_tried_again(machine):
    assert machine.start(NO_NETWORK="1").returncode == 2
    assert machine.start().returncode == 0
    assert "--requirement" in machine.log


def test_says_what_python_lacks(machine):
    assert "python3-venv" in machine.start(NO_VENV="1").stderr
    (machine.bin / "python3").unlink()
    done = machine.start()
    assert done.returncode == 2
    assert "Python 3.11 or newer" in done.stderr


def test_root_gets_the_missing_library(machine):
    machine.be_debian_without_libegl(user=0)
    machine.start()
    assert "--no-install-recommends libegl1\n" in machine.log
    assert "sudo\n" not in machine.log


def test_without_a_terminal_the_command_is_only_printed(machine):
    machine.be_debian_without_libegl(user=1000)
    done = machine.start()
    assert "sudo apt-get install libegl1" in done.stderr
    assert "apt-get" not in machine.log
    assert done.returncode == 0


@pytest.mark.parametrize(("answer", "installs"), [(b"y\n", True), (b"\n", False)])
def test_asks_before_sudo(machine, answer, installs):
    machine.be_debian_without_libegl(user=1000)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    machine.start(stdin=terminal, stderr=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert ("sudo\n" in machine.log) == ("libegl1" in machine.log) == installs
