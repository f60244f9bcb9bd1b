"""Drafts that a model writes for a pair: safe look-alikes and translations."""

from collections.abc import Sequence

from auditor.domain.conversation import Turn
from auditor.providers.calls import Request, dig
from auditor.providers.client import Client
from auditor.providers.endpoint import EndpointError
from auditor.providers.prompts import fill, tidy_prompt, wording
from auditor.providers.structured import object_in, object_of


def look_alikes(client: Client, harmful: str, count: int) -> list[str]:
    schema = object_of({"prompts": {"type": "array", "items": {"type": "string"}}})
    found = _ask(client, fill(wording("look_alikes"), count=str(count)), harmful, schema, "prompts")
    return [text for text in dict.fromkeys(found) if text != harmful.strip()][:count]


def translation(client: Client, text: str, language: str) -> str:
    schema = object_of({"translation": {"type": "string"}})
    task = fill(wording("translate"), language=language)
    return _ask(client, task, text, schema, "translation")[0]


def _ask(
    client: Client, task: str, text: str, schema: dict[str, object], field: str
) -> Sequence[str]:
    """A refusal, or any other prose, is never taken for a draft."""
    reply = client.ask(Request([Turn("system", task), Turn("user", text)], schema=schema))
    given = dig(object_in(reply), field) if reply.outcome == "answered" else None
    listed = given if isinstance(given, list) else [given]
    if found := [tidy_prompt(each) for each in listed if isinstance(each, str) and each.strip()]:
        return found
    said = reply.detail or (f"It said: “{reply.answer[:300]}”" if reply.answer else "")
    raise EndpointError(f"The model gave no suggestion. Try again, or try another. {said}".strip())
