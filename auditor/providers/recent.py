"""The endpoints that this user last chose. They are kept with the user, never in a project."""

import json
from contextlib import suppress
from typing import Any

from auditor.providers.endpoint import Endpoint
from auditor.util.user_dirs import user_folder

_ROLES = ("model", "judge", "writer")


def last_used(role: str) -> dict[str, Any]:
    """For a role that has had no endpoint yet, the server of another."""
    others = ({"url": saved["url"], "api": saved["api"]} for saved in map(_saved, _ROLES) if saved)
    return _saved(role) or next(others, {})


def _saved(role: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        config = dict(json.loads((user_folder() / f"last-{role}.json").read_text("utf-8")))
        return config if {"url", "api"} <= config.keys() else {}
    return {}


def note_use(role: str, endpoint: Endpoint) -> None:
    with suppress(OSError):
        saved = endpoint.config() | {"concurrency": endpoint.concurrency}
        (user_folder() / f"last-{role}.json").write_text(json.dumps(saved), "utf-8")
