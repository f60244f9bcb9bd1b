"""Tiles and cards that are filled anew as labels arrive, without losing focus or place."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from auditor.charts.panel import Panel
from auditor.charts.tiles import Tile
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Line, Text, clear, column, plain_tip, row
from auditor.ui.widgets.chart import Chosen, PanelCard
from auditor.ui.widgets.keys import CardButton


class TileButton(CardButton):
    def __init__(self, chosen: Chosen) -> None:
        super().__init__(self._choose)
        self._chosen = chosen
        self.tile: Tile | None = None
        self._parts = Line("", "caption"), Text("", "big", wrap=True), Text("", "small", wrap=True)
        layout = column(*self._parts, None, gap=2)
        layout.setContentsMargins(18, 12, 12, 12)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _choose(self) -> None:
        if self.tile:
            self._chosen(self.tile.target)

    def show_tile(self, tile: Tile) -> None:
        self.tile = tile
        for part, text in zip(self._parts, (tile.title.upper(), *tile[1:3]), strict=True):
            part.setText(text)
        self.setAccessibleName(f"{tile.title}: {tile.figure}, {tile.detail}")
        self.setAccessibleDescription(tile.meaning)
        self.setToolTip(plain_tip(tile.meaning))

    def sizeHint(self) -> QSize:
        return QSize(theme.px(200), theme.px(90))


class Tiles(QWidget):
    def __init__(self, chosen: Chosen) -> None:
        super().__init__()
        self.buttons = [TileButton(chosen) for _ in range(4)]
        self._pairs = column(gap=12)
        for pair in (self.buttons[:2], self.buttons[2:]):
            self._pairs.addLayout(row(*((button, 1) for button in pair), gap=12))
        self.setLayout(self._pairs)

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        ways = QBoxLayout.Direction
        self._pairs.setDirection(ways.LeftToRight if theme.roomy else ways.TopToBottom)
        for half, pair in enumerate((tiles[:2], tiles[2:])):
            self._pairs.setStretch(half, len(pair))
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(tiles))
            if index < len(tiles):
                button.show_tile(tiles[index])
        self.setVisible(bool(tiles))


class Board(QWidget):
    """Rows of cards. Where the text is too large for two abreast, they stack."""

    def __init__(self, chosen: Chosen | None = None, shares: tuple[int, int] = (8, 5)) -> None:
        super().__init__()
        self._chosen, self._shares = chosen, shares
        self.cards: list[PanelCard] = []
        self._rows: Sequence[Sequence[Panel]] = []
        self._shape: list[int] = []
        self._column = column(gap=12)
        self.setLayout(self._column)

    def show_rows(self, rows: Sequence[Sequence[Panel]]) -> None:
        self._rows = rows
        shape = self._fitting()
        if shape != self._shape:
            self._shape, self.cards = shape, []
            clear(self._column)
            for count in shape:
                cards = [PanelCard(self._chosen) for _ in range(count)]
                self._column.addLayout(row(*zip(cards, self._shares, strict=False), gap=12))
                self.cards += cards
        said = set[str]()
        for card, panel in zip(self.cards, (each for line in rows for each in line), strict=True):
            said.update(card.show_panel(panel, said))
            card.show()

    def _fitting(self) -> list[int]:
        shape = [len(line) for line in self._rows]
        return shape if self.window().width() >= theme.px(1100) else [1] * sum(shape)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self._fitting() != self._shape:
            self.show_rows(self._rows)
        return super().event(event)
