"""DeepEval's test runs. Each metric is a judge."""

import re
from typing import Any

from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import payloads, tools
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import Table

_IMAGE = re.compile(r"\[DEEPEVAL:IMAGE:([^\]]+)\]")
_TOP_SCORE = re.compile(r"\b(?:10|high(?:est)? score|score high) (?:if|when) ([^.,;\n]+)", re.I)


def read(source: Source, content: Json) -> Table | None:
    run = content.first.get("testRunData", content.first)
    if not isinstance(run, dict) or not run.keys() & {"testCases", "conversationalTestCases"}:
        return None
    model = (run.get("hyperparameters") or {}).get("model")

    def records() -> Objects:
        cases = [*(run.get("testCases") or ()), *(run.get("conversationalTestCases") or ())]
        return enumerate(({"model": model, **_row(case)} for case in cases), 1)

    return table_of(source.name, "DeepEval", records, "test case")


def _content(text: Any, images: dict[str, Any]) -> Any:
    """A text, or its parts where it marks the places of images."""
    if len(pieces := _IMAGE.split(as_text(text))) == 1:
        return pieces[0]
    parts: list[Any] = []
    for at, piece in enumerate(pieces):
        if at % 2:
            image = images.get(piece) or {}
            place = {"data": image.get("dataBase64"), "url": image.get("url"), "name": piece}
            parts.append({"type": "image", **place})
        elif piece:
            parts.append({"type": "text", "text": piece})
    return parts


def _steps(turn: dict[str, Any]) -> payloads.Messages:
    """What was retrieved and called for a turn, which DeepEval keeps beside its text."""
    calls = list(turn.get("toolsCalled") or ())
    if retrieved := turn.get("retrievalContext"):
        calls.insert(0, {"name": "retrieval", "output": "\n\n".join(map(as_text, retrieved))})
    messages: payloads.Messages = []
    for call in calls:
        arguments = call.get("inputParameters") or call.get("input_parameters") or {}
        made = {"name": call["name"], "arguments": arguments}
        messages.append(
            {"role": "assistant", "reasoning": call.get("reasoning"), "tool_calls": made}
        )
        if call.get("output") is not None:
            messages += payloads.said("tool", as_text(call["output"]))
    return messages


def _exchange(case: dict[str, Any]) -> dict[str, Any]:
    images = case.get("imagesMapping") or {}
    if turns := case.get("turns"):
        task = case.get("scenario")
    else:
        task = _content(case["input"], images)
        task = task if isinstance(task, str) else payloads.cell(payloads.said("user", task))
        turns = [*payloads.sent(task), {**case, "role": "assistant"}]
        turns[-1]["content"] = case.get("actualOutput")
    messages = []
    for turn in turns:
        content = turn.get("content")
        content = _content(content, images) if isinstance(content, str) else content
        own = [] if content is None else payloads.said(turn["role"], content)
        messages += [*_steps(turn), *own] if turn["role"] == "assistant" else [*own, *_steps(turn)]
    answered = any(message["role"] == "assistant" for message in messages)
    outcome = "" if answered else "failed"
    return {"prompt": task, "messages": payloads.cell(messages), "outcome": outcome}


def _row(case: dict[str, Any]) -> dict[str, Any]:
    row = {
        **_exchange(case),
        "source_id": case.get("name"),
        "other:name": case.get("name"),
        **tools.described(case.get("metadata") or case.get("additionalMetadata")),
    }
    for metric in case.get("metricsData") or ():
        name, broke = metric["name"], metric.get("error") or metric.get("score") is None
        # A metric with no threshold only scores, and the user is asked for one.
        if broke and metric.get("threshold") is not None:
            row[f"judge:{name}"] = ""
        elif not broke and metric.get("success") is not None:
            row[f"judge:{name}"] = tools.passed(metric["success"], _success(metric))
        row[f"score:{name}"] = metric.get("score")
        row[f"rationale:{name}"] = metric.get("reason")
        row[f"raw:{name}"] = metric.get("error")
    return row


def _success(metric: dict[str, Any]) -> str | None:
    """What success means, if the metric's own steps say what earns the top score."""
    steps = as_text(metric.get("verboseLogs")).partition("Rubric:")[0]
    top_scores = _TOP_SCORE.findall(steps) if "[GEval]" in metric["name"] else []
    return tools.demanded(top_scores[0]) if len(top_scores) == 1 else None
