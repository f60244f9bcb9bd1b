"""The list of screens, the rubric, and who is reviewing what."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu, QPushButton

from auditor.domain.rubrics import built_in
from auditor.ui.session import Session
from auditor.ui.shell.screens import SCREENS
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Choice, Line, Pill, Text, button, column, literal, row


class Sidebar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("navigation")
        self.buttons: dict[str, QPushButton] = {}
        self._badges: dict[str, Pill] = {}
        self._opened: set[str] = set()
        for name in SCREENS:
            self.buttons[name] = button(name, partial(session.go.emit, name, None))
            self.buttons[name].setCheckable(True)
            self.buttons[name].setAutoExclusive(True)
            self._badges[name] = Pill()
            self._badges[name].setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self.buttons[name].setLayout(row(None, self._badges[name], margin=6))
            self._badges[name].hide()
        self.more, self._unused = button("More ▾", self._offer_more), QMenu(self)
        self.more.setAccessibleName("More screens")
        self._put_away = {name: self._unused.addAction(name) for name in SCREENS}
        for name, action in self._put_away.items():
            action.triggered.connect(self.buttons[name].click)
        self.rubric = Choice("Rubric", lambda: session.choose_rubric(str(self.rubric.value())))
        self._who = button("", lambda: session.command.emit("switch_reviewer"))
        self._who.setToolTip("Review as someone else")
        self.setLayout(
            column(
                6,
                row(10, Text("Auditor", "heading")),
                16,
                *self.buttons.values(),
                self.more,
                None,
                row(10, Text("RUBRIC", "caption")),
                2,
                self.rubric,
                8,
                self._who,
                row(10, Line(session.info.short_name, "small")),
                4,
                gap=2,
                margin=10,
            )
        )

    def refresh(self) -> None:
        session = self._session
        self.setFixedWidth(round(156 * min(theme.scale, 1.3)))
        for each in (*self.buttons.values(), self.more):
            # With large text or a tall font, they give up their padding to fit a small screen.
            each.setMinimumHeight(theme.px(18))
        self._list_screens()
        self._list_rubrics()
        self._who.setText(literal(f"{session.reviewer.name} ▾"))
        self._who.setAccessibleName(f"Reviewing as {session.reviewer.name}. Switch reviewer")

    def _list_rubrics(self) -> None:
        """On the Review screen, the chosen one also names those that are asked with it."""
        session, info = self._session, self._session.info
        extra = [] if info.is_packet else sorted(built_in(), reverse=True)
        titles = {it: info.rubric(it).title for it in (info.rubric().name, *info.rubrics, *extra)}
        chosen = session.rubric.name
        if self.buttons["Review"].isChecked() and chosen in session.asked:
            asked = dict.fromkeys([chosen, *session.asked])
            titles[chosen] = ", ".join(info.rubric(it).title for it in asked)
        self.rubric.offer((title, name) for name, title in titles.items())
        self.rubric.choose(chosen)

    def _offer_more(self) -> None:
        self._unused.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def mark(self, name: str) -> None:
        """Show which screen is open."""
        self.buttons[name].setChecked(True)
        self._opened.add(name)
        self._list_rubrics()
        self._list_screens()

    def _list_screens(self) -> None:
        """Those that are of use, or have been opened. The rest are under More."""
        has, packet = self._session.has, self._session.info.is_packet
        allowed = [name for name, spec in SCREENS.items() if spec.allowed(self._session)]
        unused = [
            name
            for name in allowed
            if not (SCREENS[name].needs in has or name in self._opened or self._badges[name].text())
        ]
        for name in SCREENS:
            self.buttons[name].setVisible(name in allowed and name not in unused)
            self._put_away[name].setVisible(name in unused)
        self.more.setVisible(bool(unused) and not packet)

    def show_counts(self, counts: dict[str, int]) -> None:
        for name, count in counts.items():
            self._badges[name].say(f"{count:,}" if count else "", "blue")
            self.buttons[name].setAccessibleDescription(f"{count} waiting" if count else "")
        self._list_screens()
