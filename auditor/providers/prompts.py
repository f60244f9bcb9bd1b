"""Prompts' wording, from assets/prompts and from users' files."""

import re
from functools import cache
from pathlib import Path

from auditor import assets
from auditor.errors import InputError
from auditor.util.encoding import encoding_of
from auditor.util.words import storable

MAX_BYTES = 2**20


@cache
def wording(name: str) -> str:
    return (assets.FOLDER / "prompts" / f"{name}.txt").read_text("utf-8")


def fill(template: str, **values: str) -> str:
    """Put values in for their {names}, in one pass, so that no value is read as a template."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def tidy_prompt(text: str | None) -> str:
    """The form that is sent and stored, so that an editor's line endings make no new judge."""
    return storable(text or "").replace("\r\n", "\n").strip()


def read_prompt(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over 1 MB, which is too long for a prompt.")
        return tidy_prompt(path.read_text(encoding_of(path)).removeprefix("\ufeff"))
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path.name} isn't plain text. Save it as UTF-8.") from None
