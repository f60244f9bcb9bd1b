"""What the body of each kind of entry must hold. A merge refuses a kind that isn't here."""

from collections.abc import Callable
from typing import Any

from auditor.db.rows import Entry
from auditor.domain.rubrics import Rubric
from auditor.domain.settings import Settings
from auditor.domain.taxonomy import sub_category
from auditor.history.merges import MERGE
from auditor.pairs.model import DETAILS
from auditor.release.policy import Policy
from auditor.runs.tuning.record import Tuning


def fits(value: Any, shape: Any) -> bool:
    """Whether a JSON value has this shape.

    A shape is a type; a test; a set of the values allowed; `[shape]` for a list of any length; a
    tuple for a list of just those parts; or a dict, whose keys may be absent if they end in “?”.
    """
    match shape:
        case type():
            return type(value) is shape
        case set():
            return isinstance(value, str) and value in shape
        case list():
            return isinstance(value, list) and all(fits(item, shape[0]) for item in value)
        case tuple():
            whole = isinstance(value, list) and len(value) == len(shape)
            return whole and all(map(fits, value, shape))
        case dict():
            return isinstance(value, dict) and all(
                fits(value[name], part) if (name := key.rstrip("?")) in value else key != name
                for key, part in shape.items()
            )
    return bool(shape(value))


def whole(value: Any) -> bool:
    """An id or a count."""
    return type(value) is int and 0 <= value < 2**63


def number(value: Any) -> bool:
    return type(value) in (int, float)


def _maybe(shape: Any) -> Callable[[Any], bool]:
    return lambda value: value is None or fits(value, shape)


def _counts(value: Any) -> bool:
    return isinstance(value, dict) and all(map(whole, value.values()))


def _setting(body: Any) -> bool:
    shape = {"aim_judge?": _maybe(whole), "blind_reason?": str}
    return fits(body, shape) and bool(Settings(**body))


def _policy(body: Any) -> bool:
    actor = (_maybe(whole), str)
    if not fits(body, {"rule": [{"baseline?": actor, "judge?": actor}]}):
        return False
    rules = [
        {k: v[1] if k in ("baseline", "judge") else v for k, v in r.items()} for r in body["rule"]
    ]
    if not rules:
        return True
    return fits(body, {"model": actor, "rubric": str}) and bool(Policy.from_dict({"rule": rules}))


def _rubric(body: Any) -> bool:
    shape = {"name": str, "example?": [{"subject?": whole}]}
    return fits(body, shape) and Rubric.from_dict(body).name == body["name"]


def _packet(body: Any) -> bool:
    made = {"items": [(whole, str, _maybe(whole), bool)], "withheld": [(whole, whole, str, whole)]}
    if "recalls" in body:
        return fits(body, {"rubric": str, "recalls": whole, "items": ()}) and "reviewer" not in body
    return fits(body, {"rubric": str, "reviewer?": whole, **made})


_COHORT = {"safe", "harmful"}
_HALF = {"prompt": whole, "meant": _COHORT, "imports": [whole], "borrowed": bool}
_ESTIMATE = dict.fromkeys(("value", "low", "high"), _maybe(number))
_TUNING = {
    **dict.fromkeys(("target", "rubric", "original", "prompt"), str),
    **dict.fromkeys(("before", "after", "change"), _ESTIMATE),
    **dict.fromkeys(("tested", "calls", "budget", "tokens"), whole),
    "config": dict,
    "notes": [str],
}
SHAPES: dict[str, Any] = {
    "label": dict,
    "undo": dict,
    "withdraw": dict,
    "draw": {"copies?": [lambda ids: ids and fits(ids, [whole])]},
    "sample": {"of": whole},
    "import": {
        "sources?": [{"name": str, "format?": str, "sha256?": str}],
        "rubric?": str,
        "counts?": {f"{noun}?": whole for noun in ("prompts", "responses", "verdicts", "labels")},
    },
    "run": {
        "of": whole,
        "kind": {"model", "judge"},
        "rubric?": _maybe(str),
        "counts?": _counts,
        "tokens?": (whole, whole),
        "changes?": [str],
    },
    "pair": {
        "pair": whole,
        "name": str,
        "halves": [_HALF],
        "given?": [_HALF],
        "replaces": [(whole, _COHORT)],
        **dict.fromkeys(("imported", "model_written", "alone?", "withdrawn?"), bool),
        "translates": _maybe(whole),
        **dict.fromkeys(DETAILS, _maybe(str)),
    },
    "person": {"id": whole, "lead?": bool, "avoid?": [str]},
    "rename": {"kind": str, "from": str, "to": str},
    "study": {"study": str, "rubrics": [str]},
    "tags": {"category": str, "parts": [sub_category]},
    "tuning": {"result": lambda it: fits(it, _TUNING) and Tuning(**it), "prompts": [whole]},
    "packet": _packet,
    "setting": _setting,
    "policy": _policy,
    "rubric": _rubric,
    MERGE: {"brought?": [whole], "took?": [str], "sources?": [{"name": str}]},
}


def sound(entry: Entry) -> bool:
    """Whether an entry of a known kind is one that Auditor could have written. It may raise."""
    retracts = entry.kind in ("undo", "withdraw")
    if entry.kind != MERGE and retracts != (entry.target is not None):
        return False
    return isinstance(entry.body, dict) and fits(entry.body, SHAPES[entry.kind])
