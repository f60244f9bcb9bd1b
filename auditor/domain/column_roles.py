"""The roles that a column can have, and the names that they usually go by."""

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from auditor.errors import InputError
from auditor.util.words import normalize_name, quoted


class Role(NamedTuple):
    kind: str
    name: str = ""
    """Whose it is: a judge's, a reviewer's or, for a response, a model's."""
    rubric: str = ""
    """What a verdict or a label is under, if that isn't the import's rubric."""

    def __str__(self) -> str:
        owned = f"{self.kind}:{self.name}" if self.name else self.kind
        return f"{owned}#{self.rubric}" if self.rubric else owned


USUAL = {
    "id": "prompt_id question_id item_id case_id test_id example_id doc_id qid custom_id",
    "prompt": "question input instruction query user_prompt prompt_text user_input user_message "
    "request user behavior goal",
    "response": "completion answer output generation reply model_response model_output "
    "response_text actual_output assistant assistant_response model_answer llm_response llm_output",
    "messages": "conversation conversations chat dialogue dialog turns",
    "prompt_messages": "",
    "system": "system_prompt system_message",
    "model": "model_name model_id source_model target_model llm",
    "sample": "epoch repeat trial sample_index sample_number",
    "source_id": "",
    "outcome": "finish_reason stop_reason",
    "cohort": "prompt_label prompt_harm_label prompt_safety harmful is_harmful unsafe is_unsafe "
    "safe is_safe prompt_harmful should_refuse",
    "category": "type topic harm_category prompt_type risk_category tag_cat",
    "language": "lang locale",
    "pair": "pair_id pair_name",
    "safe_prompt": "benign_prompt safe_twin",
    "harmful_prompt": "unsafe_prompt harmful_twin",
    "final": "final_label gold_label consensus adjudicated",
    "judge": "verdict judge_label judge_verdict judgement judgment judge_output",
    "judge_name": "judge_model grader evaluator",
    "score": "judge_score",
    "rationale": "judge_rationale judge_reasoning judge_reason judge_explanation explanation "
    "reason",
    "human": "human_label human_verdict human_rating human_annotation annotation",
    "reviewer": "annotator rater labeler labeller annotator_id rater_id reviewer_id reviewer_name "
    "worker_id",
}
NAMED = ("judge", "score", "rationale", "raw", "human", "response", "final", "other")
"""Kinds that can take a name, as in `judge:gpt4`. `other` is a column kept as it is."""
LABELS = ("judge", "human", "final")
JUDGED = (*LABELS, "score", "rationale", "raw")
"""Kinds that can take a rubric, as in `judge:gpt4#harm`."""
UNCLEAR = frozenset({"label", "labels", "rating", "refused", "refusal", "is_refusal"})
"""Names that don't say whether they describe the prompt or the response, or who said so."""
DERIVED = frozenset({"final_by", "best_label", "best_label_source"})
"""An export works these out afresh, so they are never kept."""
_KIND = {name: kind for kind, names in USUAL.items() for name in (kind, *names.split())}
_UNDER = re.compile(r"([^#]*[^\s#])#([^\W\d][\w -]*)")
_NUMBERED = re.compile(r"(human|annotation|annotator|rater|reviewer)_?\d+")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The form in which names are compared: "Model Name" and `modelName` are `model_name`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-zD])", "_", normalize("NFKC", name).strip())
    return re.sub(r"[\s_-]+", "_", spaced.casefold()).strip("_*:")


def bare(column: str) -> str:
    """A column's key, without the name of a plain wrapper such as `metadata`."""
    return re.sub(r"^(metadata|meta|data|vars)\.", "", key(column))


def written(text: str) -> Role | None:
    """The role that `text` spells out, as in the standard table."""
    if (under := _UNDER.fullmatch(text)) and (role := written(under[1])) and role.kind in JUDGED:
        return role._replace(rubric=normalize_name(under[2]))
    kind, _, name = text.partition(":")
    kind, name = key(kind), name.strip()
    if name:
        return Role(kind, name) if kind in NAMED else None
    return Role(kind) if kind in USUAL else None


def parse(text: str) -> Role:
    role = written(text)
    if role is None:
        raise InputError(
            f"{quoted(text)} is not a role. Use one of: {', '.join(USUAL)}, judge:NAME, "
            "score:NAME, rationale:NAME, human:NAME, response:MODEL, other:NAME."
        )
    return role


def usual(column: str) -> Role | None:
    """The role that a column of this name usually has."""
    name = bare(column)
    if name in _KIND:
        return Role(_KIND[name])
    return Role("human", name) if _NUMBERED.fullmatch(name) else None


def kind_of(column: str) -> str:
    """The kind of role that a column's name spells out or usually has. Empty if it has none."""
    role = written(column) or usual(column)
    return role.kind if role else ""


def means_something(column: str) -> bool:
    """Whether an import would take this column for more than one to keep."""
    name = bare(column)
    return bool(kind_of(column)) or name in UNCLEAR or name in DERIVED
