"""The screens, in the sidebar's order. None is imported before the first item is on screen."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from auditor.access.uses import Has
from auditor.ui.screen import Screen
from auditor.ui.session import Session


class ScreenSpec(NamedTuple):
    name: str
    factory: str
    """`module:class`, by name so that it is imported only when needed."""
    leads_only: bool = False
    in_packets: bool = False
    needs: Has = Has.NOTHING
    """Without this, and with nothing waiting there, the sidebar keeps it under More."""
    badge: Callable[[Session], int] = lambda session: 0
    """Counts what waits there."""

    slow_import: str | None = None
    """A module without Qt that the screen needs, and that would hold up its first showing."""

    @property
    def module(self) -> str:
        return self.factory.partition(":")[0]

    def allowed(self, session: Session) -> bool:
        return (
            self.in_packets
            if session.info.is_packet
            else session.reviewer.is_lead or not self.leads_only
        )

    def make(self, session: Session) -> Screen:
        screen: Screen = resolve_name(self.factory)(session)
        return screen


_SPECS = (
    ScreenSpec("Review", "auditor.ui.review.screen:ReviewScreen", in_packets=True),
    ScreenSpec(
        "For you",
        "auditor.ui.for_you.screen:ForYouScreen",
        in_packets=True,
        needs=Has.COLLEAGUES,
        badge=lambda session: len(session.unread(session.reviewer.feedback())),
    ),
    ScreenSpec(
        "Disputes",
        "auditor.ui.disputes.screen:DisputesScreen",
        leads_only=True,
        needs=Has.COLLEAGUES,
        badge=lambda session: sum(
            map(session.reviewer.open_disputes, session.info.asked_with(session.rubric.name))
        ),
    ),
    ScreenSpec(
        "Browse",
        "auditor.ui.browse.screen:BrowseScreen",
        needs=Has.PROMPTS,
        slow_import="auditor.browse.table",
    ),
    ScreenSpec(
        "Results",
        "auditor.ui.results.screen:ResultsScreen",
        leads_only=True,
        needs=Has.RESPONSES,
        slow_import="auditor.report.verify",
    ),
    ScreenSpec(
        "Release", "auditor.ui.release.screen:ReleaseScreen", leads_only=True, needs=Has.RESPONSES
    ),
    ScreenSpec(
        "Pairs",
        "auditor.ui.pairs.screen:PairsScreen",
        badge=lambda session: session.reviewer.pairs_waiting(),
        slow_import="auditor.pairs.api",
    ),
    ScreenSpec("Runs", "auditor.ui.runs.screen:RunsScreen", leads_only=True, needs=Has.RUNS),
    ScreenSpec("Team", "auditor.ui.team.screen:TeamScreen", leads_only=True, needs=Has.COLLEAGUES),
)
SCREENS = {spec.name: spec for spec in _SPECS}
