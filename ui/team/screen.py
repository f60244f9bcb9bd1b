"""Who reviews and how well, the rules of review, and ways to share the work."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout

from auditor.access.uses import Has
from auditor.domain.terms import with_interval
from auditor.team import figures
from auditor.team.figures import Reviewer, Team
from auditor.ui.problems import guarded
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.team import sharing
from auditor.ui.team.rules import RulesCard
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Text, button, column, row, scrolling
from auditor.ui.widgets.dialog import ask, confirm
from auditor.ui.widgets.needs import show_useful
from auditor.ui.widgets.table import Table
from auditor.util.words import pluralize


class TeamScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.team: Team | None = None
        self.reviewers = Table("Reviewers", stretch=len(figures.COLUMNS) - 1, fit=True)
        self.reviewers.itemSelectionChanged.connect(self._selected)
        self.detail = Text("", "muted", wrap=True)
        self._role = button("", self._change_role)
        name_lead = button("Name a lead…", self._name_lead, "link")
        reviewers = Card(
            row(Text("REVIEWERS", "caption"), None, name_lead),
            self.reviewers,
            row((self.detail, 1), self._role),
        )

        self.effect, self._anchoring = Text("–", "title"), Text("", "muted", wrap=True)
        self._turned = Text("", "notice", wrap=True)
        meaning = (
            "How much more often reviewers agree with the judge when they see its verdict, with "
            "a 95% interval. If re-checks show that someone leans on the verdict, their items "
            "turn blind."
        )
        anchoring = self._pull = Card(
            Text("ANCHORING: THE PULL OF THE VERDICT", "caption"),
            self.effect,
            self._anchoring,
            self._turned,
            None,
            Text(meaning, "small", wrap=True),
        )
        self.rules = RulesCard(session)

        self.packets = Table("Packets still out", stretch=3, fit=True)
        self.packets.itemSelectionChanged.connect(self._selected)
        self._recall = button("Stop waiting for it…", self._stop_waiting, "link")
        self._out = Card(
            row(Text("PACKETS STILL OUT", "caption"), None, self._recall),
            self.packets,
        )

        offered = [("Merge…", sharing.merge)]
        if session.info.path:
            offered.append(("Copy to PostgreSQL…", sharing.copy_to_server))
        else:
            offered.append(("Admit…", sharing.admit))
        actions = [button(text, partial(action, self, session)) for text, action in offered]
        make = button("Make a packet…", self._make_packet, "primary")
        self._abreast = row((anchoring, 1), (self.rules, 1), gap=12)
        page = column(reviewers, self._abreast, self._out, None, gap=12)
        area = scrolling(page, "Team")
        self.arrange(row(Text("Team", "title"), None, *actions, make), (area, 1))
        for part in (self._turned, self._role, self._recall, self._out, anchoring):
            part.hide()
        self._needs = {make: Has.PROMPTS}
        self._loader = Refresher(self, self._show)

    def refresh(self) -> None:
        ways, roomy = QBoxLayout.Direction, self.window().width() >= theme.px(900)
        self._abreast.setDirection(ways.LeftToRight if roomy else ways.TopToBottom)
        show_useful(self.session.has, self._needs)
        self.rules.refresh()
        self._loader.request(partial(self.session.project.team, self.session.rubric.name))

    def _show(self, team: Team) -> None:
        before, self.team = self._reviewer, team
        self.reviewers.fill(figures.COLUMNS, [reviewer.cells() for reviewer in team.reviewers])
        names = [reviewer.name for reviewer in team.reviewers]
        if before and before.name in names:
            self.reviewers.selectRow(names.index(before.name))
        self.effect.say(team.anchoring.points.strip("–"))
        self._anchoring.setText(team.anchoring.sentence())
        self._turned.say(team.blind_notice)
        self._pull.setVisible(bool(self.effect.text() or team.blind_notice))
        self.packets.fill(figures.PACKET_COLUMNS, [packet.cells() for packet in team.packets])
        self._out.setVisible(bool(team.packets))
        self._selected()

    @property
    def _reviewer(self) -> Reviewer | None:
        at = _selected_row(self.reviewers)
        return self.team.reviewers[at] if self.team and 0 <= at < len(self.team.reviewers) else None

    def _selected(self) -> None:
        reviewer = self._reviewer
        self._role.setVisible(reviewer is not None)
        self._recall.setVisible(_selected_row(self.packets) >= 0)
        self.detail.setText(_details(reviewer) if reviewer else "Select a reviewer to see more.")
        self._role.setText("Make a plain reviewer" if reviewer and reviewer.lead else "Make a lead")

    def _set_lead(self, name: str, lead: bool = True) -> None:
        self.session.project.set_lead(name, lead, self.session.reviewer.id)

    def _change_role(self) -> None:
        if reviewer := self._reviewer:
            with guarded(self):
                self._set_lead(reviewer.name, not reviewer.lead)

    def _name_lead(self) -> None:
        ask(self, "Name a lead", "Name", "Make a lead", self._set_lead)

    def _make_packet(self) -> None:
        sharing.make_packet(self, self.session, self._reviewer.name if self._reviewer else "")

    def _stop_waiting(self) -> None:
        assert self.team
        packet, session = self.team.packets[_selected_row(self.packets)], self.session

        def recall() -> None:
            session.project.recall_packet(packet.number, session.reviewer.id)
            self.packets.clearSelection()

        message = (
            f"The next packets can take the {pluralize(packet.items - packet.back, 'item')} that "
            f"{packet.reviewer} still has. If it comes back after all, you can still merge it."
        )
        confirm(self, f"Stop waiting for packet {packet.number}?", message, "Stop waiting", recall)


def _selected_row(table: Table) -> int:
    return next((index.row() for index in table.selectionModel().selectedRows()), -1)


def _details(reviewer: Reviewer) -> str:
    practice = f"{reviewer.practised_right:,} of {reviewer.practised:,} right in practice"
    facts = {
        f"agreement with others {with_interval(reviewer.with_others)}": reviewer.shared,
        f"with rulings {with_interval(reviewer.with_rulings)}": reviewer.ruled,
        f"{reviewer.skipped:,} skipped": reviewer.skipped,
        practice: reviewer.practised,
        f"gave {reviewer.confusion_list(6)}": reviewer.confusions,
    }
    known = " · ".join(fact for fact, holds in facts.items() if holds)
    return f"{reviewer.name}: {known or 'nothing to compare yet'}"
