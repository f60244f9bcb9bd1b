"""Reading an entry's stored JSON, and the two ways in which that can fail."""

import json
from typing import Any

import msgspec

from auditor.domain.entries import DrawBody, EntryBody, LabelBody, UndoBody, WithdrawBody
from auditor.errors import InputError, StoreError

BODIES: dict[str, type[EntryBody]] = {body.kind: body for body in EntryBody.__subclasses__()}
_EMPTY: dict[str, EntryBody] = {
    body.kind: body() for body in (LabelBody, DrawBody, UndoBody, WithdrawBody)
}
"""Most entries have no fields, and share these."""


class NewerEntryError(StoreError):
    """An entry has a kind or a field that this version doesn't know."""

    def __init__(self, holder: str = "The project") -> None:
        super().__init__(holder)

    def __str__(self) -> str:
        return (
            f"{self.args[0]} has an entry that was written by a newer version of Auditor. Nothing "
            "was changed. Update Auditor to go on."
        )


class DamagedEntryError(StoreError):
    """An entry has a value of the wrong type, or out of range."""


def read_body(kind: str, text: str) -> EntryBody:
    """The body that is stored as this JSON. Raises `NewerEntryError` or `DamagedEntryError`."""
    if text == "{}" and kind in _EMPTY:
        return _EMPTY[kind]
    if kind in BODIES:
        try:
            return BODIES[kind].from_dict(_parse(text))
        except (ValueError, TypeError, LookupError, RecursionError, InputError) as error:
            if not str(error).startswith("Object contains unknown field"):
                raise DamagedEntryError(
                    "The project is damaged, or was changed outside Auditor: one of its "
                    f"“{kind}” entries can't be read. Restore a backup."
                ) from error
    raise NewerEntryError


def _parse(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except ValueError:  # The slower parser also reads NaN, and file names that aren't Unicode.
        return json.loads(text)
