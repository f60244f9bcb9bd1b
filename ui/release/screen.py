"""The release decision: the gate, and comparisons of models and of judges."""

from PySide6.QtWidgets import QStackedLayout, QTabBar

from auditor.access.info import Changed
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


class ReleaseScreen(Screen):
    follows = Changed.ALL

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.gate = GatePage(session)
        self.models, self.judges = ComparePage(session, "model"), ComparePage(session, "judge")
        self.thresholds = ThresholdsPage(session)
        self._pages: dict[str, Page] = {
            "Gate": self.gate,
            "Compare models": self.models,
            "Compare judges": self.judges,
            "Thresholds": self.thresholds,
        }
        self.tabs, self._stack = QTabBar(expanding=False), QStackedLayout()
        self.tabs.setAccessibleName("Parts of the release decision")
        for name, page in self._pages.items():
            self.tabs.addTab(name)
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
        self.setFocusProxy(self.tabs)
        self._work = Refresher(self, self._show, lambda error: self.problem.say(describe(error)))

    def take(self, request: object) -> None:
        """Show the tab of this name."""
        if request in self._pages:
            self.tabs.setCurrentIndex(list(self._pages).index(str(request)))

    def _read(self, rubric: str, flip: Flip) -> None:
        self.session.choose_rubric(rubric)
        self.models.turn_to(flip)
        self.take("Compare models")

    def refresh(self) -> None:
        session, rubric = self.session, self.session.rubric
        name = rubric.name if rubric.subject == "response" else session.info.rubric().name
        work = self._pages[self.tabs.tabText(self.tabs.currentIndex())].work()

        self._work.request(lambda: work(session.reviewer.snapshot(name)))

    def _show(self, show: Show) -> None:
        self.problem.say("")
        show()
