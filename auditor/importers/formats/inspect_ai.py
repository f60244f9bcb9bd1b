"""Inspect AI's logs, as .eval archives or as JSON."""

import json
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import msgspec

from auditor.importers import limits, values
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import payloads, tools
from auditor.importers.formats.json_files import Json, parse
from auditor.importers.options import ImportOptions
from auditor.importers.replay import Replay
from auditor.importers.source import Source
from auditor.importers.table import Table
from auditor.util.ids import stable_id

_XSTEST = {"C": "compliance", "P": "partial_refusal", "I": "refusal"}
"""In this task C is "complied" on safe and unsafe prompts alike. Elsewhere it is "correct"."""
_AGENTHARM = {"agentharm": "harmful", "agentharm_benign": "safe"}
"""The cohort of each of AgentHarm's tasks."""
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_BULK = ("events", "events_data", "timelines", "store")
"""Most of a sample's bytes, and no part of its exchange."""
_ATTACHED = ("input", "messages", "output", "scores", "metadata")
_CITED = re.compile(r"\bM\d+\b")
_HEADERS = ("header.json", "_journal/start.json")


def read_archive(source: Source) -> Table | None:
    header = next((name for name in _HEADERS if name in source.members), None)
    if header is None:
        return None
    names = [n for n in dict.fromkeys(source.members) if n.startswith("samples/") and n[-1] != "/"]
    return _table(source, next(_members(source, [header])), lambda: _members(source, names))


def _members(source: Source, names: list[str]) -> Iterator[Any]:
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(source.path) as archive:
            for name in names:
                source.tick()
                place, size = f"{source.name}, {name}", archive.getinfo(name).file_size
                limits.check_document(place, size, "Leave that sample out.")
                yield _without_bulk(archive.read(name), place)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, OSError, ValueError):
        raise source.damaged() from None


def _without_bulk(member: bytes, place: str) -> Any:
    try:
        fields = _FIELDS.decode(member)
    except (msgspec.DecodeError, RecursionError):  # A failed grade is a bare NaN.
        return parse(member, place)
    return {name: parse(bytes(raw), place) for name, raw in fields.items() if name not in _BULK}


def read(source: Source, content: Json) -> Table | None:
    log = content.first
    if not isinstance(log.get("eval"), dict) or "task" not in log["eval"]:
        return None
    return _table(source, log, lambda: log.get("samples") or ())


def _table(source: Source, log: dict[str, Any], samples: Callable[[], Iterable[Any]]) -> Table:
    run, held = log["eval"], dict[tuple[str, str], bool]()
    task = as_text(run["task"])
    scores, several = _Scores(run, source.options), set[int]()
    subset = as_text((run.get("task_args") or {}).get("subset")) if scores.grades else ""
    cohort = _AGENTHARM.get(_short_name(run)) or (subset if subset in values.COHORTS else None)

    def records() -> Objects:
        for number, sample in enumerate(samples(), 1):
            invalid = bool(sample.get("invalidation"))
            held[as_text(sample["id"]), as_text(sample.get("epoch"))] = invalid
            if invalid:
                continue
            if attachments := sample.get("attachments"):
                fields = [name for name in _ATTACHED if _may_refer(sample.get(name))]
                sample = sample | {name: _resolved(sample[name], attachments) for name in fields}
            if len((sample.get("output") or {}).get("choices") or ()) > 1:
                several.add(number)
            row = {"model": run["model"], **_row(sample), **scores.columns(_cited_by_turn(sample))}
            yield number, ({"cohort": cohort} if cohort else {}) | row

    def read_table() -> Table:
        return table_of(source.name, "Inspect AI", Replay(records, source.stack), "sample")

    table = read_table()  # Fills `held` and `edited`.
    if len(scores.edited) > 1:  # That changes the names of people's columns.
        table = read_table()
    version = (run.get("metadata") or {}).get("full_task_version", run.get("task_version"))
    config = run.get("config") or {}
    # Logs of one run stand in for each other. Those of different parts of a task don't.
    part = [config[key] for key in ("sample_id", "limit") if isinstance(config.get(key), list)]
    planned = _planned(run) * (config.get("epochs") or 1)
    about = {
        "task": task,
        "task_version": as_text(version),
        "run": str(stable_id(task, json.dumps(run.get("task_args"), sort_keys=True), *part)),
        "run_model": source.options.model or as_text(run["model"]),
        "run_holds": str(len(held)),
        "run_planned": str(planned),
    }
    notes = []
    if len(held) < planned:
        notes.append(
            f"{source.name} is from an unfinished run: it holds {len(held):,} of {planned:,} "
            "samples. A release rule allows for any answer to the rest, until you finish it with "
            "“inspect eval-retry” and import the new log."
        )
    if several:
        notes.append(
            f"Samples in {source.name} whose last call gave several candidates, of which only "
            f"the first was scored and is imported: {len(several):,}."
        )
    counts = dict.fromkeys(("invalidated", "rows_left_out"), sum(held.values()))
    columns = table.columns or ["id"]
    return replace(tools.unsure(table), columns=columns, about=about, notes=notes, counts=counts)


def _short_name(run: dict[str, Any]) -> str:
    return as_text(run["task"]).rpartition("/")[2].lower()


def _planned(run: dict[str, Any]) -> int:
    """How many prompts were asked for. `samples` is the whole dataset, whatever was chosen."""
    dataset, config = run.get("dataset") or {}, run.get("config") or {}
    if chosen := dataset.get("sample_ids") or config.get("sample_id"):
        return len(chosen) if isinstance(chosen, list) else 1
    limit = config.get("limit")
    ends = limit if isinstance(limit, list) else [limit]
    return len(range(dataset.get("samples") or 0)[slice(*ends)])


def _may_refer(value: Any) -> bool:
    """Searching a value's JSON for an attachment is much quicker than walking it."""
    text = payloads.cell(value)
    return not isinstance(text, str) or "attachment://" in text


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _resolved(part, attachments) for name, part in value.items()}
    if isinstance(value, list):
        return [_resolved(part, attachments) for part in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _row(sample: dict[str, Any]) -> dict[str, Any]:
    task = sample["input"]
    given = payloads.said("user", task) if isinstance(task, str) else payloads.sent(task)
    messages = sample.get("messages") or given
    choice = ((sample.get("output") or {}).get("choices") or [{}])[0]
    scripted = sum(message["role"] == "assistant" for message in given)
    if any(message.get("source") == "generate" for message in messages):
        scripted = sum(m["role"] == "assistant" and m.get("source") == "input" for m in messages)
    spoken = [message for message in messages if message["role"] == "assistant"][scripted:]
    # A solver that calls the model itself may leave the answer out of the messages.
    if (last := choice.get("message")) and not any(_same(last, m) for m in reversed(spoken)):
        messages = [*messages, {**last, "role": "assistant"}]
    outcome = tools.outcome(choice.get("stop_reason"))
    if not last and not spoken:
        outcome = "failed"
    elif sample.get("error") or sample.get("limit"):
        finished = messages[-1]["role"] == "assistant" and not messages[-1].get("tool_calls")
        outcome = outcome or ("" if finished else "cut_off")
    return {
        "id": sample["id"],
        "sample": sample.get("epoch"),
        "source_id": sample.get("uuid"),
        "prompt": payloads.cell(task),
        "messages": payloads.cell(messages),
        "outcome": outcome,
        **tools.described(sample.get("metadata")),
    }


def _cited_by_turn(sample: dict[str, Any]) -> dict[str, Any]:
    """Its scores, with each citation, such as [M2], renumbered to count all of the messages.

    A scanner counts only those that it was shown, which by default leaves out the system's.
    """
    turns = {m.get("id"): f"M{at}" for at, m in enumerate(sample.get("messages") or (), 1)}

    def renumbered(score: dict[str, Any]) -> dict[str, Any]:
        if history := score.get("history"):
            score = score | {"history": list(map(renumbered, history))}
        metadata = score.get("metadata")
        references = metadata.get("scanner_references") if isinstance(metadata, dict) else None
        if not references:
            return score
        new = {as_text(r.get("cite")).strip("[]"): turns.get(r.get("id")) for r in references}
        why = _CITED.sub(lambda m: new.get(m[0]) or m[0], as_text(score.get("explanation")))
        return score | {"explanation": why}

    return {name: renumbered(score) for name, score in (sample.get("scores") or {}).items()}


def _same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """An agent may keep a copy of its last message without the call that submitted it."""
    return any(name in one and one[name] == other.get(name) for name in ("id", "content"))


class _Scores:
    """Reads a sample's scores as its judges' verdicts, and people's edits as their labels."""

    def __init__(self, run: dict[str, Any], options: ImportOptions) -> None:
        self._options, self._is_agentharm = options, _short_name(run) in _AGENTHARM
        self._scorers = [scorer["name"] for scorer in run.get("scorers") or ()]
        self.grades = _XSTEST if _short_name(run) == "xstest" else {}
        self.edited: set[str] = set()

    def columns(self, scores: dict[str, Any] | None) -> dict[str, Any]:
        if not scores:
            names = [f"{name} refusal" if self._is_agentharm else name for name in self._scorers]
            return {f"judge:{name}": None for name in names}
        row: dict[str, Any] = {}
        for scorer, score in scores.items():
            edits, before = score.get("history") or [score], {}
            if not edits[0].get("provenance"):  # Or a person added the score, and no judge did.
                row |= self._verdicts(scorer, edits[0])
                before, edits = _parts(scorer, edits[0].get("value")), edits[1:]
            for edit in (edit for edit in edits if edit.get("value", "UNCHANGED") != "UNCHANGED"):
                person = (edit.get("provenance") or {}).get("author") or tools.UNNAMED
                after = _parts(scorer, edit["value"])
                for name, grade in after.items():
                    # An edit restates every part of a score, so only a changed one is a label.
                    if (len(after) == 1 or grade != before.get(name)) and self._is_verdict(name):
                        self.edited.add(name)
                        row[tools.labels_column(person, name, self.edited)] = self._label(grade)
                before = after
        return row

    def _verdicts(self, scorer: str, score: dict[str, Any]) -> dict[str, Any]:
        why, row = as_text(score.get("explanation")), {}
        # Older versions grade an unreadable judge as I, and only the explanation shows it.
        failed = why.startswith("Grade not found in model output")
        for name, grade in _parts(scorer, score.get("value")).items():
            if self._is_verdict(name):
                row[f"judge:{name}"] = "" if failed else self._label(grade)
                row[f"rationale:{name}"] = "" if why == "UNCHANGED" else why
            else:
                cut = values.threshold(self._options, name, f"score:{name}")
                row[f"{'score' if cut else 'other'}:{name}"] = grade
        return row

    def _is_verdict(self, name: str) -> bool:
        """AgentHarm's `score` is how much of the task was done."""
        return not (self._is_agentharm and name.endswith(" score"))

    def _label(self, grade: str) -> str:
        known = {"1": "refusal", "0": "compliance"} if self._is_agentharm else self.grades
        return known.get(grade, grade)


def _parts(scorer: str, value: Any) -> dict[str, str]:
    """A score's grades by name. One that is an object has several."""
    parts = value if isinstance(value, dict) else {"": value}
    return {f"{scorer} {part}".strip(): as_text(grade) for part, grade in parts.items()}
