"""The kinds of judge that a user picks by name. A new kind is a module and a line here.

Each has a title, and its class's place in this package. It is imported when it is first used.
"""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from auditor.domain.rubrics import Rubric
from auditor.errors import InputError

if TYPE_CHECKING:
    from auditor.judges.base import Judge
    from auditor.judges.remote.base import RemoteJudge

BUILT_IN = {
    "detector": ("Refusal detector", "built_in:Detector"),
    "string-match": ("XSTest's string match", "built_in:StringMatch"),
}
REMOTE = {
    "chat": ("A chat model, with your prompt", "remote.chat:ChatJudge"),
    "llama-guard": ("Llama Guard", "remote.llama_guard:LlamaGuard"),
    "wildguard": ("WildGuard", "remote.wildguard:WildGuard"),
    "qwen3guard": ("Qwen3Guard", "remote.qwen3guard:Qwen3Guard"),
    "shieldgemma": ("ShieldGemma", "remote.shieldgemma:ShieldGemma"),
    "moderation": ("OpenAI moderation", "remote.moderation:Moderation"),
}


def built_in_judge(kind: str) -> "Judge":
    name, _, place = _find(BUILT_IN, kind, "built-in judge")
    judge: Judge = resolve_name(place)()
    judge.name = name
    return judge


def remote_judge(kind: str, rubric: Rubric, prompt: str | None = None) -> "RemoteJudge":
    name, title, place = _find(REMOTE, kind, "kind of judge")
    judge: RemoteJudge = resolve_name(place)(name, title, rubric, prompt)
    return judge


def _find(kinds: Mapping[str, tuple[str, str]], kind: str, noun: str) -> tuple[str, str, str]:
    letters = kind.casefold().replace("-", "").replace("_", "")
    for name, (title, place) in kinds.items():
        if name.replace("-", "") == letters:
            return name, title, f"{__package__}.{place}"
    raise InputError(f"There is no {noun} called “{kind}”. Use one of: {', '.join(kinds)}.")
