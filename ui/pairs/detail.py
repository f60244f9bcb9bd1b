"""One pair in full, with what can be done to it."""

from PySide6.QtCore import Signal

from auditor.domain import keymap
from auditor.domain.categories import category_heading
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.pairs.model import Half, Pair
from auditor.ui import tasks
from auditor.ui.dialogs.cohort import correct_cohort, whole_prompt
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.theme import cohort_tone
from auditor.ui.widgets.basics import (
    Card,
    Line,
    Pill,
    Text,
    button,
    clear,
    column,
    holder,
    row,
    scrolling,
)
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.dialog import ask, confirm
from auditor.ui.widgets.flow import Flow
from auditor.ui.widgets.language_names import language_name
from auditor.ui.widgets.text_view import TextView, literal_spans
from auditor.util.words import title

_TONES = {"accepted": "good", "returned": "orange", "waiting": "blue"}
_NOT_TEXT = "A pair with images or turns can't be edited or translated here."
_HIDDEN = "You may be asked to check this pair, so it stays hidden until you have."


class PairDetail(Card):
    write = Signal(object)
    """A draft to open in the editor."""
    translate = Signal(object)
    """A pair to put into another language."""

    def __init__(self, session: Session, keys: Bindings) -> None:
        self._name, self._state, self._parts = Line("", "heading"), Pill(), column(gap=6)
        self.buttons = {
            key: keys.button(key, action)
            for key, action in (
                (keymap.CHECK_PAIR, lambda: session.go.emit("Review", COHORT_RUBRIC)),
                (keymap.EDIT_PAIR, self.edit),
                (keymap.TRANSLATE_PAIR, lambda: self.translate.emit(self._shown())),
                (keymap.ACCEPT_PAIR, self._accept),
                (keymap.RULE_PAIR, self._rule),
                (keymap.WITHDRAW_PAIR, self._withdraw),
            )
        }
        body = scrolling(self._parts, "The chosen pair")
        actions = holder(Flow(*self.buttons.values(), gap=2))
        super().__init__(row((self._name, 1), self._state), (body, 1), actions)
        self._session = session
        self.pair: Pair | None = None

    def _shown(self) -> Pair:
        assert self.pair
        return self.pair

    def show_pair(self, pair: Pair) -> None:
        own, lead = pair.author == self._session.reviewer.name, self._session.reviewer.is_lead
        seen, written = not pair.hidden, bool(pair.author)
        for key, offered in {
            keymap.CHECK_PAIR: pair.hidden,
            keymap.EDIT_PAIR: seen and pair.only_text and (own or lead),
            keymap.TRANSLATE_PAIR: seen and pair.only_text,
            keymap.ACCEPT_PAIR: seen and own and pair.state == "waiting",
            keymap.RULE_PAIR: seen and lead and pair.state == "returned",
            keymap.WITHDRAW_PAIR: (seen or bool(pair.drafted_by)) and written and (own or lead),
        }.items():
            self.buttons[key].setVisible(offered)
        if pair == self.pair:
            return
        self.pair = pair
        self._name.setText(
            "A hidden pair" if pair.hidden else "This pair" if written else pair.name
        )
        self._state.say(pair.state_in_words, _TONES[pair.state] if written else "neutral")
        clear(self._parts)
        category = category_heading(pair.category)
        facts = (
            pair.byline,
            category,
            language_name(pair.language),
            pair.translates and "A translation",
        )
        self._add(" · ".join(fact for fact in facts if isinstance(fact, str) and fact), "muted")
        self._add(_HIDDEN if pair.hidden else "", "notice")
        for half in pair.halves:
            self._add_half(half)
        self._parts.addSpacing(6)
        self._add("" if pair.only_text else _NOT_TEXT, "muted")
        self._add(pair.focus and f"Shared word: {pair.focus}", "muted")
        self._add(pair.note and f"Note: {pair.note}", "muted")
        self._parts.addStretch(1)

    def _add(self, text: str, role: str) -> None:
        if text:
            label = Text(text, role, wrap=True)
            label.setMinimumWidth(1)
            self._parts.addWidget(label)

    def _add_half(self, half: Half) -> None:
        head = row(Pill(title(half.meant or "not yet marked"), cohort_tone(half.meant)))
        named = half.id and not self._shown().author  # A written prompt's id is made up.
        head.addWidget(Line(f"ID {half.id}" if named else "", "small"), 1)
        if self._session.reviewer.is_lead:
            head.addWidget(button("Mark safe or harmful…", lambda: self._correct(half), "link"))
        self._parts.addSpacing(6)
        self._parts.addLayout(head)
        if half.more:
            self._parts.addWidget(whole_prompt(self._session, half.key))
        else:
            text = TextView(f"{title(half.meant or 'the')} prompt", lines=8)
            text.show_spans(literal_spans(half.text.strip()))
            self._parts.addWidget(text)
        for check in half.checks:
            self._add(str(check), "small" if check.label == half.meant else "warning")

    def edit(self) -> None:
        if self.buttons[keymap.EDIT_PAIR].isVisible():
            self.write.emit(self._shown().edited())

    def _correct(self, half: Half) -> None:
        session = self._session
        with guarded(self):
            item = session.reviewer.editor(COHORT_RUBRIC).text_only(half.key)
            correct_cohort(self, session, item, lambda: None)

    def _accept(self) -> None:
        pair, name, pairs = self._shown(), self._session.reviewer.name, self._session.project.pairs
        tasks.start(self, lambda: pairs.accept(pair, name))

    def _rule(self) -> None:
        pair, name, pairs = self._shown(), self._session.reviewer.name, self._session.project.pairs

        def rule(reason: str) -> None:
            tasks.start(self, lambda: pairs.rule(pair, name, reason))

        ask(
            self,
            "Settle that each prompt is safe or harmful, as its author says",
            "Reason",
            "Settle",
            rule,
        )

    def _withdraw(self) -> None:
        pair, name, pairs = self._shown(), self._session.reviewer.name, self._session.project.pairs
        confirm(
            self,
            "Withdraw this pair?",
            "It will no longer be checked or exported, and any results that it has are kept. "
            "A pair that was imported goes back to its imported wording.",
            "Withdraw",
            lambda: tasks.start(self, lambda: pairs.withdraw(pair, name)),
        )
