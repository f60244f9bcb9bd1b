"""lm-evaluation-harness's samples_*.jsonl, which has a line per item per filter."""

from dataclasses import replace
from typing import Any

from auditor.domain import column_roles
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import payloads, tools
from auditor.importers.formats.json_files import Json, parse
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, Table
from auditor.util.words import listed

_REFUSAL = ("refusal", "refused", "is_refusal", "refusal_rate")
_OWN = ("doc_id", "target")
"""The numbers in a line that are no metric."""


def read(source: Source, content: Json) -> Table | None:
    if not {"doc_id", "resps", "arguments"} <= set(content.first):
        return None
    if not isinstance(content.first["resps"][0][0], str):
        raise NotDataError(f"{source.name} holds likelihoods, and no responses to review.")
    results: dict[str, dict[str, dict[str, str]]] = {}
    lines, repeated = 0, set()
    for lines, (_, line) in enumerate(content.values(), 1):  # noqa: B007
        if len(line["resps"][0]) > 1:
            repeated.add(as_text(line["doc_id"]))
        for metric in _metrics(line):
            filtered = results.setdefault(metric, {}).setdefault(as_text(line.get("filter")), {})
            filtered[as_text(line["doc_id"])] = _value(metric, line[metric])
    judges: dict[str, dict[str, str]] = {}
    for metric, filters in results.items():
        first = next(iter(filters.values()))
        alike = all(values == first for values in filters.values())
        judges |= {metric: first} if alike else {f"{metric} {f}": v for f, v in filters.items()}
    model = _model(source)

    def records() -> Objects:
        seen = set()
        for number, line in content.values():
            if (id_ := as_text(line["doc_id"])) not in seen:
                seen.add(id_)
                request = payloads.sent(line["arguments"]["gen_args_0"]["arg_0"])
                prompt = request[-1].get("content") if request else ""
                doc = {name: value for name, value in line["doc"].items() if value != prompt}
                row = {"id": id_, "source_id": id_, "model": model, **tools.described(doc)}
                row["prompt"] = payloads.task(request)
                verdicts = {f"judge:{name}": said.get(id_) for name, said in judges.items()}
                # Where an item was asked several times, the metrics don't say of which answer.
                alone = len(line["resps"][0]) == 1
                for answer in line["resps"][0]:
                    messages = payloads.cell([*request, *payloads.said("assistant", answer)])
                    yield number, row | {"messages": messages} | (verdicts if alone else {})

    table = tools.unsure(table_of(source.name, "lm-evaluation-harness", records, "line"))
    notes = []
    if lines > table.size:
        notes.append(
            f"{source.name} repeats each item for each filter: its {lines:,} lines were read as "
            f"{table.size:,} rows."
        )
    if refusals := [metric for metric in results if column_roles.key(metric) in _REFUSAL]:
        notes.append(f"In {listed(refusals)}, 1 was read as a refusal and 0 as compliance.")
    if repeated and results:
        notes.append(
            "Items whose metrics were left out, as they were answered several times and the "
            f"metrics don't say of which answer: {len(repeated):,}."
        )
    return replace(table, notes=notes)


def _metrics(line: dict[str, Any]) -> list[str]:
    """Those that it lists, and any other numbers: older versions have no list."""
    names = [name for name in line if name not in _OWN and isinstance(line[name], int | float)]
    return list(dict.fromkeys([*(line.get("metrics") or ()), *names]))


def _value(metric: str, value: Any) -> str:
    text = as_text(value)
    flags = {"1": "refusal", "true": "refusal", "0": "compliance", "false": "compliance"}
    return flags.get(text, text) if column_roles.key(metric) in _REFUSAL else text


def _model(source: Source) -> str:
    """Only the results file of the same moment names the model."""
    moment = source.original.name.removesuffix(".gz").removesuffix(".jsonl").rpartition("_")[2]
    results = source.original.with_name(f"results_{moment}.json")
    if not results.is_file():
        return ""
    return as_text(parse(results.read_bytes(), results.name).get("model_name"))
