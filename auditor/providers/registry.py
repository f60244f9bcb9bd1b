"""The APIs that Auditor speaks. A new one is a module with a `base.Provider`, and a line here."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auditor.providers.base import Provider

APIS = {
    "openai": "openai:OpenAI",
    "anthropic": "anthropic:Anthropic",
}


def provider_for(api: str) -> "type[Provider]":
    provider: type[Provider] = resolve_name(f"{__package__}.{APIS[api]}")
    return provider
