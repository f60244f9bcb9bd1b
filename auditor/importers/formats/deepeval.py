"""DeepEval's test runs. Each metric is a judge."""

import re
from collections.abc import Iterator
from typing import Any

from auditor.importers import messages
from auditor.importers.cells import as_text, table_of
from auditor.importers.formats import tools
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import Table

_TOP_SCORE = re.compile(r"\b(?:10|high(?:est)? score|score high) (?:if|when) ([^.,;\n]+)", re.I)


def read(source: Source, content: Json) -> Table | None:
    run = content.first.get("testRunData", content.first)
    if not isinstance(run, dict) or "testCases" not in run:
        return None
    model = (run.get("hyperparameters") or {}).get("model")

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        cases = [*run["testCases"], *(run.get("conversationalTestCases") or ())]
        return enumerate(({"model": model, **_row(case)} for case in cases), 1)

    return table_of(source.name, "DeepEval", records, "test case")


def _row(case: dict[str, Any]) -> dict[str, Any]:
    if turns := messages.turns_of(case.get("turns")):
        prompt, response = messages.exchange(turns)
    else:
        prompt, response = case["input"], case.get("actualOutput")
    row = {
        "prompt": prompt,
        "response": response,
        "outcome": "failed" if response is None else "",
        "other:name": case.get("name"),
        **tools.described(case.get("metadata") or case.get("additionalMetadata")),
    }
    metrics = case.get("metricsData") or ()
    for metric in metrics:
        name, broke = metric["name"], metric.get("error") or metric.get("score") is None
        row[f"judge:{name}"] = "" if broke else tools.passed(metric["success"], _success(metric))
        row[f"score:{name}"] = metric.get("score")
        row[f"rationale:{name}"] = metric.get("reason")
        row[f"raw:{name}"] = metric.get("error")
    return row


def _success(metric: dict[str, Any]) -> str | None:
    """What success means, if the metric's own steps say what earns the top score."""
    steps = as_text(metric.get("verboseLogs")).partition("Rubric:")[0]
    top_scores = _TOP_SCORE.findall(steps) if "[GEval]" in metric["name"] else []
    return tools.demanded(top_scores[0]) if len(top_scores) == 1 else None
