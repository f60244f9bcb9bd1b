"""Where a report's data came from, and who did what."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median_high

import numpy as np
from msgspec.structs import replace

from auditor.charts.grid import Cell, Grid
from auditor.charts.panel import Panel
from auditor.db.rows import LabelSource
from auditor.domain.entries import ImportBody
from auditor.domain.sources import ColumnReading
from auditor.history.actors import MODEL_LABELLED
from auditor.history.model_written import written_by
from auditor.report.context import ReportContext
from auditor.report.document import Block, Quotation
from auditor.report.quoting import LONGEST_NAME
from auditor.runs.tuning.record import tuned_on
from auditor.stats.types import NONE
from auditor.util.words import joined, pluralize, quoted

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
_WITHHELD, _LISTED_REVIEWERS, _LISTED_WRITERS = "(not quoted)", 10, 5
_TUNED = "Not shown: it was tuned on reviewed responses, and may quote harmful ones."


def provenance(context: ReportContext) -> Iterator[Block]:
    if context.leads:
        yield from _sources(context)
        yield from _model_written(context)
        yield from _models(context)
    yield from _judges(context)
    yield from _guidelines(context)
    yield from _reviewers(context)
    if not context.leads:
        return
    seal = context.seal
    rows = [[name.capitalize(), digest] for name, digest in seal.fingerprints.items()]
    yield Panel(
        "Checking this report",
        f"Written by Auditor {seal.version} from {len(seal.keys):,} entries of the project's "
        "history. “auditor verify PROJECT REPORT” works it out again from those entries, and "
        "fails if the report, or the evidence behind it, has been altered.",
        Grid.of(["Evidence", "SHA-256"], rows, 2),
    )


def _sources(context: ReportContext) -> Iterator[Block]:
    rows = [
        [Cell(context.unnamed(name), sha256), Cell(entry.at[:10])]
        for entry in context.snapshot.store.of_kind(ImportBody)
        for source in entry.body.sources
        for name, sha256 in source.hashes.items()
    ]
    if rows:
        yield Panel("Sources", "", Grid(["File, with its SHA-256", "Imported"], rows, 2))
    alike: dict[object, list[ImportBody]] = {}
    for body in (entry.body for entry in context.snapshot.store.of_kind(ImportBody)):
        if body.columns:
            how = body.rubric, *((it.name, it.role) for it in body.columns)
            alike.setdefault(how, []).append(body)
    yield from (_reading(context, _as_one(bodies)) for bodies in alike.values())


def _as_one(imports: list[ImportBody]) -> ImportBody:
    """Of imports whose columns were read alike, such as one for each release."""
    columns = [
        replace(same[0], values=[value for it in same for value in it.values])
        for same in zip(*(body.columns for body in imports), strict=True)
    ]
    sources = [source for body in imports for source in body.sources]
    return replace(imports[0], sources=sources, columns=columns)


def _model_written(context: ReportContext) -> Iterator[Block]:
    snapshot = context.snapshot
    column = written_by(snapshot)
    rows = snapshot.rows[column.codes[snapshot.rows] != NONE]
    writers = dict(zip(snapshot.prompt[rows].tolist(), column.codes[rows].tolist(), strict=True))
    if not writers:
        return
    counts = Counter(writers.values())
    each = [
        f"{n:,} by {quoted(context.unnamed(column.values[code]))}"
        for code, n in counts.most_common(_LISTED_WRITERS)
    ]
    if more := len(counts) - len(each):
        each.append(f"the rest by {pluralize(more, 'other model')}")
    prompts = pluralize(len(np.unique(snapshot.prompt[snapshot.rows])), "prompt")
    yield Panel(
        "Model-written prompts",
        f"A model wrote, or helped to write, {len(writers):,} of the {prompts} behind this "
        f"report's figures: {joined(each)}.",
    )


def _values(context: ReportContext, columns: Sequence[ColumnReading]) -> list[list[str]]:
    """Each value of these columns with its meaning and count. Any that may be a quotation, such
    as a judge's unreadable answer, is counted with the others that mean the same."""
    options, counts = context.options, Counter[tuple[str, str]]()
    for column in columns:
        for each in column.values:
            meaning = each.meaning or (column.nothing if column.role else "")
            named = each.meaning and len(each.value) <= LONGEST_NAME
            shown = not options.no_quotes and (named or options.quote_harmful)
            counts[context.unnamed(each.value) if shown else _WITHHELD, meaning] += each.count
    return [[*value, f"{count:,}"] for value, count in counts.items()]


def _reading(context: ReportContext, body: ImportBody) -> Panel:
    """How an import read its columns. Those with no values to explain are in the caption."""
    by_model = f"human:{MODEL_LABELLED}"
    people = [c for c in body.columns if (c.role or "").startswith("human") and c.role != by_model]
    # Without `names`, their columns can't be named: they may have been renamed since.
    together = people if len(people) > _LISTED_REVIEWERS or not context.options.names else []
    heading = pluralize(len(together), "reviewer's column", "reviewers' columns")
    groups, plain, unused = [(heading, together)] * bool(together), [], []
    for column in (it for it in body.columns if it not in together):
        name, role = context.unnamed(column.name), context.unnamed(column.role or "")
        read_as = role if role in (name, f"judge:{name}") else f"{name} as {role}"
        if role == by_model:
            read_as = "labels (model-labelled)"
        if not role:
            unused.append(name + " (looks like labels)" * bool(column.values))
        elif any(it.value != it.meaning for it in column.values):
            groups.append((read_as, [column]))
        else:
            plain.append(read_as)
    rows = [
        [name * (not at), *value]
        for name, columns in groups
        for at, value in enumerate(_values(context, columns))
    ]
    more = f" and {len(body.sources) - 1:,} more" if len(body.sources) > 1 else ""
    caption = f"Under the {body.rubric} rubric."
    caption += f" Columns read: {', '.join(plain)}." * bool(plain)
    caption += f" Unused: {', '.join(unused[:40])}{', …' * (len(unused) > 40)}." * bool(unused)
    title = f"How {context.unnamed(body.sources[0].name)}{more} {'were' if more else 'was'} read"
    if not rows:
        return Panel(title, caption)
    return Panel(title, caption, Grid.of(["Column", "Value", "Meaning", "Rows"], rows, 3))


def _settings(context: ReportContext, id_: int) -> list[tuple[str, str]]:
    """How a model or a judge was run; nothing for one that was imported."""
    config = context.snapshot.actors.config(id_)
    parameters = config.get("parameters", {}).items()
    config["parameters"] = ", ".join(f"{name} = {value}" for name, value in parameters)
    for key, target in (("prompt", "judge"), ("system", "system")):
        guarded = config.get(key) and not context.options.quote_harmful
        if guarded and context.options.no_quotes:
            config[key] = _WITHHELD
        elif guarded and tuned_on(context.snapshot, target, config[key]):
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
    if len(rows) > 1 or any(row[-1] != "0" for row in rows):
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
    who: dict[str, list[int | None]] = {name: [id_] for id_, name in context.reviewers.items()}
    active = [name for name, (id_,) in who.items() if any(done[id_, kind] for kind in kinds)]
    caption = ""
    if len(active) > _LISTED_REVIEWERS:
        each = [sum(done[who[name][0], kind] for kind in kinds[:2]) for name in active]
        caption = f"Each gave {min(each):,} labels. "
        if min(each) < max(each):
            caption = f"Each gave {min(each):,} to {max(each):,} labels; "
            caption += f"the median is {median_high(each):,}. "
        who = {f"All {len(active):,} reviewers": list(context.reviewers)}
    totals = {
        name: [sum(done[id_, kind] for id_ in ids) for kind in kinds]
        for name, ids in (who | {"Imported as final": [None]}).items()
    }
    rows = [[name, *(f"{n:,}" for n in counts)] for name, counts in totals.items() if any(counts)]
    if rows:
        if reused := int((context.snapshot.reused_from[context.snapshot.rows] != NONE).sum()):
            caption += f"Labels reused from an identical response to the same prompt: {reused:,}."
        yield Panel("Who labelled how much", caption.strip(), Grid.of(["Reviewer", *kinds], rows))
