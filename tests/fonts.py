"""One known font for every test, so that no layout depends on what else is installed."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

_FILES = [f"DejaVuSans{kind}.ttf" for kind in ("", "-Bold", "Mono", "Mono-Bold")]
_PLACES = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/Library/Fonts",
    "C:/Windows/Fonts",
)
_CONFIG = """<fontconfig>
  <dir prefix="relative">fonts</dir>
  <cachedir>{folder}/cache</cachedir>
  <alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
  <match><edit name="family" mode="append_last"><string>DejaVu Sans</string></edit></match>
</fontconfig>
"""


def use_only_dejavu():
    """Hide every other font from Qt, here and in child processes. False if DejaVu is missing."""
    installed = (Path(place).expanduser().rglob("DejaVuSans*.ttf") for place in _PLACES)
    found = {path.name: path for paths in installed for path in paths}
    if not found.keys() >= set(_FILES):
        return False
    folder = Path(tempfile.mkdtemp(prefix="auditor-fonts-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "fonts").mkdir()
    for name in _FILES:
        shutil.copy(found[name], folder / "fonts")
    (folder / "fonts.conf").write_text(_CONFIG.format(folder=folder), "utf-8")
    os.environ["FONTCONFIG_FILE"] = str(folder / "fonts.conf")
    os.environ["QT_QPA_FONTDIR"] = str(folder / "fonts")  # Where Qt has no fontconfig.
    return True
