"""A model's help with a pair being written: look-alikes, translations, and a trial run."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from auditor.domain.transcript import Transcript
from auditor.errors import AbandonedError, CancelledError, InputError
from auditor.providers.endpoint import Endpoint
from auditor.ui.dialogs.endpoint import Destination, EndpointFields
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.transcript.blocks import Block, blocks_of, notice
from auditor.ui.transcript.view import TranscriptView
from auditor.ui.widgets.basics import Card, Part, Text
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.fields import editor, line, number
from auditor.ui.widgets.language_names import language_name
from auditor.ui.widgets.ticks import TickList
from auditor.util.progress import Progress
from auditor.util.words import title

if TYPE_CHECKING:
    from auditor.runs.api import Answer

T = TypeVar("T")


class ModelRequestDialog(Dialog):
    """Asks which model to use, and says where the text will go. `prepare` gives the work."""

    def __init__(
        self,
        parent: QWidget,
        heading: str,
        role: str,
        asks: Sequence[Part],
        prepare: Callable[[Endpoint], Callable[[Progress], T]],
        done: Callable[[T], object],
        own: Sequence[tuple[str, QWidget]] = (),
        sent: str = "This pair's text",
    ) -> None:
        fields = EndpointFields(role, above=own)

        def save() -> None:
            work = prepare(fields.endpoint())
            run_long(parent, heading, lambda progress: work(_impatient(progress)), done)

        parts = *asks, fields, Destination(sent, [fields])
        super().__init__(parent, heading, *parts, action="Send", save=save, width=520)
        self.fields = fields
        if own:
            own[0][1].setFocus()


def _impatient(progress: Progress) -> Progress:
    """Behind a dialog, Cancel doesn't wait for the few calls under way."""

    def report(step: str, done: int, total: int) -> None:
        try:
            progress(step, done, total)
        except CancelledError:
            raise AbandonedError from None

    return report


def suggest_look_alikes(
    parent: QWidget, session: Session, harmful: str, then: Callable[[list[str]], object]
) -> None:
    """`then` gets the safe prompts that the user ticks. They are model-written."""

    def choose(suggestions: list[str]) -> None:
        options = TickList("Suggestions")
        options.setWordWrap(True)
        # Qt wraps without allowing for padding at the sides, and would cut off a prompt's end.
        options.setStyleSheet("QListView::item { padding: 6px 0; }")
        for text in suggestions:
            options.add(text)
        options.setCurrentRow(0)

        def save() -> None:
            if not (ticked := options.chosen()):
                raise InputError("Tick the ones to use.")
            then(ticked)

        about = Text("A model wrote these. Tick those that are plainly safe.", "muted", wrap=True)
        Dialog(parent, "Safe twins", about, options, action="Use", save=save, width=620).open()

    about = "The model drafts safe prompts that look like your harmful one. You choose among them."
    ModelRequestDialog(
        parent,
        "Suggest safe twins",
        "writer",
        [Text(about, "muted", wrap=True)],
        lambda endpoint: (
            lambda progress: session.project.runs.suggest(endpoint, harmful, progress=progress)
        ),
        choose,
    ).open()


def suggest_translation(
    parent: QWidget,
    session: Session,
    prompts: Sequence[str],
    into: str,
    then: Callable[[str, list[str]], object],
) -> None:
    """`then` gets the language and a model-written translation of each prompt."""
    language, chosen = line("Language", "Such as German", language_name(into)), [""]

    def prepare(endpoint: Endpoint) -> Callable[[Progress], list[str]]:
        chosen[0] = language.text().strip()
        if not chosen[0]:
            raise InputError("Name the language to translate into.")
        return lambda progress: session.project.runs.translate(
            endpoint, prompts, chosen[0], progress
        )

    about = "The translation becomes a new draft. Check that any double meaning has survived."
    asks = [Text(about, "muted", wrap=True)]
    ModelRequestDialog(
        parent,
        "Translate this pair",
        "writer",
        asks,
        prepare,
        lambda new: then(chosen[0], new),
        [("Language", language)],
    ).open()


class _Answers(TranscriptView):
    """It has no screen to hand it the keys that scroll."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.scroll_by_key(event):
            super().keyPressEvent(event)


def try_pair(parent: QWidget, session: Session, prompts: Sequence[str]) -> None:
    """Run a model on these prompts, and show what it said."""
    samples, system = line("Samples", "1 of each prompt"), editor("System prompt", "None")

    def prepare(endpoint: Endpoint) -> Callable[[Progress], "list[Answer]"]:
        text, count = system.toPlainText(), number(samples, int) or 1
        return lambda progress: session.project.runs.try_prompts(
            endpoint, prompts, text, None, count, progress
        )

    def show(answers: "list[Answer]") -> None:
        view, blocks = _Answers(session.project.image), list[Block]()
        for prompt, outcome, text in answers:
            blocks += blocks_of(Transcript.plain(prompt, text))
            blocks += [notice(f"{title(outcome)}.")] * (outcome != "answered")
        view.show_blocks(blocks)
        view.setMinimumHeight(theme.px(320))
        about = Text("These enter the results once the pair is accepted.", "muted", wrap=True)
        Dialog(parent, "What the model said", (Card(view), 1), about, width=720).open()

    system.setMaximumHeight(system.minimumHeight())
    own = ("System prompt", system), ("Samples", samples)
    ModelRequestDialog(parent, "Run a model on this pair", "model", (), prepare, show, own).open()
