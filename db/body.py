"""The base class of entries' bodies, which turns them into JSON and back."""

import json
from typing import Annotated, Any, ClassVar, Self

import msgspec

Whole = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
"""An id or a count."""


class Body(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What an entry says besides its rows. `auditor.domain.entries` has a class for each kind."""

    kind: ClassVar[str]

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Read parsed JSON, checking each field's type and range."""
        return msgspec.convert(data, cls, dec_hook=lambda kind, value: kind(value))

    def to_dict(self) -> dict[str, Any]:
        """The body as it is stored. Fields left at their defaults are left out."""
        data: dict[str, Any] = msgspec.to_builtins(self, enc_hook=lambda number: number.item())
        return data

    def replace(self, **fields: Any) -> Self:
        return msgspec.structs.replace(self, **fields)

    def to_json(self) -> str:
        """The text to store. It is read back first: one unreadable entry would lock a project."""
        text = json.dumps(self.to_dict())
        self.from_dict(json.loads(text))
        return text
