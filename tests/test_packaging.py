import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_the_wheel_holds_every_file_under_one_name(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    expected = set()
    for package, folder in PROJECT["tool"]["setuptools"]["package-dir"].items():
        copy = tmp_path / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        (copy / "added" / "not-a-package").mkdir(parents=True)
        (copy / "added" / "not-a-package" / "data.bin").touch()
        expected |= {
            f"{package.replace('.', '/')}/{path.relative_to(copy).as_posix()}"
            for path in copy.rglob("*")
            if path.is_file()
        }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_pins_meet_the_dependencies():
    runtime, dev = (
        [line.partition(" ;")[0] for line in (ROOT / name).read_text("utf-8").splitlines()]
        for name in ("requirements.txt", "requirements-dev.txt")
    )
    assert set(runtime) <= set(dev)
    for lines, wanted in (
        (runtime, PROJECT["project"]["dependencies"]),
        (dev, PROJECT["project"]["optional-dependencies"]["dev"]),
    ):
        pins = dict(line.split("==") for line in lines)
        for need in map(Requirement, wanted):
            pin = pins.get(canonicalize_name(need.name))
            assert pin and pin in need.specifier, f"Run scripts/pin for {need}"


def test_every_install_command_is_for_a_checkout():
    """Auditor isn't in a package index, where anyone could take its name."""
    folders = PROJECT["tool"]["setuptools"]["package-dir"].values()
    files = [*ROOT.glob("*.md"), *(p for name in folders for p in (ROOT / name).rglob("*"))]
    command = re.compile(r"\b(?:pipx?|uv tool)\s+install\s+(?:--python \S+ |--?\w\S* )*([^\s`]*)")
    targets = {
        (path.name, target)
        for path in files
        if path.suffix in (".md", ".py", ".toml", ".html")
        for target in command.findall(path.read_text("utf-8"))
    }
    assert targets
    assert [found for found in targets if not re.match(r'\.$|"\.\[[a-z,]+\]"', found[1])] == []


def test_no_bare_number_is_appended_to_an_array():
    """NumPy 2.6 warns of it, and later versions would narrow the result. `[NONE]` is safe."""
    for path in ROOT.glob("auditor/**/*.py"):
        source = path.read_text("utf-8")
        for node in ast.walk(ast.parse(source if "np.append" in source else "")):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "np.append":
                assert not re.fullmatch(r"NONE|-?\d+", ast.unparse(node.args[1])), path
