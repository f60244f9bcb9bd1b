"""What the import-linter contracts in pyproject.toml can't check by themselves."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def children(folder, package):
    paths = [*(ROOT / folder).glob("*.py"), *(p.parent for p in (ROOT / folder).glob("*/*.py"))]
    return {f"{package}.{path.stem}" for path in paths if path.stem != "__init__"}


def test_every_folder_and_loose_module_has_a_layer():
    config = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    (contract,) = (c for c in config["tool"]["importlinter"]["contracts"] if c["type"] == "layers")
    listed = {name.strip() for layer in contract["layers"] for name in layer.split("|")}
    present = children("auditor", "auditor") | children("ui", "auditor.ui")
    assert listed == present | {"auditor.db", "auditor.assets"}
