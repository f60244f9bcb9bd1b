"""Fixtures for tests that call a model."""

from contextlib import ExitStack

import keyring
import pytest

from auditor.providers import client
from tests.servers import Server


@pytest.fixture(autouse=True)
def keychain(monkeypatch):
    """A keyring in memory, in place of the developer's own. Other processes get none."""
    kept = {}
    monkeypatch.setattr(keyring, "get_password", lambda _, name: kept.get(name))
    monkeypatch.setattr(keyring, "set_password", lambda _, name, key: kept.update({name: key}))
    monkeypatch.setattr(keyring, "delete_password", lambda _, name: kept.pop(name, None))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    return kept


@pytest.fixture
def serve(monkeypatch):
    """Starts servers that give an answer, or whatever a function of the call returns."""
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(
            Server(answer if callable(answer) else lambda call: answer)
        )
