"""The guideline beside an item, with what changed in it and the offer of practice."""

from collections.abc import Callable

from auditor.domain.guideline import Difference, differences
from auditor.domain.rubrics import Rubric, built_in, of_studies
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Line, Text, button, holder, row
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.guideline import GuidelineView, difference_spans
from auditor.ui.widgets.text_view import TextView

_UNSTORED = 0
"""Stands for the version of a built-in rubric that the project hasn't stored yet."""
_TAKING = (
    "It settles the cases that people most often get wrong. Your keys and examples are kept, and "
    "so are the labels already given, so in mid-audit those may not follow it. Reviewers will be "
    "shown what changed."
)


class GuidelineCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._caption, self.view = Line("", "caption"), GuidelineView()
        self._practise = button("Practise", self.practise, "link")
        self._practise.setToolTip("Try some items with known answers. No result counts them.")
        self.notice = button("", lambda: self._accept(), "primary")
        self._no = button("✕", self._stop_offering, "link")
        self._no.setAccessibleName("No practice, thanks")
        self._no.setToolTip(self._no.accessibleName())
        self.notice.setMinimumWidth(1)
        self._offer = holder(row((self.notice, 1), self._no, gap=2))
        self._accept: Callable[[], object] = self.practise
        self.body.setContentsMargins(16, 6, 6, 4)
        self.body.setSpacing(2)
        self._heading = holder(row((self._caption, 1), self._practise))
        self._heading.setMinimumHeight(24)  # As tall with the link to practice as without.
        self.body.addWidget(self._heading)
        self.body.addWidget(self._offer)
        self.body.addWidget(self.view)
        self._newer = button("See Auditor's newer guideline", self._offer_newer, "link")
        self.body.addLayout(row(self._newer, None))
        self.body.addStretch(1)
        self._rubric = session.rubric
        self._shown_for: object = None

    @property
    def _key(self) -> str:
        return self._session.preference_key(self._rubric.name)

    def show_rubric(self, rubric: Rubric) -> None:
        """Quick while nothing has changed, as it is called for every item."""
        session, reviewer = self._session, self._session.reviewer
        comfort = session.covers_examples, reviewer.avoided
        now = rubric, comfort, reviewer.is_new_to(rubric.name), reviewer.is_lead
        if now != self._shown_for:
            self._rubric, self._shown_for = rubric, now
            self._caption.setText(f"GUIDELINE: {rubric.title.upper()}")
            self.view.show_rubric(reviewer.guideline(rubric.name), session.covers_examples)
            self._choose_offer()

    def _choose_offer(self) -> None:
        session, rubric = self._session, self._rubric
        settled = session.info.labelled(rubric.name) and not session.info.is_packet
        can_practise = any(case.prompt or case.response for case in rubric.hard_cases)
        offered = self._key in session.preferences.practice
        first = session.info.asked_with(rubric.name)[0] == rubric.name
        self._practise.setText("Go on practising" if self._under_way() else "Practise")
        self._practise.setVisible(bool(can_practise or settled))
        newer = session.reviewer.is_lead and session.info.newer_guideline(rubric.name)
        self._newer.setVisible(bool(newer))
        if self._unread():
            self._say("Changed: see what is new", self._show_changes)
        elif can_practise and first and not offered and session.reviewer.is_new_to(rubric.name):
            self._say("New to this? Practise first", self.practise, may_decline=True)
        else:
            self._offer.hide()
            self._heading.show()

    def _say(self, notice: str, accept: Callable[[], object], may_decline: bool = False) -> None:
        self.notice.setText(notice)
        self._accept = accept
        self._no.setVisible(may_decline)
        self._offer.setContentsMargins(0, 2, 0 if may_decline else 10, 4)
        self._offer.show()
        self._heading.setVisible(not may_decline)  # A newcomer needs the room for hard cases.

    def _unread(self) -> list[Difference]:
        """What has changed since they last read it, which holds however much they label since."""
        session, name = self._session, self._rubric.name
        versions, read = session.info.guidelines(name), session.preferences.guidelines_read
        if shipped := built_in().get(name) or of_studies().get(name):
            versions = {_UNSTORED: shipped, **versions}
        if read.get(self._key) not in versions:
            self._mark_read(session.reviewer.guideline_last_used(name))
        return differences(versions.get(read[self._key], self._rubric), self._rubric)

    def _mark_read(self, version: int | None = None) -> None:
        """By default, the current version."""
        versions = self._session.info.guidelines(self._rubric.name)
        preferences = self._session.preferences
        preferences.guidelines_read[self._key] = version or next(reversed(versions), _UNSTORED)
        preferences.save()

    def _show_changes(self) -> None:
        Dialog(
            self, "What changed in the guideline", (_listed(self._unread()), 1), width=620
        ).open()
        self._mark_read()
        self._choose_offer()

    def _offer_newer(self) -> None:
        session = self._session
        if newer := session.info.newer_guideline(self._rubric.name):

            def take() -> None:
                session.project.add_rubric(newer, session.reviewer.id)
                self._mark_read()

            parts = Text(_TAKING, wrap=True), (_listed(differences(self._rubric, newer)), 1)
            Dialog(self, "A newer guideline", *parts, action="Use it", save=take, width=620).open()

    def practise(self) -> None:
        from auditor.ui.review.practice import Practice

        self._stop_offering()
        asked = self._session.info.asked_with(self._rubric.name)
        first = asked.index(self._under_way() or self._rubric.name)
        practice = Practice(self, self._session, *asked[first:])
        practice.finished.connect(self._choose_offer)
        practice.open()

    def _under_way(self) -> str | None:
        """Of the rubrics in this reading, the one whose round of practice they left unfinished."""
        session = self._session
        asked, rounds = session.info.asked_with(self._rubric.name), session.preferences.practice
        return next((name for name in asked if rounds.get(session.preference_key(name))), None)

    def _stop_offering(self) -> None:
        self._session.preferences.practice.setdefault(self._key, {})
        self._session.preferences.save()
        self._choose_offer()


def _listed(changes: list[Difference]) -> TextView:
    view = TextView("Changes", "body")
    view.setMinimumHeight(min(theme.px(70) * len(changes), 380))
    view.show_spans(difference_spans(changes))
    return view
