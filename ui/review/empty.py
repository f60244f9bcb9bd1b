"""Why the Review screen has no item, and the way on."""

from collections.abc import Callable
from functools import partial

from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.review.left_over import LeftOver
from auditor.ui.problems import describe
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Empty, button, literal
from auditor.util.words import joined, pluralize

Way = tuple[str, Callable[[], object]]
"""A button's text and its action."""


class NoItem(Empty):
    def __init__(self, session: Session, to_audit: Callable[[], None]) -> None:
        self._ways: list[Way] = []
        self._buttons = [
            button("", partial(self._follow, at), role) for at, role in enumerate(("primary", ""))
        ]
        super().__init__("", "", *self._buttons)
        self._session, self._to_audit = session, to_audit
        self._counting = Refresher(self, self._explain_rest, self.failed)
        self._asked_about = ""
        self.came_from: str | None = None
        """The rubric that was being reviewed before the present one."""

    def _follow(self, at: int) -> None:
        self._ways[at][1]()

    def _tell(self, heading: str, why: str, *ways: Way | None) -> None:
        self.say(heading, why)
        self._ways, self._asked_about = [way for way in ways if way], ""
        for at, each in enumerate(self._buttons):
            each.setVisible(at < len(self._ways))
            each.setText(literal(self._ways[at][0]) if at < len(self._ways) else "")

    def choosing(self) -> None:
        self._tell("", "Choosing the items that will tell you most…")

    def failed(self, error: Exception) -> None:
        self._tell("The next item can't be chosen", describe(error))

    def explain(self, queue: str) -> None:
        """For a queue that has run out."""
        session, name = self._session, self._session.rubric.name
        if session.info.is_packet:
            self._tell(
                "This packet is done",
                f"Send {session.info.location} back to your lead. Thank you. Anything that "
                "you skipped goes to someone else.",
            )
        elif session.rubric.sets_cohort:
            why = "A prompt that you wrote, skipped or opted out of is for someone else to check."
            back = self._back() if session.info.names("model") else None
            self._tell("No more prompts for you to check", why, back, self._screen("Pairs"))
        elif not session.info.names("model"):
            lead = session.reviewer.is_lead
            why = "Import a model's responses, or drop them here."
            self._tell(
                "Nothing to review yet",
                why if lead else "The project has no responses. A lead can import some.",
                ("Import files…", lambda: session.command.emit("import_files")) if lead else None,
                self._pairs(),
            )
        elif queue == "mistakes":
            why = "None of this judge's verdicts is left for you to check."
            self._tell("No more to look through", why, ("Back to the audit", self._to_audit))
        else:
            self._asked_about = name
            counts = map(session.reviewer.left_over, session.info.asked_with(name))
            self._counting.request(lambda: (name, max(counts, key=lambda it: it.unlabelled)))

    def _explain_rest(self, counted: tuple[str, LeftOver]) -> None:
        session, (name, left) = self._session, counted
        if name != self._asked_about:
            return
        asked = map(session.info.rubric, session.info.asked_with(name))
        under = f"under {joined([rubric.title for rubric in asked])}"
        if not left.total:
            why = f"None of the project's responses comes {under}."
            self._tell(f"Nothing to review {under}", why, self._back(), self._pairs())
            return
        avoids = bool(session.reviewer.avoided)
        others = "in a category that you opted out of, or " * avoids + "with someone else"
        kinds = (
            (left.skipped, "skipped by you, which you can label in Browse"),
            (left.answered, "waiting for another answer or a lead's ruling"),
            (left.unlabelled - left.skipped - left.answered, others),
        )
        why = "Every response has a label."
        if left.unlabelled:
            counts = (f"{pluralize(count, 'response')} {kind}" for count, kind in kinds if count)
            why = f"Still without a label: {'; '.join(counts)}."
        onwards = self._screen("Browse")
        if session.reviewer.is_lead and not left.skipped:
            onwards = self._screen("Disputes" if left.answered else "Results")
        self._tell(f"Nothing left for you {under}", why, self._pairs() or self._back(), onwards)

    def _screen(self, name: str) -> Way:
        return f"Go to {name}", lambda: self._session.go.emit(name, None)

    def _back(self) -> Way | None:
        session = self._session
        rubric = session.info.rubric(self.came_from)
        if rubric.name in session.info.asked_with(session.rubric.name):
            return None
        return f"Go on with {rubric.title}", lambda: session.go.emit("Review", rubric.name)

    def _pairs(self) -> Way | None:
        session = self._session
        tasks = session.reviewer.pair_tasks()
        if tasks.to_check:
            text = f"Check {pluralize(tasks.to_check, 'pair')}"
            return text, lambda: session.go.emit("Review", COHORT_RUBRIC)
        return self._screen("Pairs") if tasks.returned else None
