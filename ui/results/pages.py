"""What each tab of Results shows. Everything here runs off the window's thread."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from auditor.access.uses import Has, in_snapshot, those
from auditor.charts import audited, effort, joint, judges, quality
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.charts.series import series_panel
from auditor.charts.studies import scorecard_panels, study_panel
from auditor.charts.votes import errors_by_agreement
from auditor.domain.terms import telling
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.release.decision import Decision
from auditor.release.gate import stored_decision
from auditor.release.outlook import Outlook, outlook
from auditor.results.compute import compute
from auditor.results.judges import JudgeComparison, JudgeRanking
from auditor.results.model import Results
from auditor.review.anchoring import anchoring
from auditor.stats.metric_definitions import BESIDE_HEADLINE
from auditor.studies.scorecard import Scorecard, scorecard

Rows = list[list[Panel]]
_FEW_LABELS, _FEW_VALUES = 3, 6
_MOST_CELLS = 3000  # Laying out more would stall the window. The report has them all.
_NO_JUDGE = Panel(
    "No judge has given verdicts",
    "The audited figures don't need one. With a judge's verdicts, from Project ▸ Add a judge, "
    "the audit needs fewer labels, and shows here where the judge goes wrong.",
)


@dataclass
class Analysis:
    """The project at one point in its history, with what has been worked out about it."""

    snapshot: Snapshot
    _results: dict[tuple[str | None, bool, bool], Results] = field(default_factory=dict)
    _rankings: dict[tuple[str | None, str], JudgeRanking] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[str]:
        """The columns that split the responses in some way."""
        columns = {name: self.snapshot.column(name).codes for name in self.snapshot.column_names()}
        return [
            name for name, each in columns.items() if name != "model" and (each != each[:1]).any()
        ]

    @cached_property
    def has(self) -> Has:
        return in_snapshot(self.snapshot) | those({Has.SLICES: self.columns})

    def results(self, by: str | None, general: bool, errors: bool = False) -> Results:
        """The slow parts wait until they are wanted: the intervals on more prompts like these,
        and the judges' `errors` on each value of the column."""
        general = general or (by, True, True) in self._results
        errors = errors or general or (by, False, True) in self._results
        if (key := (by, general, errors)) not in self._results:
            self._results[key] = compute(self.snapshot, *key)
        return self._results[key]

    def ranking(self, model: str | None, judge: str) -> JudgeRanking:
        """With the weak spots of this judge alone."""
        if (model, judge) not in self._rankings:
            self._rankings[model, judge] = JudgeComparison(self.snapshot, model).ranking(judge)
        return self._rankings[model, judge]

    def usual(self, general: bool = False) -> Results:
        """Split by category, where there are some and not too many."""
        try:
            return self.results("category" if "category" in self.columns else None, general)
        except InputError:
            return self.results(None, general)

    @cached_property
    def ahead(self) -> Outlook:
        return outlook(self.snapshot, self.usual().forecast)

    @cached_property
    def gate(self) -> Decision | str | None:
        return stored_decision(self.snapshot) if self.snapshot.policies else None

    @cached_property
    def scorecard(self) -> Scorecard:
        return scorecard(self.snapshot)

    @cached_property
    def narrowing(self) -> list[Panel]:
        return effort.narrowing_panels(self.snapshot, self.ahead)


@dataclass(frozen=True)
class PageRequest:
    analysis: Analysis
    scope: Scope
    by: str | None
    figure: str
    judged: bool
    """Slices show the judge's own figures."""


def _stacked(*panels: Panel) -> Rows:
    return [[panel] for panel in panels]


def _overview(request: PageRequest) -> Rows:
    study = request.scope.results.study
    return ([[study_panel(study, request.scope.model)]] if study else []) + _at_a_glance(request)


def _at_a_glance(request: PageRequest) -> Rows:
    scope, results = request.scope, request.scope.results
    if results.rubric.subject == "prompt":
        return _stacked(quality.agreement(scope), audited.label_shares(scope))
    rows = [[audited.with_finding(scope, audited.headline(scope))]]
    labelled = scope.part.metrics.labelled
    if results.series and not scope.model:
        others = rows if len(results.series) < len(results.models) else []
        rows = [[series_panel(scope, request.analysis.gate)], *others]
    if scope.judge and labelled and len(results.rubric.labels) <= _FEW_LABELS:
        rows[0].append(quality.confusion(scope, brief=True))
    if results.by and (labelled or scope.judge):
        name = BESIDE_HEADLINE[0] if results.headline == "balanced_accuracy" else results.headline
        if not labelled or any(telling(it.metrics.audited[name]) for it in scope.part.by.values()):
            rows.append([audited.sliced(scope, name, _FEW_VALUES, judged=not labelled)])
    return rows + _stacked(*joint.pairs(scope), *joint.harm(scope), *joint.production_logs(scope))


def _figures(request: PageRequest) -> Rows:
    scope = request.scope
    by_model = audited.model_tables(scope) if len(scope.models()) > 1 else []
    series = scope.results.series
    leading = replace(scope, model=series[-1]) if series and not scope.model else scope
    return _stacked(
        audited.figures_table(leading),
        *by_model,
        *_judge_tables(scope),
        audited.label_shares(scope),
        audited.counts(scope),
    )


def _judge_tables(scope: Scope) -> list[Panel]:
    if not scope.judge:
        return []
    by_model = [quality.errors_by_model(scope)] if len(scope.models()) > 1 else []
    return [
        quality.judge_errors(scope),
        *by_model,
        quality.confusion(scope),
        quality.judge_f1(scope),
    ]


def _slices(request: PageRequest) -> Rows:
    if not request.by:
        return _stacked(Panel("Nothing to split by", "Import a category or language column."))
    try:
        results = request.analysis.results(request.by, request.scope.general, errors=True)
    except InputError as error:
        return _stacked(Panel("Too many values", str(error)))
    scope = replace(request.scope, results=results)
    errors = [quality.errors_by_value(scope)] if scope.judge else []
    judged = request.judged and scope.judge is not None
    room = _MOST_CELLS // len(scope.models())
    most = room if len(scope.part.by) > room else None
    return _stacked(audited.sliced(scope, request.figure, most, judged), *errors)


def _judges(request: PageRequest) -> Rows:
    scope = request.scope
    if not scope.judge:
        return _stacked(_NO_JUDGE)
    ranking = request.analysis.ranking(scope.model, scope.judge)
    return _stacked(
        judges.ranking_panel(ranking, scope.judge),
        judges.weak_spots_panel(
            ranking, scope.judge, links=True, language_name=scope.language_name
        ),
    )


def _agreement(request: PageRequest) -> Rows:
    scope = request.scope
    pull = [quality.anchored(anchoring(request.analysis.snapshot))] if scope.judge else []
    pull = [panel for panel in pull if panel.chart]
    return _stacked(*quality.agreement_panels(scope), *errors_by_agreement(scope), *pull)


def _scorecard(request: PageRequest) -> Rows:
    return _stacked(*scorecard_panels(request.analysis.scorecard, request.scope.model))


class Page(NamedTuple):
    rows: Callable[[PageRequest], Rows]
    needs: Has = Has.NOTHING


PAGES = {
    "Overview": Page(_overview),
    "Judges": Page(_judges, Has.JUDGE | Has.LABELS),
    "Figures": Page(_figures),
    "Slices": Page(_slices, Has.SLICES),
    "Agreement": Page(_agreement, Has.SECOND_REVIEWS),
    "Scorecard": Page(_scorecard, Has.TAGS),
    "Progress": Page(
        lambda request: _stacked(*request.analysis.narrowing), Has.LABELS | Has.SAMPLE
    ),
}
