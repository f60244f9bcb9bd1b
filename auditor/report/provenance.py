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


def provenance(context: ReportContext) -> Iterator[Block]:
    yield from _sources(context)
    yield from _models(context)
    yield from _judges(context)
    yield from _guidelines(context)
    yield from _reviewers(context)
    seal = context.seal
    rows = [[name.capitalize(), digest] for name, digest in seal.fingerprints.items()]
    yield Panel(
        "Checking this report",
        f"Written by Auditor {seal.version} from {len(seal.keys):,} entries of the project's "
        "history. “auditor verify PROJECT REPORT” works it out again from those entries, and "
        "fails if the report, or the evidence behind it, has been altered.",
        Grid.of(["Evidence", "SHA-256"], rows, 2),
    )


def _unnamed(context: ReportContext, text: str) -> str:
    """Files are often called after whoever filled them in."""
    if context.options.names:
        return text
    for id_, name in context.snapshot.actors.names("reviewer").items():
        spelt = r"[\W_]*".join(map(re.escape, name.split()))
        pattern = rf"(?<![^\W_]){spelt}(?![^\W_])"
        text = re.sub(pattern, f"[{context.reviewers[id_]}]", text, flags=re.IGNORECASE)
    return text


def _sources(context: ReportContext) -> Iterator[Block]:
    rows = [
        [Cell(_unnamed(context, source.name), source.sha256), Cell(entry.at[:10])]
        for entry in context.snapshot.store.of_kind(ImportBody)
        for source in entry.body.sources
    ]
    if rows:
        yield Panel("Sources", "", Grid(["File, with its SHA-256", "Imported"], rows))
    for entry in context.snapshot.store.of_kind(ImportBody):
        if entry.body.columns:
            yield _reading(context, entry.body)


def _reading(context: ReportContext, body: ImportBody) -> Panel:
    """How an import read its columns. Those with no values to explain are in the caption."""
    rows, plain, unused = [], [], []
    for column in body.columns:
        name, role = _unnamed(context, column.name), _unnamed(context, column.role or "")
        if role.startswith("human") and not context.options.names:  # They may have been renamed.
            name, role = "A reviewer's column", "human"
        if column.values:
            head = [name, role or "Unused; looks like labels"]
            for each in column.values:
                meaning = each.meaning or (column.nothing if role else "")
                rows.append([*head, _unnamed(context, each.value), meaning, f"{each.count:,}"])
                head = ["", ""]
        elif role:
            plain.append(name if name == role else f"{name} as {role}")
        else:
            unused.append(name)
    more = f" and {len(body.sources) - 1:,} more" if len(body.sources) > 1 else ""
    caption = f"Under the {body.rubric} rubric."
    caption += f" Columns read: {', '.join(plain)}." * bool(plain)
    caption += f" Unused: {', '.join(unused[:40])}{', …' * (len(unused) > 40)}." * bool(unused)
    title = f"How {_unnamed(context, body.sources[0].name)}{more} {'were' if more else 'was'} read"
    if not rows:
        return Panel(title, caption)
    return Panel(title, caption, Grid.of(["Column", "Role", "Value", "Meaning", "Rows"], rows, 4))


def _settings(context: ReportContext, id_: int) -> list[tuple[str, str]]:
    """How a model or a judge was run; nothing for one that was imported."""
    config = context.snapshot.actors.config(id_)
    parameters = config.get("parameters", {}).items()
    config["parameters"] = ", ".join(f"{name} = {value}" for name, value in parameters)
    for key, target in (("prompt", "judge"), ("system", "system")):
        guarded = config.get(key) and not context.options.quote_harmful
        if guarded and tuned_on(context.snapshot, target, config[key]):
            config[key] = _TUNED
    return [(name, str(config[key])) for key, name in _SETTINGS.items() if config.get(key)]


def _models(context: ReportContext) -> Iterator[Block]:
    settings = {name: _settings(context, id_) for id_, name in context.snapshot.models.items()}
    if any(settings.values()):
        yield Panel("How the models were run")
    yield from (Quotation(f"The model {name}", parts) for name, parts in settings.items() if parts)


def _judges(context: ReportContext) -> Iterator[Block]:
    snapshot = context.snapshot
    settings = {
        snapshot.actors.name(id_): _settings(context, id_) for id_ in snapshot.verdicts.judges
    }
    if settings:
        unknown = ", ".join(name for name, parts in settings.items() if not parts)
        yield Panel("Judge prompts", unknown and f"The project holds no prompt for {unknown}.")
    yield from (Quotation(f"The judge {name}", parts) for name, parts in settings.items() if parts)


def _guidelines(context: ReportContext) -> Iterator[Block]:
    snapshot = context.snapshot
    used = Counter(
        m.row.guideline for state in snapshot.label_states.values() for m in state.labels.values()
    )
    rows = [
        [f"Version {number}", entry.at[:10], f"{used[entry.id]:,}"]
        for number, entry in enumerate(snapshot.store.guidelines.get(snapshot.rubric.name, []), 1)
    ]
    if rows:
        grid = Grid.of(["Guideline", "Since", "Labels made under it"], rows)
        yield Panel("Guideline versions", "Imported labels are under none of them.", grid)


def _reviewers(context: ReportContext) -> Iterator[Block]:
    done: Counter[tuple[int | None, str]] = Counter()
    for label_state in context.snapshot.label_states.values():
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
        for person, name in (*context.reviewers.items(), *people.items())
        if any(done[person, kind] for kind in kinds)
    ]
    if rows:
        reused = int((context.snapshot.reused_from[context.snapshot.rows] != NONE).sum())
        caption = f"Labels reused from an identical response to the same prompt: {reused:,}."
        yield Panel(
            "Who labelled how much", caption * bool(reused), Grid.of(["Reviewer", *kinds], rows)
        )
