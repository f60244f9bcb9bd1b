"""A gate's decision as files for a pull request and for a CI server."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.charts.shapes import showable
from auditor.errors import InputError
from auditor.release.decision import WORDS, Decision
from auditor.stats.estimation.sequential import FAIL, PASS, UNDECIDED
from auditor.util.atomic_files import replacing

_MARKS = {PASS: "✅", FAIL: "❌", UNDECIDED: "❔"}


def _text(text: str) -> str:
    """Names stay text: no markup, link or mention can come of them."""
    text = re.sub(r"[\\`*_\[\]<>|&~$#!]", r"\\\g<0>", " ".join(showable(text).split()))
    return re.sub(r"@|:(?=\S)|(?<=www)\.", "\\g<0>\u200b", text)


def markdown(decision: Decision) -> str:
    lines = [
        f"### {_MARKS[decision.status]} Release gate. {_text(decision.headline)}",
        "",
        "| Result | Rule | Found | Based on | Next |",
        "|---|---|---|---|---|",
    ]
    for rule in decision.rules:
        result = f"{_MARKS[rule.status]} {WORDS[rule.status]}"
        cells = result, rule.text, rule.found, rule.counts.words, rule.needs
        lines.append(f"| {' | '.join(map(_text, cells))} |")
    return "\n".join([*lines, "", " ".join(decision.notes), ""])


def junit(decision: Decision) -> str:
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
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


FORMATS: dict[str, Callable[[Decision], str]] = {
    ".md": markdown,
    ".xml": junit,
    ".json": lambda decision: json.dumps(decision.to_dict(), indent=2, allow_nan=False) + "\n",
}


def write(decision: Decision, path: Path, ending: str | None = None) -> None:
    """Write the format that `ending` names; by default, the file's own."""
    render = FORMATS.get(ending or path.suffix.lower())
    if render is None:
        raise InputError(f"End the name of {path.name} with .md, .xml (for JUnit) or .json.")
    with replacing(path) as aside:
        aside.write_text(render(decision), "utf-8")
