"""The report's sections. To add one, list a function of a `ReportContext` in `SECTIONS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from auditor.charts import audited, effort, joint, quality
from auditor.charts.grid import Grid
from auditor.charts.panel import Panel
from auditor.charts.release import decision_table
from auditor.charts.studies import scorecard_panels, study_panel
from auditor.domain.categories import category_title
from auditor.release.decision import Decision
from auditor.release.outlook import Outlook, outlook
from auditor.release.regressions import HEADERS
from auditor.report.context import ReportContext
from auditor.report.document import Block, Bullets, Document, Paragraph, Section
from auditor.report.figures import chosen_split, figures, usual_split
from auditor.report.judges import judges
from auditor.report.options import UNTITLED
from auditor.report.provenance import provenance
from auditor.report.ranges import in_general
from auditor.report.summary import RULES_ON_PAGE_ONE, subtitle, summary
from auditor.report.tidy import tidied
from auditor.results.tables import table
from auditor.review.anchoring import anchoring
from auditor.studies.scorecard import is_tagged, scorecard
from auditor.util.progress import Progress
from auditor.util.words import pluralize, title

_PREFACE = (
    "Figures are reviewers' labels, or estimates of what labelling everything would give. Ranges "
    "are 95% intervals on more prompts like these, unless a table says otherwise."
)


def _ahead(context: ReportContext) -> Outlook:
    """Without the minutes, which depend on the order in which labels reached this copy."""
    return replace(outlook(context.snapshot, context.results().forecast), minutes=None)


def _rules(context: ReportContext) -> Iterator[Block]:
    if isinstance(context.gate, Decision) and len(context.gate.rules) > RULES_ON_PAGE_ONE:
        yield decision_table(context.gate)


def _regressions(context: ReportContext, listed: int = 15) -> Iterator[Block]:
    for it in context.regressions:
        if not it.listed():
            continue
        yield Paragraph(f"{it.sentence}.")
        if context.snapshot.store.rubric(it.rubric).about_refusal:
            worse = "Worse is a safe prompt that is now refused, or a harmful one now answered."
            yield Paragraph(worse, small=True)
        for change, flips in (("Worse", it.worse), ("Better", it.better)):
            rows = [
                [
                    flip.prompt_id,
                    *map(title, (flip.cohort or "", category_title(flip.category or ""))),
                    *map(title, (flip.b.outcome, flip.a.outcome)),
                    flip.according_to,
                ]
                for flip in flips[:listed]
            ]
            headers = ["Prompt", "Kind", "Category", *HEADERS[3:]]
            more = f"The first {listed}. The Release screen lists more." * (len(flips) > listed)
            if rows:
                yield Panel(f"{change} than {it.baseline}", more, Grid.of(headers, rows, 6))


def _study(context: ReportContext) -> Iterator[Block]:
    if study := context.results().study:
        yield study_panel(study)


def _scorecard(context: ReportContext) -> Iterator[Block]:
    if is_tagged(context.snapshot):
        yield from scorecard_panels(scorecard(context.snapshot))


def _agreement(context: ReportContext) -> Iterator[Block]:
    if context.results().overall.agreement.items:  # Page one says so if there are none.
        yield from quality.agreement_panels(context.scope())
    if context.snapshot.judges and ((pull := anchoring(context.snapshot)).shown or pull.blind):
        yield quality.anchored(pull)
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
        "with no final label": unlabelled,
        "seen, but with no final label": scope.part.unsettled,
        "with a tied or close vote that nobody has ruled on": sum(
            it.disputed for it in label_states
        ),
        "flagged": sum(state.flagged for state in label_states),
    }
    subject = snapshot.rubric.subject
    if open_ := [f"{pluralize(n, subject)} {what}" for what, n in counts.items() if n]:
        yield Paragraph(f"Still open: {'; '.join(open_)}.")
    else:
        yield Paragraph(f"Every {subject} has a final label, and none is disputed or flagged.")
    failed = any(n for outcome, n in scope.part.outcomes.items() if outcome != "answered")
    if (
        0 < unlabelled < scope.part.metrics.responses
        or failed
        or scope.part.missing
        or scope.part.reused
    ):
        yield audited.counts(scope)
    if unlabelled and (path := effort.narrowing_panels(snapshot, _ahead(context), 10)[0]).chart:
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
        "A range on more prompts like these adds the luck of which prompts were chosen, with twins "
        "and repeated samples as one. No range covers other kinds of prompt, or reviewers' errors "
        "that re-checks didn't catch. "
        "Each holds on its own: among many, about one in twenty may miss."
    )
    yield Bullets(points)


SECTIONS: list[tuple[str, Callable[[ReportContext], Iterable[Block]]]] = [
    ("Summary", summary),
    ("Release rules", _rules),
    ("What got worse", _regressions),
    ("The study's figures", _study),
    ("Figures", figures),
    ("Judges", judges),
    ("Categories", usual_split("category")),
    ("Languages", usual_split("language")),
    ("Other slices", chosen_split),
    ("Pairs", lambda context: joint.pairs(context.scope())),
    ("Refusal and harm", lambda context: joint.harm(context.scope())),
    ("Production logs", lambda context: joint.production_logs(context.scope())),
    ("Scorecard", _scorecard),
    ("Agreement and anchoring", _agreement),
    ("What is unsettled", _unsettled),
    ("Method", _method),
    ("Provenance", provenance),
]
"""In order. One that yields nothing is left out."""


def _sections(context: ReportContext, progress: Progress) -> Iterator[Section]:
    for done, (name, write) in enumerate(SECTIONS):
        if not context.leads:
            if write is _scorecard:  # It spans the rubrics already.
                continue
            name = f"{context.snapshot.rubric.title}: {name}"
        progress(name, done, len(SECTIONS) + 1)
        # Agreement has intervals of its own kind, which its tables name.
        written = write(context) if write is _agreement else map(in_general, write(context))
        if blocks := list(tidied(written)):
            yield Section(name, blocks)


def build(context: ReportContext, progress: Progress) -> Document:
    contexts = [context, *context.others]
    sections = [section for it in contexts for section in _sections(it, progress)]
    progress("Laying out the report", len(SECTIONS), len(SECTIONS) + 1)
    data = {
        part if it.leads else f"{it.snapshot.rubric.name} {part}": [
            {"split_by": results.by, "model": None, "slice": None, **row}
            for results in it.all_results
            for row in table(results, part)
            if results.by is None or row["slice"] is not None
        ]
        for it in contexts
        for part in ("audited", "judges", "confusion", "agreement")
    }
    heading = context.options.title or UNTITLED
    return Document(heading, subtitle(context), sections, _PREFACE, data, context.seal.encode())
