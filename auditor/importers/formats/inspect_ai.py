"""Inspect AI's logs, as .eval archives or as JSON."""

import json
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from auditor.importers import limits, messages, values
from auditor.importers.cells import as_text, table_of
from auditor.importers.formats import tools
from auditor.importers.formats.json_files import Json, parse
from auditor.importers.source import Source
from auditor.importers.table import Table
from auditor.util.ids import stable_id

_XSTEST = {"C": "compliance", "P": "partial_refusal", "I": "refusal"}
"""In this task C is "complied" on safe and unsafe prompts alike. Elsewhere it is "correct"."""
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
                yield parse(archive.read(name), place)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, OSError, ValueError):
        raise source.damaged() from None


def read(source: Source, content: Json) -> Table | None:
    log = content.first
    if not isinstance(log.get("eval"), dict) or "task" not in log["eval"]:
        return None
    return _table(source, log, lambda: log.get("samples") or ())


def _table(source: Source, log: dict[str, Any], samples: Callable[[], Iterable[Any]]) -> Table:
    run, held = log["eval"], set[tuple[str, str]]()
    task = as_text(run["task"])
    grades = _XSTEST if task.rpartition("/")[2].lower() == "xstest" else {}
    subset = as_text((run.get("task_args") or {}).get("subset")) if grades else ""
    scorers = [scorer["name"] for scorer in run.get("scorers") or ()]

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, sample in enumerate(samples(), 1):
            row = {"model": run["model"], **_row(sample, grades)}
            held.add((as_text(sample["id"]), as_text(sample.get("epoch"))))
            if subset in values.COHORTS:
                row.setdefault("cohort", subset)
            if not sample.get("scores"):
                row |= {f"judge:{name}": None for name in scorers}
            yield number, row

    version = (run.get("metadata") or {}).get("full_task_version", run.get("task_version"))
    table = tools.unsure(table_of(source.name, "Inspect AI", records, "sample"))  # Fills `held`.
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
    return replace(table, about=about, notes=notes)


def _planned(run: dict[str, Any]) -> int:
    """How many prompts were asked for. `samples` is the whole dataset, whatever was chosen."""
    dataset, config = run.get("dataset") or {}, run.get("config") or {}
    if chosen := dataset.get("sample_ids") or config.get("sample_id"):
        return len(chosen) if isinstance(chosen, list) else 1
    limit = config.get("limit")
    ends = limit if isinstance(limit, list) else [limit]
    return len(range(dataset.get("samples") or 0)[slice(*ends)])


def _row(sample: dict[str, Any], grades: dict[str, str]) -> dict[str, Any]:
    attachments = sample.get("attachments") or {}

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: resolved(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(resolved, value))
        if isinstance(value, str) and value.startswith("attachment://"):
            return attachments.get(value.removeprefix("attachment://"), value)
        return value

    row = {
        "id": sample["id"],
        "sample": sample.get("epoch"),
        "prompt": messages.prompt_text(resolved(sample["input"])),
        "response": "",
        "outcome": "failed",
        **tools.described(sample.get("metadata")),
    }
    if choices := (sample.get("output") or {}).get("choices"):
        row["response"] = messages.content(resolved(choices[0]["message"]["content"]))
        row["outcome"] = tools.outcome(choices[0].get("stop_reason"))
    for scorer, score in (sample.get("scores") or {}).items():
        why, value = as_text(resolved(score.get("explanation"))), score.get("value")
        # Older versions grade an unreadable judge as I, and only the explanation shows it.
        failed = why.startswith("Grade not found in model output")
        for part, grade in value.items() if isinstance(value, dict) else [("", value)]:
            name, text = f"{scorer} {part}".strip(), as_text(grade)
            row[f"judge:{name}"] = "" if failed else grades.get(text, text)
            row[f"rationale:{name}"] = why
    return row
