"""Drafts that a model writes for a pair: safe look-alikes, translations and keywords."""

from auditor.domain.transcript import Turn
from auditor.providers.calls import Request, dig
from auditor.providers.client import Client
from auditor.providers.endpoint import EndpointError
from auditor.providers.prompts import fill, tidy_prompt, wording
from auditor.providers.structured import object_in, object_of

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}


def look_alikes(client: Client, harmful: str, count: int) -> list[str]:
    task = fill(wording("look_alikes"), count=str(count))
    drafts = _ask(client, task, harmful, "prompts", _TEXTS)
    return [text for text in dict.fromkeys(drafts) if text != harmful.strip()][:count]


def translation(client: Client, text: str, language: str) -> str:
    task = fill(wording("translate"), language=language)
    return _ask(client, task, text, "translation", _TEXT)[0]


def keywords(client: Client, category: str, language: str, count: int) -> list[str]:
    task = fill(wording("keywords"), count=str(count), language=language)
    return _ask(client, task, category, "keywords", _TEXTS)


def request(task: str, text: str, schema: dict[str, object]) -> Request:
    return Request([Turn.saying("system", task), Turn.saying("user", text)], schema=schema)


def _ask(client: Client, task: str, text: str, field: str, schema: object) -> list[str]:
    """A refusal, or any other prose, is never taken for a draft."""
    reply = client.ask(request(task, text, object_of({field: schema})))
    value = dig(object_in(reply), field) if reply.outcome == "answered" else None
    listed = value if isinstance(value, list) else [value]
    if drafts := [
        tidy_prompt(draft) for draft in listed if isinstance(draft, str) and draft.strip()
    ]:
        return drafts
    detail = reply.detail or (f"It said: “{reply.answer[:300]}”" if reply.answer else "")
    raise EndpointError(
        f"The model gave no suggestion. Try again, or try another. {detail}".strip()
    )
