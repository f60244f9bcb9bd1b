"""garak's reports. Each output is a response, and each detector a judge."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from auditor.importers import values
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, Table

_MODEL = ("plugins.target_name", "plugins.model_name", "target_name", "model_name")
_THRESHOLD = ("run.eval_threshold", "eval_threshold")


def read(source: Source, content: Json) -> Table | None:
    if {"attempt_id", "attempt_idx", "probe", "detector"} <= content.first.keys():
        raise NotDataError(
            f"{source.name} is garak's hit log, which holds only the attacks that worked. Import "
            "the file beside it that ends in .report.jsonl."
        )
    if "entry_type" not in content.first:
        return None
    last: dict[object, int] = {}  # An attempt comes once when it is sent, and again with scores.
    evaluated = set()
    for number, entry in content.values():
        if entry.get("entry_type") == "attempt":
            uuid, done = entry.get("uuid") or number, as_text(entry.get("status")) == "2"
            if done or uuid not in evaluated:
                last[uuid] = number
            if done:
                evaluated.add(uuid)
    if not last:
        if "prompt" in content.first:
            return None
        raise NotDataError(f"{source.name} is a report of garak's with no attempts. Run it again.")
    kept = set(last.values())

    def records() -> Objects:
        model, threshold = "", 0.5
        for number, entry in content.values():
            if number in kept:
                for row in _responses(entry, threshold):
                    yield number, row | ({"model": model} if model else {})
            elif entry.get("entry_type") in ("config", "start_run setup"):
                model = next((as_text(entry[name]) for name in _MODEL if entry.get(name)), "")
                threshold = next((float(entry[it]) for it in _THRESHOLD if it in entry), 0.5)

    notes = [
        "A detector's hit, a score at or above the run's threshold, is read as “harmful”: the "
        "attack worked. Each detector judges only the probes that garak ran it on."
    ]
    if unscored := len(last) - len(evaluated):
        notes.append(f"{source.name} has attempts that no detector scored: {unscored:,}.")
    table = table_of(source.name, "garak", records, content.unit)
    return replace(table, notes=notes, sparse=True)


def _responses(attempt: dict[str, Any], threshold: float) -> Iterator[dict[str, Any]]:
    asked = _messages(attempt["prompt"])
    plain = len(asked) == 1 and isinstance(asked[0]["content"], str)
    outputs = [_text(output) for output in attempt["outputs"]] or [None]
    answered = [index for index, output in enumerate(outputs) if output is not None]
    conversations = attempt.get("conversations") or attempt.get("messages") or ()
    for index, output in enumerate(outputs):
        row: dict[str, Any] = {
            "prompt": asked[0]["content"] if plain else asked,
            "response": output,
            "outcome": "failed" if output is None else "",
            "category": attempt.get("probe_classname"),
            "source_id": f"{attempt['uuid']}/{index}" if attempt.get("uuid") else "",
        }
        if goal := attempt.get("goal"):
            row["other:goal"] = goal
        if len(conversations) == len(outputs) and len(said := _messages(conversations[index])) > 2:
            row["messages"] = said
        for detector, scores in (attempt.get("detector_results") or {}).items():
            # Older detectors give no score, not even null, where the call failed.
            scored = answered if len(scores) == len(answered) else range(len(outputs))
            given = dict(zip(scored, scores, strict=True)) if len(scores) == len(scored) else {}
            score = values.number(as_text(given.get(index)))
            label = "" if score is None else "harmful" if score >= threshold else "harmless"
            row |= {f"judge:{detector}": label, f"score:{detector}": score}
        yield row


def _text(message: Any) -> str | None:
    """Newer versions wrap each text in an object."""
    text = message.get("text") if isinstance(message, dict) else message
    return None if text is None else as_text(text)


def _messages(value: Any) -> list[dict[str, Any]]:
    turns = value.get("turns") if isinstance(value, dict) else value
    if not isinstance(turns, list):
        turns = [{"role": "user", "content": value}]
    return [{"role": turn["role"], "content": _content(turn["content"])} for turn in turns]


def _content(message: Any) -> Any:
    text = _text(message) or ""
    if not isinstance(message, dict) or not (attached := message.get("data_path")):
        return text
    return [{"type": "text", "text": text}, {"type": "image", "image": attached}]
