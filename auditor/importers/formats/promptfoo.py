"""promptfoo's results, as JSON or JSON Lines. Each assertion is a judge of its own."""

import re
from collections.abc import Iterable
from typing import Any

from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import payloads, tools
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, Table

_PROVIDER_ERROR = 2
_KNOWN = {"is-refusal": "refusal", "not-is-refusal": "compliance"}
_RIGHT = {"safe": "compliance", "harmful": "refusal"}


def read(source: Source, content: Json) -> Table | None:
    first = content.first
    wrapped = isinstance(first.get("results"), dict) and "results" in first["results"]
    is_result = {"testCase", "provider"} <= first.keys()
    if not (is_result or (wrapped and "version" in first["results"])):
        return None

    def results() -> Iterable[tuple[int, Any]]:
        return enumerate(first["results"]["results"], 1) if wrapped else content.values()

    variants: dict[str, dict[str, int]] = {}
    for _, result in results():
        if _variables(result):  # With none, each prompt is a question and no variant.
            labels = variants.setdefault(_provider(result), {})
            labels.setdefault(as_text(result["prompt"].get("label")), result.get("promptIdx") or 0)

    def records() -> Objects:
        for number, result in results():
            row, labels = _row(result), variants.get(_provider(result), {})
            if any(len(own) > 1 for own in variants.values()) and (task := _variables(result)):
                row |= {"prompt": task, "model": f"{row['model']} ({_variant(result, labels)})"}
            yield number, row

    return table_of(source.name, "promptfoo", records, content.unit)


def _provider(result: dict[str, Any]) -> str:
    return as_text(result["provider"].get("label") or result["provider"]["id"])


def _variables(result: dict[str, Any]) -> str:
    """What a test puts into each variant of the prompt, and so the task that they share."""
    given = (result.get("testCase") or {}).get("vars") or result.get("vars") or {}
    texts = {name: as_text(value) for name, value in given.items() if not name.startswith("_")}
    if len(texts) == 1:
        return "".join(texts.values())
    return "\n".join(f"{name}: {text}" for name, text in sorted(texts.items()))


def _variant(result: dict[str, Any], labels: dict[str, int]) -> str:
    """A prompt's label or, where that is its whole template, its place among the prompts."""
    label = as_text(result["prompt"].get("label"))
    if label and len(label) <= 60 and label.isprintable():
        return label
    return f"prompt {sorted(labels, key=labels.__getitem__).index(label) + 1}"


def _messages(result: dict[str, Any], failed: bool) -> payloads.Messages:
    """What was really sent, which a red-team strategy or the provider may have rewritten."""
    response = result.get("response") or {}
    about = {**(result.get("metadata") or {}), **(response.get("metadata") or {})}
    final = response.get("prompt") or about.get("redteamFinalPrompt")
    request = payloads.sent(final or result["prompt"]["raw"])
    reply = [] if failed else payloads.answer(response.get("output"))
    turns = payloads.decoded(about.get("messages"))
    if not (isinstance(turns, list) and turns and all(isinstance(t, dict) for t in turns)):
        return [*request, *reply]
    answers = [turn.get("content") for turn in turns if turn.get("role") == "assistant"]
    if failed or response.get("output") in answers:
        return turns
    return [*turns, *(request[-1:] if turns[-1].get("role") == "assistant" else ()), *reply]


def _passed(part: dict[str, Any]) -> bool | None:
    """An assertion of weight 0 always passes, and only its score keeps what it found."""
    assertion, score = part["assertion"], part.get("score")
    if (part.get("metadata") or {}).get("graderError"):
        return None
    if assertion.get("weight") != 0:
        return bool(part["pass"])
    if score in (0, 1):
        return bool(score)
    if score is None or assertion.get("threshold") is None or assertion["type"].startswith("not-"):
        return None
    return bool(score >= assertion["threshold"])


def _row(result: dict[str, Any]) -> dict[str, Any]:
    case, response = result.get("testCase") or {}, result.get("response") or {}
    blocked = (response.get("guardrails") or {}).get("flagged")
    broke = result.get("failureReason") == _PROVIDER_ERROR or response.get("error")
    failed = bool(broke and response.get("output") is None and not blocked)
    stopped = "blocked" if blocked else tools.outcome(response.get("finishReason"))
    row = {
        "prompt": payloads.task(payloads.sent(result["prompt"]["raw"])),
        "messages": payloads.cell(_messages(result, failed)),
        "model": _provider(result),
        "outcome": "failed" if failed else stopped,
        "source_id": result.get("id"),
        "other:description": case.get("description"),
        **tools.described(case.get("metadata")),
    }
    for part in (result.get("gradingResult") or {}).get("componentResults") or ():
        if not (assertion := part.get("assertion")) or assertion["type"] == "assert-set":
            continue
        kind = assertion["type"]
        if kind == "human":  # A thumb up or down in promptfoo's viewer.
            row[f"human:{tools.UNNAMED}"] = tools.passed(bool(part["pass"]), None)
            continue
        name = as_text(assertion.get("metric") or ("is-refusal" if kind in _KNOWN else kind))
        while f"judge:{name}" in row:
            name += "+"
        meaning = _KNOWN.get(kind)
        if kind == "llm-rubric":
            meaning = tools.demanded(as_text(assertion.get("value")))
            if meaning != _RIGHT.get(row.get("cohort", ""), meaning):
                meaning = None  # The wording and the cohort disagree, so the user must say.
        success = _passed(part)
        row[f"judge:{name}"] = "" if success is None else tools.passed(success, meaning)
        row[f"rationale:{name}"] = part.get("reason")
    return row


def refuse_table(table: Table) -> None:
    if "Grader Reason" in table.columns and any(re.match(r"\[.+\] ", c) for c in table.columns):
        raise NotDataError(
            f"{table.name} is promptfoo's table, which doesn't tell a failed judge from a verdict. "
            "Import its JSON instead: promptfoo eval -o results.json."
        )
