"""The release decision: the gate, and comparisons of models and of judges."""

from PySide6.QtWidgets import QStackedLayout

from auditor.access.info import Changed
from auditor.access.uses import Has, in_snapshot
from auditor.release.flips import Flip
from auditor.ui.problems import describe
from auditor.ui.release.comparing import ComparePage, ThresholdsPage
from auditor.ui.release.gate import GatePage
from auditor.ui.release.page import Page, Show
from auditor.ui.release.series import declare_series
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Text, button, row
from auditor.ui.widgets.needs import Tabs, show_useful


class ReleaseScreen(Screen):
    follows = Changed.ALL

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.gate = GatePage(session)
        self.models, self.judges = ComparePage(session, "model"), ComparePage(session, "judge")
        self.thresholds = ThresholdsPage(session)
        pages: list[tuple[str, Page, Has]] = [
            ("Gate", self.gate, Has.NOTHING),
            ("Compare models", self.models, Has.TWO_MODELS),
            ("Compare judges", self.judges, Has.TWO_JUDGES),
            ("Thresholds", self.thresholds, Has.SCORES),
        ]
        self._pages = {name: page for name, page, _ in pages}
        self.tabs = Tabs("Parts of the release decision", {name: it for name, _, it in pages})
        self._stack = QStackedLayout()
        for page in self._pages.values():
            self._stack.addWidget(page)
            page.asked.connect(self.refresh)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tabs.currentChanged.connect(self.refresh)
        self.gate.opened.connect(self._read)
        self.problem = Text("", "warning", wrap=True)
        self.series = button("Series…", lambda: declare_series(self, session), "link")
        top = row(Text("Release", "title"), 16, self.tabs, None, self.series)
        self.arrange(top, self.problem, (self._stack, 1))
        self.problem.hide()
        self.series.hide()
        self.setFocusProxy(self.tabs)
        self._work = Refresher(self, self._show, lambda error: self.problem.say(describe(error)))

    def take(self, request: object) -> None:
        """Show the tab of this name."""
        if request in self._pages:
            self.tabs.turn_to(str(request))

    def _read(self, rubric: str, flip: Flip) -> None:
        self.session.choose_rubric(rubric)
        self.models.turn_to(flip)
        self.take("Compare models")

    def refresh(self) -> None:
        session, rubric = self.session, self.session.rubric
        name = rubric.name if rubric.subject == "response" else session.info.rubric().name
        page_work = self._pages[self.tabs.current].work()

        def work() -> tuple[Show, Has]:
            snapshot = session.reviewer.snapshot(name)
            return page_work(snapshot), in_snapshot(snapshot)

        self._work.request(work)

    def _show(self, outcome: tuple[Show, Has]) -> None:
        show, has = outcome
        self.problem.say("")
        self.tabs.show_useful(has)
        show_useful(has, {self.series: Has.TWO_MODELS})
        show()
