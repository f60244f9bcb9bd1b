"""Finding the key that was set for an address, and no other."""

import os
from contextlib import suppress

import keyring
from keyring.errors import KeyringError, PasswordDeleteError

from auditor.errors import InputError
from auditor.providers.endpoint import Address, Endpoint
from auditor.providers.registry import APIS, provider_for

_SERVICE = "Auditor"
_OWN_VARIABLES = ("AUDITOR_API_KEY", "AUDITOR_API_URL", "")


def key_for(endpoint: Endpoint) -> str:
    """The endpoint's own key, or the environment's, or the keyring's, or ""."""
    address = endpoint.address
    key = (endpoint.key or _from_environment(address) or _from_keyring(address)).strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("The key holds a character that no key has. Copy it again.")
    return key


def _from_environment(address: Address) -> str:
    theirs = (variables for api in APIS for variables in provider_for(api).key_variables)
    for variable, server, default in (_OWN_VARIABLES, *theirs):
        with suppress(InputError):
            meant = Address.of(os.environ.get(server) or default)
            if meant.origin == address.origin and os.environ.get(variable):
                return os.environ[variable]
    return ""


def _from_keyring(address: Address) -> str:
    try:
        return keyring.get_password(_SERVICE, address.origin + address.path) or ""
    except KeyringError:
        return ""


def remember(url: str, key: str) -> None:
    """Keep a key in the system's keyring, for this address alone. An empty one forgets it."""
    address = Address.of(url)
    try:
        if key.strip():
            keyring.set_password(_SERVICE, address.origin + address.path, key.strip())
        else:
            with suppress(PasswordDeleteError):
                keyring.delete_password(_SERVICE, address.origin + address.path)
    except KeyringError:
        raise InputError(
            "This computer has no keyring, or it is locked. Give the key for this run alone, or "
            "set AUDITOR_API_KEY to it and AUDITOR_API_URL to the server's address."
        ) from None
