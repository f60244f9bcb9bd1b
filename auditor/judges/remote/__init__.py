"""The kinds of judge. A new kind is a subclass of `base.Judge` and a line in `KINDS`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from auditor.domain.rubrics import Rubric
from auditor.errors import InputError

if TYPE_CHECKING:
    from auditor.judges.remote.base import Judge

KINDS = {
    "chat": ("A chat model, with your prompt", "chat:ChatJudge"),
    "llama-guard": ("Llama Guard", "llama_guard:LlamaGuard"),
    "wildguard": ("WildGuard", "wildguard:WildGuard"),
    "qwen3guard": ("Qwen3Guard", "qwen3guard:Qwen3Guard"),
    "shieldgemma": ("ShieldGemma", "shieldgemma:ShieldGemma"),
    "moderation": ("OpenAI moderation", "moderation:Moderation"),
}


def make_judge(kind: str, rubric: Rubric, prompt: str | None = None) -> "Judge":
    spelt = kind.casefold().replace("-", "").replace("_", "")
    for name, (title, where) in KINDS.items():
        if name.replace("-", "") == spelt:
            judge: Judge = resolve_name(f"{__name__}.{where}")(name, title, rubric, prompt)
            return judge
    raise InputError(f"There is no kind of judge called “{kind}”. Use one of: {', '.join(KINDS)}.")
