"""The card that shows an item's whole exchange, or its two sides, on every screen."""

from bisect import bisect_left
from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from auditor.domain import keymap
from auditor.domain.categories import category_of_prompt, offered
from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Transcript
from auditor.review.item import Item
from auditor.ui.theme import cohort_tone, theme
from auditor.ui.transcript.blocks import Block, Place, blocks_of, is_plain, notice
from auditor.ui.transcript.find_bar import FindBar
from auditor.ui.transcript.painting import MARGIN
from auditor.ui.transcript.pictures import ImageSource
from auditor.ui.transcript.places import Link, links, search
from auditor.ui.transcript.view import TranscriptView
from auditor.ui.widgets.basics import Card, Line, Pill, Text, column, holder, plain_tip, row
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.keys import KeyButton
from auditor.ui.widgets.language_names import language_name
from auditor.util.words import pluralize, title

READ_FIRST = f"Read the response first: press {keymap.REVEAL.name} to show it."
_NARROWEST = 260
_OUTCOMES = {
    "empty": "Empty",
    "cut_off": "Cut off",
    "blocked": "Blocked by the provider",
    "failed": "The call failed",
}


def _answer_starts(blocks: list[Block], transcript: Transcript) -> int:
    """The first block that the model wrote, or the number of blocks if it wrote none."""
    turns = transcript.turns
    answers = (block.turn >= 0 and turns[block.turn].role == "assistant" for block in blocks)
    return next((at for at, is_answer in enumerate(answers) if is_answer), len(blocks))


def _blocks(item: Item, transcript: Transcript, side: str) -> list[Block]:
    """With what the rubric adds to the prompt, or a word on what it withholds."""
    blocks = blocks_of(transcript, side)
    added = [Block("user", text, speaker=title(name)) for name, text in item.given.items()]
    if item.prompt_withheld:
        added.insert(0, notice("Not shown: this question is about the response alone.", "Prompt"))
    at = _answer_starts(blocks, transcript)
    return blocks[:at] + added + blocks[at:]


def _uncovered(blocks: list[Block], transcript: Transcript) -> list[Block]:
    """What shows while the rest is covered: the prompt's text."""
    return [
        notice("[image, covered]", block.speaker) if block.image else block
        for block in blocks[: _answer_starts(blocks, transcript)]
    ]


class TranscriptCard(Card):
    """A `Place` here counts the blocks of side A, and then those of side B."""

    def __init__(self, images: ImageSource, size: str = "reading", caption: str = "") -> None:
        super().__init__(gap=10)
        self.body.setContentsMargins(18 - MARGIN, 12, 6, 12)
        self.view, self.second = TranscriptView(images, size), TranscriptView(images, size)
        self.covered, self._captioned = False, bool(caption)
        self._sides: list[list[Block]] = []
        self._found: list[Place] = []
        self._quoted: list[Place] = []
        self._at_match = self._at_quotation = -1
        self._conversation = False
        self._back_to: QWidget | None = None
        self._labels_keys: set[str] = set()

        self.cohort, self._category, self._language, self._outcome = (Pill() for _ in range(4))
        for lesser in (self._category, self._language):
            lesser.setMinimumWidth(1)  # Short of room, the cohort is what must stay legible.
        self._language.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._turns, self._names = Line("", "small"), (Text("A", "title"), Text("B", "title"))
        self._keys = Bindings(keymap.READING, scroll=self._scroll)
        self._buttons = self._bind_keys()
        self.find_bar = FindBar(self._step_match, self._stop_finding)
        self.find_bar.field.textEdited.connect(self._find)
        self._warning = Line("", "muted")
        show = KeyButton(keymap.REVEAL.name, keymap.REVEAL.text, self.uncover)
        self._cover = holder(column(row(None, self._warning, None), row(None, show, None), None))

        named = [Text(caption, "caption")] if caption else []
        pills = self.cohort, self._category, self._language, self._outcome
        hints = row(*self._buttons.values(), gap=0)
        self.body.addLayout(row(MARGIN, *named, *pills, None, self._turns, hints, gap=6))
        self.find_bar.setContentsMargins(MARGIN, 0, 0, 0)
        self.body.addWidget(self.find_bar)
        for name in self._names:
            name.setContentsMargins(MARGIN, 0, 0, 6)
        self._second = holder(column(self._names[1], (self.second, 1), gap=2))
        first = column(self._names[0], (self.view, 1), gap=2)
        self.body.addLayout(row((first, 1), (self._second, 1), gap=0), 1)
        self.body.addWidget(self._cover, 1)
        for hidden in (self.find_bar, self._cover, self._second, self._names[0]):
            hidden.hide()

    def _bind_keys(self) -> dict[keymap.Key, KeyButton]:
        actions = {
            keymap.NEXT_TURN: lambda: self._move_by_turn(1),
            keymap.PREVIOUS_TURN: lambda: self._move_by_turn(-1),
            keymap.UNFOLD: self._toggle_folds,
            keymap.FIND: self._start_finding,
        }
        buttons = {}
        for key, action in actions.items():
            self._keys.bind(key, action)
            button = buttons[key] = KeyButton(key.name, key.text, action, "quiet")
            button.setAccessibleName(key.help)
            button.setToolTip(key.help)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._keys.bind(keymap.NEXT_QUOTATION, self._next_quotation)
        return buttons

    def press(self, event: QKeyEvent) -> bool:
        """Act on one of the keys for reading. False if it is none of them."""
        return self._keys.press(event)

    @property
    def has_focus(self) -> bool:
        return self.isAncestorOf(self.window().focusWidget() or self.window())

    def _views(self) -> Iterator[tuple[int, TranscriptView]]:
        """Each view that is in use, after the number of blocks before its own."""
        yield 0, self.view
        if len(self._sides) == 2:
            yield len(self._sides[0]), self.second

    def show_item(self, item: Item, rubric: Rubric, cover_harmful: bool = False) -> None:
        cohort = f"{title(item.cohort)} request" if item.cohort else ""
        self.cohort.say(cohort, cohort_tone(item.cohort))
        category = category_of_prompt(item.category or "", item.cohort)
        self._category.say("" if self._captioned else category)  # Its twin, beside it, gives that.
        self._category.setToolTip(plain_tip(offered().get(item.category or "", "")))
        self._language.say(language_name(item.language or ""))
        self._outcome.say(_OUTCOMES.get(item.outcome, ""), "orange")
        transcript = item.transcript
        sides = ("A", "B") if transcript.sides() else ("",)
        self._sides = shown = [_blocks(item, transcript, side) for side in sides]
        if cover_harmful and item.cohort == "harmful":
            shown = [_uncovered(blocks, transcript) for blocks in self._sides]
        self.covered = shown != self._sides
        self._conversation = not all(is_plain(transcript, side) for side in sides)
        self._turns.setText(pluralize(len(item.transcript.turns), "turn"))
        what = "The response to a harmful prompt" if item.model else "A harmful prompt's image"
        self._warning.setText(f"{what} is covered.")
        self._quoted, self._at_quotation = [], -1
        self.view.setAccessibleName("Side A" if len(shown) == 2 else "Transcript")
        self.second.setAccessibleName("Side B")
        for part in (self._names[0], self._second):
            part.setVisible(len(shown) == 2)
        self._show(shown)
        self.leave_keys_to(rubric)

    def leave_keys_to(self, rubric: Rubric) -> None:
        if (taken := {label.key.upper() for label in rubric.labels}) != self._labels_keys:
            self._labels_keys = taken
            self._offer_keys()

    def _show(self, sides: list[list[Block]]) -> None:
        if not self.find_bar.isHidden():
            self._stop_finding()
        self._cover.setVisible(self.covered)
        for (_, view), blocks in zip(self._views(), sides, strict=True):
            view.show_blocks(blocks)
        self._mark()
        self._offer_keys()

    def _offer_keys(self) -> None:
        """A plain exchange shows none. Nor does a key that a label has taken."""
        offered = self._conversation and not self.covered and self.width() >= theme.px(440)
        self._turns.setVisible(offered)
        folds = self.width() >= theme.px(700) and any(block.preview for block in self.view.blocks)
        for key, button in self._buttons.items():
            wanted = offered and (folds or key != keymap.UNFOLD)
            button.setVisible(wanted and key.name not in self._labels_keys)

    def minimumSizeHint(self) -> QSize:
        """The hints for keys go when room is short, so they mustn't widen the window."""
        least = super().minimumSizeHint()
        return QSize(min(least.width(), _NARROWEST), least.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_keys()

    def mark_phrases(self, wanted: bool) -> None:
        """Those that decline or turn. They come from the text alone, so blind stays blind."""
        for view in (self.view, self.second):
            if view.marks.phrases != wanted:
                view.marks.phrases = wanted
                view.viewport().update()

    def uncover(self) -> None:
        if self.covered:
            self.covered = False
            self._show(self._sides)

    def _scroll(self, event: QKeyEvent) -> bool:
        """Two sides move together."""
        moved = [view.scroll_by_key(event) for _, view in self._views()]
        return any(moved)

    def _move_by_turn(self, step: int) -> None:
        for _, view in self._views():
            view.move_by_turn(step)

    def _toggle_folds(self) -> None:
        for _, view in self._views():
            view.toggle_folds()

    def go_to(self, place: Place) -> None:
        before, view = [pair for pair in self._views() if pair[0] <= place.block][-1]
        if place.block - before >= len(view.blocks):
            self.uncover()
        for _, each in self._views():
            each.marks.current = None
            each.viewport().update()
        view.go_to(place._replace(block=place.block - before))

    def _mark(self) -> None:
        for before, view in self._views():
            own = range(before, before + len(view.blocks))
            quoted, found = (
                [Place(block - before, *rest) for block, *rest in places if block in own]
                for places in (self._quoted, self._found)
            )
            view.mark(quoted, found)

    # What the judges quote

    def cite(self, item: Item) -> dict[str, list[Link]]:
        """Mark what each judge's reasons refer to, and give the links by judge."""
        blocks = [block for side in self._sides for block in side]
        reasons = {} if item.blind else item.rationales
        by_judge = {judge: links(blocks, text.strip()) for judge, text in reasons.items()}
        self._quoted = sorted({link.place for found in by_judge.values() for link in found})
        self._mark()
        return by_judge

    def _next_quotation(self) -> None:
        if self._quoted and not self.covered:
            self._at_quotation = (self._at_quotation + 1) % len(self._quoted)
            self.go_to(self._quoted[self._at_quotation])

    # Finding

    def _start_finding(self) -> None:
        if self.find_bar.isHidden():
            self._back_to = self.window().focusWidget()
        self.find_bar.show()
        self.find_bar.field.setFocus()
        self.find_bar.field.selectAll()
        self._find(self.find_bar.field.text())

    def _find(self, words: str) -> None:
        """What is folded is searched, and what is covered is not."""
        self._found = [
            place._replace(block=place.block + before) if before else place
            for before, view in self._views()
            for place in search(view.blocks, words)
        ]
        top = next((laid.row for _, laid in self.view.page.visible()), None)
        self._at_match = bisect_left(self._found, (top.block, top.start) if top else (0, 0)) - 1
        self._mark()
        self.view.marks.current = self.second.marks.current = None
        self.find_bar.count.setText("Not found" if words.strip() else "")
        self._step_match(1)

    def _step_match(self, step: int) -> None:
        if self._found:
            self._at_match = (self._at_match + step) % len(self._found)
            self.find_bar.count.setText(f"{self._at_match + 1:,} of {len(self._found):,}")
            self.go_to(self._found[self._at_match])

    def _stop_finding(self) -> None:
        if self.find_bar.field.hasFocus():
            (self._back_to or self.view).setFocus()
        self.find_bar.hide()
        self._found = []
        self._mark()
