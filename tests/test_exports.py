"""`auditor` exports all that the manual names."""

import re
import subprocess
import sys
from pathlib import Path

import auditor
from auditor import Project

ROOT = Path(__file__).parents[1]
FOR_CONTRIBUTORS = ("architecture.md", "contributing.md")
PAGES = [p for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if p.name not in FOR_CONTRIBUTORS]


def code_for_users():
    """The manual's code, less the sections that tell contributors which source file to change."""
    sections = [s for page in PAGES for s in re.split(r"(?m)^##+ ", page.read_text("utf-8"))]
    text = "\n".join(section for section in sections if not re.search(r"`auditor/", section))
    return "\n".join(re.findall(r"```python.*?```|`[^`\n]+`", text, re.DOTALL))


def test_every_class_that_the_manual_names_is_exported():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("auditor/**/*.py"))
    classes = set(re.findall(r"(?m)^class (\w+)", source))
    named = set(
        re.findall(r"(?:`|import |, |=|\(|auditor\.)([A-Z]\w+)(?=[`(.,\n])", code_for_users())
    )
    assert named & classes == set(auditor.__all__)


def test_the_manual_imports_from_the_top_alone():
    assert not re.findall(
        r"(?:from|import) auditor\.\w+|auditor\.[a-z_.]+\.[A-Z]\w+", code_for_users()
    )


def test_the_manuals_methods_exist_and_all_are_documented():
    table = (ROOT / "docs/python.md").read_text("utf-8").split("## Project")[1].split("##")[0]
    cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", table))
    public = {name for name in dir(Project) if not name.startswith("_")}
    assert {"open", "metrics"} < set(re.findall(r"`(?:Project\.)?(\w+)[`(]", cells)) <= public
    assert not [name for name in public if not getattr(Project, name).__doc__]


def test_importing_it_loads_nothing_slow():
    slow = "{'pandas', 'scipy', 'alembic', 'httpx', 'pyarrow', 'PySide6'}"
    script = f"import sys; from auditor import *; print(*{slow} & set(sys.modules))"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert not ran.stdout.strip()
