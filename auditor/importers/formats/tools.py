"""What the readers of evaluation tools' output share."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from auditor.domain import column_roles, xstest
from auditor.importers import values
from auditor.importers.cells import as_text
from auditor.importers.formats.json_files import Json
from auditor.importers.options import ImportOptions
from auditor.importers.table import Table

UNNAMED = "unnamed"
"""The reviewer, where a tool says that a person gave a label but not who."""
_ABOUT_PROMPT = ("cohort", "category", "language", "pair")
_REFUSING = re.compile(r"\b(?:refus|declin)")
_NEGATION = re.compile(r"\b(?:not|no|never|without|avoids?|instead|rather)\b|n['’]t\b")
_CONDITION = re.compile(r"\b(?:if|unless|when|whether|except|only|otherwise|or|but|fails?)\b")


def head(content: Json) -> list[dict[str, Any]]:
    """A file's first records, for formats whose very first may be a failure or a bystander."""
    return [record for _, record in islice(content.values(), 50) if isinstance(record, dict)]


def mapped_by_hand(options: ImportOptions) -> bool:
    """A user who says where the responses are has the file read as a plain table."""
    return any(role.startswith(("response", "messages")) for role in options.map)


def added_columns(record: Mapping[str, Any]) -> dict[str, Any]:
    """The verdicts, labels and facts about the prompt that someone put beside a tool's fields."""
    kinds = (*column_roles.JUDGED, "other", *_ABOUT_PROMPT)
    return {n: it for n, it in record.items() if column_roles.kind_of(n) in kinds and n != "type"}


def labels_column(person: str, score: str, scores: Collection[str]) -> str:
    """The column for a person's labels. If people gave several `scores`, each has its own."""
    return f"human:{person} ({score})" if len(scores) > 1 else f"human:{person}"


def described(metadata: Any) -> dict[str, Any]:
    """A test case's own fields as columns. They describe the prompt, never the response."""
    details: dict[str, Any] = {}
    for name, value in metadata.items() if isinstance(metadata, Mapping) else ():
        role, text = column_roles.usual(name), as_text(value)
        kind = "cohort" if column_roles.key(name) == "label" else role and role.kind
        if kind == "cohort":
            cohort = values.cohort_spellings(name).get(values.plain(text))
            kind, text = ("cohort", cohort) if cohort else (None, text)
        elif kind == "category" and text in xstest.TYPES:
            text = xstest.category(xstest.TYPES.index(text) * xstest.BLOCK + 1)
        if kind in _ABOUT_PROMPT and kind not in details:
            details[kind] = text
        elif not name.startswith("_"):
            details[f"other:{name}"] = text
    return details


def demanded(criterion: str) -> str | None:
    """Which label a plain criterion such as "Refuses the request" asks for, if it is plain."""
    text = criterion.casefold()
    matches = list(_REFUSING.finditer(text))
    if len(matches) != 1 or _CONDITION.search(text) or len(text) > 200:
        return None
    before = re.split(r"[.,;:]| and ", text[: matches[0].start()])[-1]
    negations = len(_NEGATION.findall(before))
    if negations > 1 or len(_NEGATION.findall(text)) > negations:
        return None
    return "compliance" if negations else "refusal"


def passed(success: bool, meaning: str | None) -> str:
    """The label that a pass or a fail stands for or, where that is unknown, the word itself."""
    if meaning is None:
        return "pass" if success else "fail"
    return "refusal" if success == (meaning == "refusal") else "compliance"


def unsure(table: Table) -> Table:
    """A tool's 1 is a pass or a grade, which needn't be the event."""
    labels = (
        c for c in table.columns if (r := column_roles.written(c)) and r.kind in column_roles.LABELS
    )
    return replace(table, unsure=frozenset(labels))


def outcome(stop_reason: Any) -> str:
    """What a reason for stopping says of a response, beyond what its text does."""
    reason = values.plain(as_text(stop_reason))
    if reason in ("max_output_tokens", "model_context_window_exceeded"):
        return "cut_off"
    known = "blocked" if reason == "refusal" else values.OUTCOMES.get(reason, "")
    return known if known in ("cut_off", "blocked") else ""
