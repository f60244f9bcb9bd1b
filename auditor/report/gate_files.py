"""A gate's decision as files for a pull request and for a CI server.

Prompts are listed by id, and not by text: these files are read by many.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.charts.grid import Grid
from auditor.charts.shapes import showable
from auditor.errors import InputError
from auditor.release.decision import WORDS, Decision
from auditor.release.regressions import HEADERS, Regressions
from auditor.report.markdown import plain, table
from auditor.stats.estimation.sequential import FAIL, PASS, UNDECIDED
from auditor.util.atomic_files import replacing

_MARKS = {PASS: "✅", FAIL: "❌", UNDECIDED: "❔"}
_LISTED = 25
Changes = Sequence[Regressions]


def _cut(changes: Regressions) -> list[str]:
    cut = max(len(changes.worse), len(changes.better)) > _LISTED
    return [f"The first {_LISTED} of each are listed. The decision's JSON has them all."] * cut


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return table(Grid.of(headers, rows, prose=len(headers)))


def markdown(decision: Decision, changes: Changes = ()) -> str:
    rules = [
        [f"{_MARKS[it.status]} {WORDS[it.status]}", it.text, it.found, it.counts.words, it.needs]
        for it in decision.rules
    ]
    parts = [
        f"### {_MARKS[decision.status]} Release gate. {plain(decision.headline)}",
        _table(["Result", "Rule", "Found", "Based on", "Next"], rules),
    ]
    for it in changes:
        parts.append(" ".join([f"{plain(it.sentence)}.", *_cut(it)]))
        if rows := it.rows(_LISTED):
            parts.append(_table(HEADERS, rows))
    return "\n\n".join([*parts, " ".join(decision.notes)]) + "\n"


def junit(decision: Decision, changes: Changes = ()) -> str:
    """A test for each rule. An undecided one is an error: a skipped test would show as green."""
    counts = {
        "tests": str(len(decision.rules)),
        "failures": str(decision.count(FAIL)),
        "errors": str(decision.count(UNDECIDED)),
    }
    name = showable(f"Release gate: {decision.model}")
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name=name, skipped="0", time="0")
    for rule in decision.rules:
        case = SubElement(suite, "testcase", classname=name, name=showable(rule.text), time="0")
        said = showable(
            f"{WORDS[rule.status]}: {rule.found}, from {rule.counts.words}. {rule.needs}".strip()
        )
        if rule.status == PASS:
            SubElement(case, "system-out").text = said
        else:
            kind = "failure" if rule.status == FAIL else "error"
            SubElement(case, kind, message=said, type=rule.status).text = said
    if changes:
        lines = []
        for it in changes:
            rows = [HEADERS, *it.rows(_LISTED)] if it.listed() else []
            lines += [f"{it.sentence}.", *map(" | ".join, rows), *_cut(it)]
        SubElement(suite, "system-out").text = "\n".join(map(showable, lines))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def as_dict(decision: Decision, changes: Changes) -> dict[str, object]:
    return decision.to_dict() | ({"changes": [it.to_dict() for it in changes]} if changes else {})


FORMATS: dict[str, Callable[[Decision, Changes], str]] = {
    ".md": markdown,
    ".xml": junit,
    ".json": lambda *both: json.dumps(as_dict(*both), indent=2, allow_nan=False) + "\n",
}


def write(decision: Decision, changes: Changes, path: Path, ending: str | None = None) -> None:
    """Write the format that `ending` names; by default, the file's own."""
    render = FORMATS.get(ending or path.suffix.lower())
    if render is None:
        raise InputError(f"End the name of {path.name} with .md, .xml (for JUnit) or .json.")
    with replacing(path) as aside:
        aside.write_text(render(decision, changes), "utf-8")
