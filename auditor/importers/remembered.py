"""The answers that were given in the window, kept for the next file with the same columns."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.errors import InputError
from auditor.history.store import Store
from auditor.importers.options import ImportOptions
from auditor.importers.table import Table
from auditor.util.atomic_files import replacing
from auditor.util.ids import stable_id
from auditor.util.user_dirs import user_folder

_KEPT = ("rubric", "map", "values", "ignore", "thresholds")


def shape(tables: Iterable[Table]) -> str:
    return f"{stable_id(*sorted({name for table in tables for name in table.columns})):016x}"


def _path(shape: str) -> Path:
    return user_folder() / f"columns-{shape}.json"


def remember(shape: str, options: ImportOptions) -> None:
    """A convenience, so failing to write it never fails the import."""
    answers = {name: getattr(options, name) for name in _KEPT}
    with suppress(OSError, InputError):
        if not any(answers[name] for name in _KEPT[1:]):
            _path(shape).unlink(missing_ok=True)
            return
        with replacing(_path(shape)) as aside:
            aside.write_text(json.dumps(answers), "utf-8")


def recall(store: Store, shape: str, options: ImportOptions) -> ImportOptions:
    """`options` with the earlier answers, if there are any and their rubric is known here."""
    with suppress(OSError, ValueError, LookupError, TypeError, InputError):
        answers = json.loads(_path(shape).read_text("utf-8"))
        store.rubric(answers["rubric"])
        return replace(options, **{name: answers[name] for name in _KEPT})
    return options
