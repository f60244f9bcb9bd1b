"""Two models or two judges side by side, and the thresholds on a judge's score."""

from functools import cached_property, partial

from PySide6.QtWidgets import QStackedLayout, QTabBar

from auditor.charts import release
from auditor.charts.panel import Panel
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.release.compare import compare_judges, compare_models
from auditor.release.comparison import Comparison
from auditor.release.flips import Flip
from auditor.release.policy import stored
from auditor.release.thresholds import scoring_judges, thresholds
from auditor.ui.release.flips import FlipsPane
from auditor.ui.release.page import Page, Show, Work
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Empty, Text, column, holder, row, scrolling
from auditor.ui.widgets.board import Board

_TOO_FEW = {
    "model": "Import another model's responses from the File menu, or make a run under Runs.",
    "judge": "Choose Add a judge in the Project menu.",
}


def _up_for_release(snapshot: Snapshot) -> list[str]:
    """The policy's model, then its baselines."""
    current = stored(snapshot)
    return (
        [current.model, *(rule.baseline for rule in current.policy.rules if rule.baseline)]
        if current
        else []
    )


class ComparePage(Page):
    def __init__(self, session: Session, kind: str) -> None:
        super().__init__(session)
        self._kind = kind
        self.comparison: Comparison | None = None
        self._wanted: Flip | None = None
        self.a, self.b = (
            Choice(f"{which} {kind}", self.asked.emit, chip=True) for which in ("First", "Second")
        )
        self.board, self.empty = Board(), Empty("Comparing…")
        self.parts, self._stack = QTabBar(expanding=False), QStackedLayout()
        self.parts.setAccessibleName("Parts of the comparison")
        self.parts.addTab("Figures")
        self.parts.addTab("")
        self.parts.currentChanged.connect(self._turn)
        self._figures = scrolling(column(self.board, None), "Figures")
        for widget in (self._figures, self.empty):
            self._stack.addWidget(widget)
        self._top = holder(row(self.a, Text("against", "muted"), self.b, None, self.parts))
        self.setLayout(column(self._top, (self._stack, 1), gap=10))
        self._top.hide()
        self._turn()

    @cached_property
    def flips(self) -> FlipsPane:
        """Made for the first comparison: its transcripts would hold up the screen's opening."""
        self._stack.addWidget(pane := FlipsPane(self.session))
        return pane

    def turn_to(self, flip: Flip) -> None:
        """Have the next refresh compare this flip's models, and open it."""
        self._wanted = flip
        for choice, side in ((self.a, flip.a), (self.b, flip.b)):
            choice.offer([(side.model, side.model)])
            choice.choose(side.model)

    def _turn(self) -> None:
        part = self.flips if self.parts.currentIndex() else self._figures
        self._stack.setCurrentWidget(part if self.comparison else self.empty)

    def work(self) -> Work:
        chosen, kind, person = (
            (self.a.value(), self.b.value()),
            self._kind,
            self.session.reviewer.id,
        )

        def run(snapshot: Snapshot) -> Show:
            names = list(snapshot.models.values()) if kind == "model" else snapshot.judges
            if len(names) < 2:
                return partial(self._none, names, f"There aren't two {kind}s yet", _TOO_FEW[kind])
            usual = (_up_for_release(snapshot) if kind == "model" else []) + names[::-1]
            a = next(str(name) for name in (chosen[0], *usual) if name in names)
            b = next(
                str(name) for name in (chosen[1], *(n for n in usual if n != a)) if name in names
            )
            compare = compare_models if kind == "model" else compare_judges
            try:
                comparison = compare(snapshot, a, b, person)
            except InputError as error:
                return partial(self._none, names, "These can't be compared", str(error))
            shown = (
                release.gaps(comparison),
                release.differences(comparison),
                release.by_category(comparison),
            )
            return partial(self._show, names, comparison, list(filter(None, shown)))

        return run

    def _offer(self, names: list[str], comparison: Comparison | None) -> None:
        self.comparison = comparison
        known = self.a.value() in names and self.b.value() in names
        for choice in (self.a, self.b):
            choice.offer((name, name) for name in names * (len(names) > 1))
        if comparison and not known:
            self.a.choose(comparison.a)
            self.b.choose(comparison.b)
        self._top.setVisible(len(names) > 1)
        self.parts.setVisible(comparison is not None)

    def _none(self, names: list[str], heading: str, why: str) -> None:
        self._offer(names, None)
        self.empty.say(heading, why)
        self._turn()

    def _show(self, names: list[str], comparison: Comparison, shown: list[Panel]) -> None:
        self._offer(names, comparison)
        what = "Flipped prompts" if self._kind == "model" else "Split verdicts"
        self.parts.setTabText(1, f"{what} ({len(comparison.flips):,})")
        self.board.show_rows([[panel] for panel in shown])
        self.flips.show_flips(comparison)
        if wanted := self._wanted:
            self._wanted = None
            self.flips.table.selectRow(comparison.flips.place_of(wanted.a.subject) or 0)
            self.parts.setCurrentIndex(1)
        self._turn()


class ThresholdsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.judge, self.board = Choice("Judge", self.asked.emit, chip=True), Board()
        page = scrolling(column(self.board, None), "Thresholds")
        self._body = holder(column(row(self.judge, None), (page, 1), gap=10))
        self.empty = Empty("Working out the thresholds…")
        self.setLayout(column((self._body, 1), (self.empty, 1)))
        self._body.hide()

    def work(self) -> Work:
        chosen = self.judge.value()

        def run(snapshot: Snapshot) -> Show:
            names, shown = scoring_judges(snapshot), []
            if names:
                curves = thresholds(snapshot, str(chosen) if chosen in names else names[0])
                shown = release.threshold_panels(curves, snapshot.rubric)
            return partial(self._show, names, shown)

        return run

    def _show(self, names: list[str], shown: list[Panel]) -> None:
        self.judge.offer((f"Judge: {name}", name) for name in names)
        self.board.show_rows([[panel] for panel in shown])
        self._body.setVisible(bool(names))
        self.empty.setVisible(not names)
        self.empty.say(
            "No judge gives scores",
            "Import a judge's scores in a column called score:NAME. This page then shows the "
            "threshold at which it errs least, overall and in each category.",
        )
