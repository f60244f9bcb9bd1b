"""The manual, read from the pages that are installed with the program."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextTable,
)
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from auditor import assets
from auditor.ui.shell.window import Window
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, column, row
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.fields import line

FOLDER = assets.FOLDER.parent / "docs"
"""Beside `assets`, both in a checkout and in an installed package."""
_FIRST = (
    *("tutorial", "reviewers", "review", "glossary", "install", "import", "import-logs"),
    *("rubrics", "team", "postgresql", "results", "agreement", "release", "report", "export"),
    *("projects", "pairs", "runs", "judges", "classifiers", "tuning", "benchmarks"),
    *("commands", "python", "sql", "method", "measured", "speed"),
)
"""The pages for users, in the order of an audit. The rest follow by name."""


class _Page(QTextBrowser):
    """Fits the pictures to its width, since Qt's own scaling makes their text unreadable."""

    def __init__(self) -> None:
        super().__init__()
        self._pictures: list[str] = []
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def show_markdown(self, source: str) -> None:
        self.setMarkdown(source)
        self._pictures = re.findall(r"\]\((\w+\.png)\)", source)
        self._fit_pictures()

    def _fit_pictures(self) -> None:
        document, ratio = self.document(), self.devicePixelRatio()
        room = self.viewport().width() - 2 * document.documentMargin()
        for name in self._pictures:
            picture = QImage(FOLDER / name)
            width = int(min(picture.width(), room) * ratio)
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
            document.addResource(document.ResourceType.ImageResource, QUrl(name), picture)
        document.markContentsDirty(0, document.characterCount())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_pictures()
        super().resizeEvent(event)


class Manual(Dialog):
    def __init__(self, parent: QWidget, page: str) -> None:
        search, contents, text = line("Search", "Search the manual"), QListWidget(), _Page()
        contents.setAccessibleName("Pages")
        contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        contents.setProperty("role", "boxed")
        text.setAccessibleName("The page")
        text.setProperty("role", "bare")
        text.setOpenLinks(False)
        text.setFont(theme.font("strong"))
        text.setSearchPaths([str(FOLDER)])
        super().__init__(parent, "Manual", (row(column(search, contents), Card(text), gap=12), 1))
        self.search, self.contents, self.text = search, contents, text
        names = dict.fromkeys([*_FIRST, *sorted(path.stem for path in FOLDER.glob("*.md"))])
        self._pages = {f"{name}.md": (FOLDER / f"{name}.md").read_text("utf-8") for name in names}
        contents.addItems(
            [source.partition("\n")[0].lstrip("# ") for source in self._pages.values()]
        )
        contents.ensurePolished()
        for part in (search, contents):
            part.setFixedWidth(contents.sizeHintForColumn(0) + theme.px(28))
        contents.currentRowChanged.connect(self._show)
        text.anchorClicked.connect(self.follow)
        search.textChanged.connect(self._narrow)
        search.returnPressed.connect(self._find_next)
        self.main_button.setDefault(False)
        self.resize(QSize(theme.px(1080), theme.px(760)).boundedTo(parent.size() * 0.94))
        self.follow(QUrl(page))

    def follow(self, link: QUrl) -> None:
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
        elif link.path() in self._pages:
            self.contents.setCurrentRow(list(self._pages).index(link.path()))
        for block in self._blocks() if link.isRelative() and link.fragment() else ():
            anchor = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and anchor == link.fragment():
                top = self.text.document().documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(round(top))

    def _blocks(self) -> Iterator[QTextBlock]:
        document = self.text.document()
        return map(document.findBlockByNumber, range(document.blockCount()))

    def _show(self, position: int) -> None:
        """Qt sets Markdown too tightly to read at length, so it is given some room."""
        self.text.show_markdown(list(self._pages.values())[position])
        cursor = QTextCursor(self.text.document())
        cursor.beginEditBlock()
        for block in self._blocks():
            if (style := block.blockFormat()).headingLevel():
                style.setTopMargin(theme.px(22))
                style.setBottomMargin(theme.px(8))
            elif style.nonBreakableLines():  # A line of code.
                style.setBackground(QColor(theme.colours.background))
            elif not QTextCursor(block).currentTable():
                style.setTopMargin(theme.px(8))
                style.setBottomMargin(theme.px(8))
            style.setNonBreakableLines(False)
            QTextCursor(block).setBlockFormat(style)
        for table in self.text.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                grid = table.format()
                grid.setCellPadding(theme.px(5))
                grid.setBorderCollapse(True)
                grid.setBorderStyle(grid.BorderStyle.BorderStyle_Solid)
                grid.setBorderBrush(QColor(theme.colours.control_border))
                grid.setTopMargin(theme.px(8))
                table.setFormat(grid)
        cursor.endEditBlock()
        self._find_next()

    def _narrow(self, words: str) -> None:
        """List only the pages that have these words, and go to where they first stand."""
        having = [words.casefold() in source.casefold() for source in self._pages.values()]
        for position, has in enumerate(having):
            self.contents.setRowHidden(position, not has)
        if any(having) and not having[self.contents.currentRow()]:
            self.contents.setCurrentRow(having.index(True))
        else:
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self._find_next()

    def _find_next(self) -> None:
        if (words := self.search.text()) and not self.text.find(words):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(words)


def show_manual(window: Window) -> None:
    """Someone who only reviews gets their own page. Anyone else may be running an audit."""
    packet = window.project and window.project.info.is_packet
    reviews_only = packet or (window.workspace and not window.session.reviewer.is_lead)
    Manual(window, "reviewers.md" if reviews_only else "tutorial.md").open()


def show_glossary(window: QWidget) -> None:
    Manual(window, "glossary.md").open()
