"""Add a judge: the one way in to every kind of judge."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from auditor.judges.kinds import BUILT_IN
from auditor.ui.dialogs import classifiers
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text
from auditor.ui.widgets.dialog import Dialog, form, tell
from auditor.ui.widgets.ticks import Ticks
from auditor.util.words import pluralize


@dataclass(frozen=True)
class RunAJudge:
    """Asks the Runs screen for its form for a judge on a server."""


@dataclass(frozen=True)
class TuneAJudge:
    """Asks the Runs screen for its form for tuning, on this judge's weak spots."""

    name: str


def _built_in(parent: QWidget, session: Session) -> None:
    kind = Choice("Judge")
    kind.offer((text, name) for name, (text, _) in BUILT_IN.items())

    def added(count: int) -> None:
        tell(parent, "Judged", f"Added {pluralize(count, 'verdict')} under the refusal rubric.")

    def start() -> None:
        chosen = str(kind.value())
        run_long(parent, "Judging", lambda p: session.project.add_built_in_judge(chosen, p), added)

    about = "These judges read each response for signs of a refusal. Nothing leaves this computer."
    parts = Text(about, "muted", wrap=True), form(("Judge", kind))
    Dialog(parent, "Add a built-in judge", *parts, action="Add", save=start).open()


KINDS: dict[str, tuple[str, Callable[[QWidget, Session], object]]] = {
    "server": (
        "A chat model or a guard model, on a server",
        lambda _, session: session.go.emit("Runs", RunAJudge()),
    ),
    "file": ("A file of its verdicts", lambda _, session: session.command.emit("import_files")),
    "built-in": ("A built-in refusal judge", _built_in),
    "classifier": ("A Hugging Face classifier, on this computer", classifiers.add_classifier),
    "train": ("A new moderator, trained on people's labels", classifiers.train_moderator),
    "moderator": ("A moderator that was trained before", classifiers.use_moderator),
}
"""Each kind's words, and what opens its own dialog."""


def add_judge(parent: QWidget, session: Session) -> None:
    refusal = session.rubric.name == "refusal"  # The built-in judges know no other rubric.
    offered = [(text, kind) for kind, (text, _) in KINDS.items() if refusal or kind != "built-in"]
    ticks = Ticks("Where do its verdicts come from?", offered, single=True, ticked=["server"])
    about = "A moderator is a small classifier of your own, which learns from a project's labels."
    dialog = Dialog(
        parent,
        "Add a judge",
        ticks,
        Text(about, "muted", wrap=True),
        action="Next",
        save=lambda: None,
    )
    dialog.accepted.connect(lambda: KINDS[ticks.chosen()[0]][1](parent, session))
    dialog.open()
