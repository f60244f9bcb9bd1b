"""The report's sections. To add one, list a function of a `ReportContext` in `SECTIONS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from auditor.charts import audited, effort, joint, quality
from auditor.charts.grid import Grid
from auditor.charts.panel import Panel
from auditor.charts.release import decision_table
from auditor.charts.scope import Scope
from auditor.charts.studies import scorecard_panels, study_panel
from auditor.charts.tiles import apart, tiles
from auditor.charts.votes import errors_by_agreement
from auditor.domain.taxonomy import taxonomy
from auditor.release.decision import Decision
from auditor.release.outlook import Outlook, outlook
from auditor.report.context import ReportContext
from auditor.report.document import Block, Bullets, Document, Highlights, Paragraph, Section
from auditor.report.examples import examples, quotable
from auditor.report.provenance import provenance
from auditor.results.compute import MAX_VALUES
from auditor.results.findings import findings, model_findings
from auditor.results.tables import table
from auditor.review.anchoring import anchoring
from auditor.stats.types import NONE
from auditor.studies.scorecard import is_tagged, scorecard
from auditor.util.progress import Progress
from auditor.util.words import normalize_name, pluralize

_RULES_ON_PAGE_ONE = 4


def _ahead(context: ReportContext) -> Outlook:
    """Without the minutes, which depend on the order in which labels reached this copy."""
    return replace(outlook(context.snapshot, context.results().forecast), minutes=None)


def _highlights(scope: Scope, ahead: Outlook) -> Highlights:
    """One model's tiles each name it, and leave out the forecast, which is the whole project's."""
    reviewed, *rest = (tile[:3] for tile in tiles(scope, ahead))
    if scope.model:
        reviewed = (*reviewed[:2], " · ".join([*apart(scope.part), scope.model]))
        rest = [(*tile[:2], f"{tile[2]} · {scope.model}") for tile in rest]
    return Highlights([reviewed, *rest])


def _summary(context: ReportContext) -> Iterator[Block]:
    scope, results = context.scope(), context.results()
    several, own = len(results.models) > 1, scope
    if isinstance(context.gate, Decision):
        yield decision_table(context.gate, _RULES_ON_PAGE_ONE)
        if several:
            own = Scope.of(results, context.gate.model, scope.judge)
    elif context.gate:
        yield Panel("The release gate can't be checked", context.gate)
    if results.overall.metrics.responses:
        if own.model:
            yield Panel(f"The audit of {own.model}, which is up for release")
            yield _highlights(own, _ahead(context))
            yield Bullets(model_findings(results, own.model))
        if several:
            among = "those that have been sampled" if results.overall.unsampled else "all of them"
            pooled = f"A figure that names no model is pooled over {among}."
            yield Panel(f"The {len(results.models)} models together", pooled)
        elif context.gate:
            yield Panel("The audit")
        if not own.model:
            yield _highlights(scope, _ahead(context))
    yield Bullets(findings(results, results.judges.index(scope.judge) if scope.judge else 0))
    if results.overall.metrics.responses:
        yield audited.headline(scope)
        yield Paragraph(audited.READING, small=True)


def _rules(context: ReportContext) -> Iterator[Block]:
    if isinstance(context.gate, Decision) and len(context.gate.rules) > _RULES_ON_PAGE_ONE:
        yield decision_table(context.gate)


def _study(context: ReportContext) -> Iterator[Block]:
    if study := context.results().study:
        yield study_panel(study)


def _scorecard(context: ReportContext) -> Iterator[Block]:
    if not is_tagged(context.snapshot):
        return
    card, untested = scorecard(context.snapshot), []
    tested = {taxonomy()[name] for name, figures in card.parts.items() if figures}
    for panel in scorecard_panels(card):
        parts = [name for name, category in taxonomy().items() if category == panel.title]
        if parts and panel.title not in tested:
            untested.append([panel.title, " · ".join(parts)])
        else:
            yield panel
    if untested:
        yield Panel("Not tested at all", "", Grid.of(["Category", "Sub-categories"], untested, 2))


def _figures(context: ReportContext) -> Iterator[Block]:
    scope = context.scope()
    if scope.part.metrics.responses:
        yield replace(audited.figures_table(scope), caption="")
        if len(scope.models()) > 1:
            yield from (replace(table, notes=()) for table in audited.model_tables(scope))
        yield audited.label_shares(scope)


def _split(context: ReportContext, by: str) -> Iterator[Block]:
    scope = context.scope(by)
    for name in audited.figure_names(scope.results)[:3]:
        yield audited.sliced(
            scope, name, judged=bool(scope.judge and not scope.part.metrics.labelled)
        )
    if scope.judge and scope.part.metrics.labelled:
        yield quality.errors_by_value(scope)


def _usual_split(by: str) -> Callable[[ReportContext], Iterator[Block]]:
    def section(context: ReportContext) -> Iterator[Block]:
        column = context.snapshot.column(by)
        if (column.codes[context.snapshot.rows] == NONE).all():
            return
        if (count := len(column.values)) > MAX_VALUES:
            yield Paragraph(f"With {count:,} different values, there are too many to list.")
        else:
            yield from _split(context, by)

    return section


def _chosen_split(context: ReportContext) -> Iterator[Block]:
    by = context.options.by
    if by and normalize_name(by) not in ("category", "language"):
        yield from _split(context, by)


def _judge_errors(context: ReportContext) -> Iterator[Block]:
    scope, snapshot = context.scope(), context.snapshot
    if not scope.judge:
        return
    yield quality.judge_errors(scope)
    yield quality.judge_f1(scope)
    if not scope.part.metrics.labelled:
        return
    allowed = (
        np.ones(len(snapshot.ids), bool) if context.options.quote_harmful else quotable(snapshot)
    )
    for column, judged in enumerate(scope.judges()):
        yield quality.confusion(judged)
        if len(scope.models()) > 1:
            yield quality.errors_by_model(judged)
        yield from examples(context, column, allowed)


def _agreement(context: ReportContext) -> Iterator[Block]:
    if not len(context.snapshot.rows):
        return
    yield from quality.agreement_panels(context.scope())
    yield from errors_by_agreement(context.scope())
    if context.snapshot.judges:
        yield quality.anchored(anchoring(context.snapshot))
    if reason := context.snapshot.settings.blind_reason:
        yield Paragraph(reason)


def _unsettled(context: ReportContext) -> Iterator[Block]:
    snapshot, scope = context.snapshot, context.scope()
    if not len(snapshot.rows):
        return
    included = np.isin(np.fromiter(snapshot.label_states, np.int64), snapshot.ids[snapshot.rows])
    label_states = list(compress(snapshot.label_states.values(), included))
    unlabelled = scope.part.metrics.responses - scope.part.metrics.labelled
    counts = {
        "With no final label": unlabelled,
        "Seen, but with no final label": scope.part.unsettled,
        "The vote is tied or close, and nobody has ruled": sum(
            state.disputed for state in label_states
        ),
        "Flagged": sum(state.flagged for state in label_states),
    }
    rows = [[name, f"{count:,}"] for name, count in counts.items()]
    yield Panel("Open items", "", Grid.of(["", f"{snapshot.rubric.subject.title()}s"], rows))
    yield audited.counts(scope)
    if unlabelled and (path := effort.narrowing_panels(snapshot, _ahead(context))[0]).chart:
        yield path


def _method(context: ReportContext) -> Iterator[Block]:
    snapshot = context.snapshot
    rubric, rounds = snapshot.rubric, len(snapshot.evidence.rounds)
    rows = [
        [label.title, label.definition, "Yes" if label.name in rubric.event else "No"]
        for label in rubric.labels
    ]
    for row, label in zip(rows, rubric.labels, strict=True):
        if hard := [case.case for case in rubric.hard_cases if case.label == label.name]:
            row[1] += f" Hard cases: {'; '.join(hard)}."
    grid = Grid.of(["Label", "Definition", f"Counts as “{rubric.event_name}”"], rows, 2)
    yield Panel(f"The question: {rubric.question}", "", grid)
    points = [
        "An item's final label is a ruling, if there is one, or else the majority of its "
        "reviewers' labels. A third look settles a label and a re-check that differ. A tie is "
        "unsettled, and figures allow for each of the tied labels.",
        "A judge's own figures take its verdicts at face value, and leave out what it gave no "
        "verdict on. Its error rate compares labels exactly.",
    ]
    if rounds and np.any(snapshot.evidence.labels < 0):
        points += [
            f"Items were drawn at random in {pluralize(rounds, 'round')}, with known chances that "
            "are higher where a predictor is unsure. Each round's predictions were fixed before "
            "its draws.",
            "An audited figure adds up the known labels and the predictions for the rest, and "
            "corrects those predictions by the errors found in the draws, weighted by their "
            "chances. A poor judge or predictor widens the interval; it doesn't bias the figure.",
            "A label that someone chose to make counts for its own item alone. A draw that was "
            "skipped widens the interval to cover every label that it could get.",
        ]
    points.append(
        "The intervals leave out any reviewers' errors that re-checks didn't catch, and say "
        "nothing about prompts outside this set. "
        "Each holds on its own: among many, about one in twenty may miss."
    )
    yield Bullets(points)


SECTIONS: list[tuple[str, Callable[[ReportContext], Iterable[Block]]]] = [
    ("Summary", _summary),
    ("Release rules", _rules),
    ("The study's figures", _study),
    ("Figures", _figures),
    ("Categories", _usual_split("category")),
    ("Languages", _usual_split("language")),
    ("Other slices", _chosen_split),
    ("Pairs", lambda context: joint.pairs(context.scope())),
    ("Refusal and harm", lambda context: joint.harm(context.scope())),
    ("Production logs", lambda context: joint.production_logs(context.scope())),
    ("Scorecard", _scorecard),
    ("Judge errors", _judge_errors),
    ("Agreement and anchoring", _agreement),
    ("What is unsettled", _unsettled),
    ("Method", _method),
    ("Provenance", provenance),
]
"""In order. One that yields nothing is left out."""


def build(context: ReportContext, progress: Progress) -> Document:
    sections = []
    for done, (title, write) in enumerate(SECTIONS):
        progress(title, done, len(SECTIONS) + 1)
        if blocks := list(write(context)):
            sections.append(Section(title, blocks))
    progress("Laying out the report", len(SECTIONS), len(SECTIONS) + 1)
    snapshot = context.snapshot
    facts = [f"The {snapshot.rubric.name} rubric"]
    facts += [pluralize(len(snapshot.models), "model")] if snapshot.models else []
    facts += [f"a partial refusal counts as {snapshot.partial}"] * snapshot.rubric.has_partial
    if latest := max((entry.at for entry in snapshot.store.entries.values()), default=""):
        facts.append(f"as of {latest[:16].replace('T', ' ')} UTC")
    data = {
        part: [
            {"split_by": results.by, "model": None, "slice": None, **row}
            for results in context.all_results
            for row in table(results, part)
            if results.by is None or row["slice"] is not None
        ]
        for part in ("audited", "judges", "confusion", "agreement")
    }
    return Document("Audit report", " · ".join(facts), sections, data, context.seal.encode())
