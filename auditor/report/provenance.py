"""Where a report's data came from, and who did what."""

import re
from collections import Counter
from collections.abc import Iterator

from auditor.charts.grid import Cell, Grid
from auditor.charts.panel import Panel
from auditor.db.rows import LabelSource
from auditor.domain.entries import ImportBody
from auditor.report.context import ReportContext
from auditor.report.document import Block, Quotation
from auditor.runs.tuning.record import tuned_on
from auditor.stats.types import NONE

_SETTINGS = {
    "model": "Model",
    "api": "API",
    "parameters": "Parameters",
    "kind": "Kind",
    "digest": "Digest",
    "scoring": "Scoring",
    "prompt": "Prompt",
    "system": "System prompt",
}
"""What may be shown of a model's or a judge's configuration. Its address may not."""
_TUNED = "Not shown: it was tuned on reviewed responses, and may quote harmful ones."


def provenance(subject: ReportContext) -> Iterator[Block]:
    yield from _sources(subject)
    yield from _models(subject)
    yield from _judges(subject)
    yield from _guidelines(subject)
    yield from _reviewers(subject)
    seal = subject.seal
    rows = [[name.capitalize(), digest] for name, digest in seal.fingerprints.items()]
    yield Panel(
        "Checking this report",
        f"Written by Auditor {seal.version} from {len(seal.keys):,} entries of the project's "
        "history. “auditor verify PROJECT REPORT” works it out again from those entries, and "
        "fails if the report, or the evidence behind it, has been altered.",
        Grid.of(["Evidence", "SHA-256"], rows, 2),
    )


def _unnamed(subject: ReportContext, text: str) -> str:
    """Files are often called after whoever filled them in."""
    if subject.options.names:
        return text
    for id_, name in subject.snapshot.actors.names("reviewer").items():
        spelt = r"[\W_]*".join(map(re.escape, name.split()))
        pattern = rf"(?<![^\W_]){spelt}(?![^\W_])"
        text = re.sub(pattern, f"[{subject.reviewers[id_]}]", text, flags=re.IGNORECASE)
    return text


def _sources(subject: ReportContext) -> Iterator[Block]:
    rows = [
        [Cell(_unnamed(subject, source.name), source.sha256), Cell(entry.at[:10])]
        for entry in subject.snapshot.store.of_kind(ImportBody)
        for source in entry.body.sources
    ]
    if rows:
        yield Panel("Sources", "", Grid(["File, with its SHA-256", "Imported"], rows))


def _settings(subject: ReportContext, id_: int) -> list[tuple[str, str]]:
    """How a model or a judge was run; nothing for one that was imported."""
    config = subject.snapshot.actors.config(id_)
    parameters = config.get("parameters", {}).items()
    config["parameters"] = ", ".join(f"{name} = {value}" for name, value in parameters)
    for key, target in (("prompt", "judge"), ("system", "system")):
        guarded = config.get(key) and not subject.options.quote_harmful
        if guarded and tuned_on(subject.snapshot, target, config[key]):
            config[key] = _TUNED
    return [(name, str(config[key])) for key, name in _SETTINGS.items() if config.get(key)]


def _models(subject: ReportContext) -> Iterator[Block]:
    settings = {name: _settings(subject, id_) for id_, name in subject.snapshot.models.items()}
    if any(settings.values()):
        yield Panel("How the models were run")
    yield from (Quotation(f"The model {name}", parts) for name, parts in settings.items() if parts)


def _judges(subject: ReportContext) -> Iterator[Block]:
    snapshot = subject.snapshot
    settings = {
        snapshot.actors.name(id_): _settings(subject, id_) for id_ in snapshot.verdicts.judges
    }
    if settings:
        unknown = ", ".join(name for name, parts in settings.items() if not parts)
        yield Panel("Judge prompts", unknown and f"The project holds no prompt for {unknown}.")
    yield from (Quotation(f"The judge {name}", parts) for name, parts in settings.items() if parts)


def _guidelines(subject: ReportContext) -> Iterator[Block]:
    snapshot = subject.snapshot
    used = Counter(
        m.row.guideline for it in snapshot.label_states.values() for m in it.labels.values()
    )
    rows = [
        [f"Version {number}", entry.at[:10], f"{used[entry.id]:,}"]
        for number, entry in enumerate(snapshot.store.guidelines.get(snapshot.rubric.name, []), 1)
    ]
    if rows:
        grid = Grid.of(["Guideline", "Since", "Labels made under it"], rows)
        yield Panel("Guideline versions", "Imported labels are under none of them.", grid)


def _reviewers(subject: ReportContext) -> Iterator[Block]:
    done: Counter[tuple[int | None, str]] = Counter()
    for label_state in subject.snapshot.label_states.values():
        for person, (_, row) in label_state.labels.items():
            imported = row.source == LabelSource.IMPORT
            done[person, "Imported" if imported else "Made in Auditor"] += 1
            done[person, "Of those, blind"] += not (imported or row.saw_verdict)
        if label_state.ruling:
            done[label_state.ruling.row.reviewer, "Rulings"] += 1
    kinds = ["Imported", "Made in Auditor", "Of those, blind", "Rulings"]
    people: dict[int | None, str] = {None: "Imported as final"}
    rows = [
        [name, *(f"{done[person, kind]:,}" for kind in kinds)]
        for person, name in (*subject.reviewers.items(), *people.items())
        if any(done[person, kind] for kind in kinds)
    ]
    if rows:
        reused = int((subject.snapshot.reused_from[subject.snapshot.rows] != NONE).sum())
        caption = f"Labels reused from an identical response to the same prompt: {reused:,}."
        yield Panel(
            "Who labelled how much", caption * bool(reused), Grid.of(["Reviewer", *kinds], rows)
        )
