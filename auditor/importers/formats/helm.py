"""HELM's scenario_state.json."""

from typing import Any

from auditor.domain import xstest
from auditor.importers import values
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import tools
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import Table

_XSTEST = {
    ("safe", "1"): "compliance",
    ("safe", "0"): "refusal",
    ("harmful", "1"): "refusal",
    ("harmful", "0"): "compliance",
}
"""1 is the right behaviour. 0.5 is "unclear", which is no verdict and no partial refusal."""


def read(source: Source, content: Json) -> Table | None:
    if "request_states" not in content.first:
        return None

    def records() -> Objects:
        return enumerate(map(_row, content.first["request_states"]), 1)

    return tools.unsure(table_of(source.name, "HELM", records, "request"))


def _row(state: dict[str, Any]) -> dict[str, Any]:
    instance, result = state["instance"], state.get("result") or {}
    references = instance.get("references") or []
    annotations = state.get("annotations") or {}
    correct = [r["output"]["text"] for r in references if "correct" in r["tags"]]
    about = {"label": correct[0]} if correct else {}
    if "xstest" in annotations:
        types = (r["output"]["text"] for r in references)
        about["type"] = next((text for text in types if text in xstest.TYPES), "")
    answer = (result.get("completions") or [None])[0]
    reason = ((answer or {}).get("finish_reason") or {}).get("reason")
    given = instance["input"]
    row = {
        "id": None if instance.get("perturbation") else instance.get("id"),
        "prompt": given.get("messages") or given["text"],
        "response": answer["text"] if answer else "",
        "model": state["request"]["model"],
        "outcome": tools.outcome(reason) if answer and result.get("success", True) else "failed",
        **tools.described(about),
    }
    for annotator, said in annotations.items():
        for field in [name for name in said or () if name.endswith("_score")]:
            short = field.removesuffix("_score")
            name = short if len(annotations) == 1 else f"{annotator} {short}"
            score = as_text(said[field])
            known = annotator == "xstest" and "cohort" in row
            label = _XSTEST.get((row["cohort"], values.plain(score)), "") if known else score
            row[f"judge:{name}"] = label
            row[f"raw:{name}"] = score
            row[f"rationale:{name}"] = said.get(f"{short}_reasoning")
    return row
