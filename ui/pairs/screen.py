"""The Pairs screen: write pairs, look through them, and see where more are needed."""

from PySide6.QtWidgets import QTabWidget

from auditor.access.uses import Has
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.history.pair_status import Tasks
from auditor.pairs.drafts import from_item
from auditor.pairs.model import Draft
from auditor.review.item import Item
from auditor.ui.dialogs.export import export_data
from auditor.ui.pairs.editor import PairEditor
from auditor.ui.pairs.grid import CoverageGrid
from auditor.ui.pairs.listing import PairList
from auditor.ui.pairs.model_tools import add_tools
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Text, button, row
from auditor.ui.widgets.needs import show_useful
from auditor.util.words import pluralize


class PairsScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.editor, self.listing, self.grid = (
            PairEditor(session),
            PairList(session),
            CoverageGrid(session),
        )
        add_tools(self.editor, session)
        self._pages = self.editor, self.listing, self.grid
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pairs")
        self.tabs.setProperty("role", "spaced")
        for page, name in zip(self._pages, ("&Write", "&All pairs", "&Coverage"), strict=True):
            self.tabs.addTab(page, name)
        self.tabs.currentChanged.connect(self._turned)
        self._returned = button("", self._show_returned)
        self._check = button("", lambda: session.go.emit("Review", COHORT_RUBRIC))
        self._counting = Refresher(self, self._show_tasks)
        self._export = button("Export…", lambda: export_data(self, session, first="prompts"))
        header = row(Text("Pairs", "title"), None, self._returned, self._check, self._export)
        self.arrange(header, -10, (self.tabs, 1))
        self._show_tasks(Tasks(0, 0))
        self.listing.detail.write.connect(self.take)
        self.listing.detail.translate.connect(
            lambda pair: self.take(pair.translated(self.editor.form.language.value()))
        )
        self.grid.chosen.connect(lambda name, code: self.take(Draft(category=name, language=code)))
        self.setFocusProxy(self.editor)

    def take(self, request: object) -> None:
        """Open a draft, or start one from a reviewed item's prompt."""
        if isinstance(request, Item):
            request = from_item(request)
        if isinstance(request, Draft):
            self.tabs.setCurrentWidget(self.editor)
            self.editor.open(request)

    def refresh(self) -> None:
        show_useful(self.session.has, {self._export: Has.LEAD | Has.PROMPTS})
        self._counting.request(self.session.reviewer.pair_tasks)
        self._pages[self.tabs.currentIndex()].refresh()

    def leave(self) -> None:
        self.editor.leave()

    def _turned(self, index: int) -> None:
        self.setFocusProxy(self._pages[index])
        self.setFocus()
        self.refresh()

    def _show_tasks(self, waiting: Tasks) -> None:
        self._check.setText(f"Check {pluralize(waiting.to_check, 'pair')}")
        self._check.setVisible(bool(waiting.to_check))
        self._returned.setText(f"{pluralize(waiting.returned, 'pair')} returned to you")
        self._returned.setVisible(bool(waiting.returned))

    def _show_returned(self) -> None:
        self.listing.filter.choose("returned")
        self.listing.search.clear()
        self.tabs.setCurrentWidget(self.listing)
        self.refresh()
