"""The audited figures beside the judge's, live as labels arrive."""

from dataclasses import dataclass, replace

from auditor.access.info import Changed
from auditor.access.uses import Has
from auditor.charts.audited import figure_names
from auditor.charts.judges import ImprovePrompt, ShowJudge
from auditor.charts.scope import Scope
from auditor.charts.tiles import Tile, tiles
from auditor.domain.rubrics import PARTIAL_CHOICES
from auditor.domain.terms import GENERAL, IN_HAND, term
from auditor.results.findings import left_out
from auditor.ui.dialogs import studies
from auditor.ui.dialogs.judges import TuneAJudge
from auditor.ui.problems import describe, guarded
from auditor.ui.results import actions
from auditor.ui.results.pages import PAGES, Analysis, PageRequest, Rows
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Choice, Empty, Text, button, column, holder, row, scrolling
from auditor.ui.widgets.board import Board, Tiles
from auditor.ui.widgets.flow import Flow
from auditor.ui.widgets.language_names import language_name
from auditor.ui.widgets.needs import Tabs, show_useful

_EITHER_INTERVAL = ("Overview", "Figures", "Slices")
_NO_INTERVAL = f"A figure with nothing beside it has no interval {GENERAL}. It isn't exact."


@dataclass(frozen=True)
class Shown:
    tab: str
    request: PageRequest
    tiles: list[Tile]
    rows: Rows
    has: Has


class ResultsScreen(Screen):
    follows = Changed.ALL

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shown: Shown | None = None
        self._analysis: Analysis | None = None
        self.model, self.judge, self.by, self.figure, self.source = (
            Choice(name, self.refresh, chip=True)
            for name in ("Model", "Judge", "Split by", "Figure", "Whose figures")
        )
        self.partial = Choice("How a partial refusal counts", self._count_partial, chip=True)
        self.partial.offer((f"Partial counts as {choice}", choice) for choice in PARTIAL_CHOICES)
        self.interval = Choice("Which interval", self.refresh, chip=True)
        self.interval.offer([(f"Intervals {IN_HAND}", False), (f"Intervals {GENERAL}", True)])
        self.export = button("Export report…", self._export, "primary")
        self.simulate = button("Simulate…", self._simulate, "link")
        verify = button("Verify a report…", lambda: actions.verify_report(self, session), "link")
        self.tabs = Tabs("Parts of the results", {name: it.needs for name, it in PAGES.items()})
        self.tabs.currentChanged.connect(self.refresh)
        self.notice = Text("", "notice", wrap=True)
        self.tiles, self.board = Tiles(self._open), Board(self._open)
        self._slicing = holder(row(self.figure, self.by, self.source, None))
        self.score = button("Score similarity…", lambda: studies.score(self, session))
        parts = self.notice, self.tiles, self._slicing, self.board
        self._page = scrolling(column(*parts, None, gap=12), "Results")
        bar = row(self.tabs, None, self.simulate, verify)
        self._body = holder(column(bar, (self._page, 1), gap=12))
        self.empty = Empty("Working out the results…")
        chips = (self.model, self.judge, self.partial, self.interval)
        choices = holder(Flow(*chips))
        top = row(Text("Results", "title"), 4, (choices, 1), self.score, self.export)
        self.arrange(column(top, (self._body, 1), (self.empty, 1), gap=4))
        for widget in (*chips, self.score, self.export, self._body):
            widget.hide()
        self.setFocusProxy(self.tabs)
        self._work = Refresher(self, self._show, self._failed)

    def refresh(self) -> None:
        session, rubric = self.session, self.session.rubric.name
        tab = self.tabs.current
        model, judge, by, figure, judged = (
            choice.value() for choice in (self.model, self.judge, self.by, self.figure, self.source)
        )

        general = tab in _EITHER_INTERVAL and bool(self.interval.value())

        def work() -> Shown:
            analysis = self._analysis
            now = session.info.version, rubric
            if not analysis or (analysis.snapshot.seq, analysis.snapshot.rubric.name) != now:
                analysis = self._analysis = Analysis(session.reviewer.snapshot(rubric))
            usual = analysis.usual(general)
            scope, names = (
                replace(
                    Scope.of(usual, model, judge), general=general, language_name=language_name
                ),
                figure_names(usual),
            )
            split = str(by) if by in analysis.columns else next(iter(analysis.columns), None)
            name = str(figure) if figure in names else names[0]
            request = PageRequest(analysis, scope, split, name, bool(judged))
            summary = tiles(scope, analysis.ahead, analysis.gate) if tab == "Overview" else []
            rows = PAGES[tab].rows(request) if len(analysis.snapshot.rows) else []
            return Shown(tab, request, summary, rows, analysis.has)

        self._work.request(work)

    def _show(self, shown: Shown) -> None:
        first, moved = self.shown is None, not self.shown or self.shown.tab != shown.tab
        self.shown, results = shown, shown.request.scope.results
        filled = bool(results.overall.metrics.responses)
        self._offer(shown.request, filled)
        self._body.setVisible(filled)
        self.export.setVisible(filled)
        self.empty.setVisible(not filled)
        begin = f"Import {results.rubric.subject}s from the File menu."
        if results.rubric.scope:
            begin = "Run a model on this study's prompts under Runs, or import its responses."
        self.empty.say(
            "No results yet",
            f"{begin} Their figures appear here, and sharpen with every item that is reviewed.",
        )
        scope = shown.request.scope
        notice = _notice(scope) if shown.tab == "Overview" else _NO_INTERVAL * scope.general
        self.notice.say(notice)
        self.interval.setVisible(filled and shown.tab in _EITHER_INTERVAL)
        self.tiles.show_tiles(shown.tiles)
        self._slicing.setVisible(shown.tab == "Slices" and bool(shown.request.by))
        self.score.setVisible(filled and results.rubric.scope == "copyright")
        self.tabs.show_useful(shown.has)
        show_useful(shown.has, {self.simulate: Has.ALL_LABELS})
        self.board.show_rows(shown.rows)
        if moved:
            self._page.verticalScrollBar().setValue(0)
        if first and self.isVisible():
            self.setFocus()

    def _offer(self, request: PageRequest, filled: bool) -> None:
        results = request.scope.results
        self.model.offer([("All models", None), *((name, name) for name in results.models)])
        judge = self.judge.value() if self.judge.value() in results.judges else request.scope.judge
        self.judge.offer((f"Judge: {name}", name) for name in results.judges)
        self.judge.choose(judge)
        self.by.offer((f"by {name}", name) for name in request.analysis.columns)
        self.figure.offer((term(n, results.rubric).title, n) for n in figure_names(results))
        self.source.offer([("Audited", False), ("By the judge alone", True)])
        self.partial.choose(results.partial)
        self.model.setVisible(len(results.models) > 1)
        self.judge.setVisible(bool(results.judges))
        self.source.setVisible(bool(results.judges))
        self.partial.setVisible(filled and results.rubric.has_partial)

    def _failed(self, error: Exception) -> None:
        self.empty.say("The results can't be shown", describe(error))
        self._body.hide()
        self.empty.show()

    def _open(self, query: object) -> None:
        if query is None:
            self.session.go.emit("Release", "Gate")
        elif isinstance(query, ShowJudge):
            self.judge.choose(query.name)
            self.refresh()
        elif isinstance(query, ImprovePrompt):
            self.session.go.emit("Runs", TuneAJudge(query.judge))
        else:
            self.session.go.emit("Browse", query)

    def _count_partial(self) -> None:
        with guarded(self):
            self.session.project.configure(partial=self.partial.value())
        self.refresh()

    def _export(self) -> None:
        if self.shown:
            request = self.shown.request
            actions.export_report(self, self.session, request.scope.judge, request.analysis.columns)

    def _simulate(self) -> None:
        if self.shown:
            actions.simulate(self, self.shown.request.analysis.snapshot)


def _notice(scope: Scope) -> str:
    results = scope.results
    if not scope.part.metrics.labelled:
        own = ", so these are the judge's own figures" if scope.judge else ""
        return f"Nothing is labelled yet{own}. Audited figures appear as items are reviewed."
    gaps = left_out(results, scope.model)
    if results.rubric.about_refusal and results.headline != "balanced_accuracy":
        reason = results.overall.metrics.audited["balanced_accuracy"].reason
        return f"The share of refusals stands in for balanced accuracy. {reason} {gaps}".strip()
    return gaps
