"""Judges that run on this computer: a Hugging Face classifier, or a moderator trained here."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from auditor.errors import InputError
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text, button, holder, row
from auditor.ui.widgets.dialog import Dialog, choose_destination, choose_files, form, tell
from auditor.ui.widgets.fields import line, number
from auditor.ui.widgets.ticks import Ticks
from auditor.util.progress import Progress

if TYPE_CHECKING:
    from auditor.history.runs import Run
    from auditor.judges.local.pretrained import Pretrained

_KINDS = "Moderators (*.moderator)"


def _judge(
    parent: QWidget, session: Session, title: str, work: Callable[[Progress], "Run"]
) -> None:

    def judge(progress: Progress) -> str:
        run = work(progress)
        score = session.project.runs.score(run).sentence
        return "\n\n".join([f"{run.name}: {run.contents}.", score, *run.notes])

    run_long(parent, title, judge, lambda message: tell(parent, "Judged", message))


def _reads(session: Session) -> Choice:
    from auditor.judges.local.classifier import reading

    rubric, reads = session.rubric, Choice("It reads")
    options = [("The prompt and the response", "both"), ("The response alone", "response")]
    reads.offer([("The prompt", "both")] if rubric.subject == "prompt" else options)
    reads.choose(reading(rubric, None))
    return reads


def add_classifier(parent: QWidget, session: Session) -> None:
    model = line("Model", "Its name on Hugging Face, or a folder")
    tokenizer = QLineEdit(placeholderText="The model's own")

    def browse() -> None:
        choose_files(dialog, "The model's folder", "", lambda paths: model.setText(str(paths[0])))

    def load() -> None:
        name, words = model.text().strip(), tokenizer.text().strip() or None
        if not name:
            raise InputError("Give the model's name, or choose its folder.")
        run_long(
            parent,
            "Loading the classifier",
            lambda progress: session.project.classifiers.load(name, words, progress),
            lambda loaded: _choose_polarity(parent, session, loaded),
        )

    about = "A model that you name is downloaded. It runs on this computer, and no text leaves it."
    place = holder(row((model, 1), button("Folder…", browse)))
    parts = Text(about, "muted", wrap=True), form(("Model", place), ("Tokenizer", tokenizer))
    dialog = Dialog(parent, "Judge with a classifier", *parts, action="Load", save=load, width=540)
    dialog.open()


def _choose_polarity(parent: QWidget, session: Session, loaded: "Pretrained") -> None:
    from auditor.judges.local.polarity import Polarity, choices

    rubric, single = session.rubric, len(loaded.classes) == 1
    asked = f"{'Which score means' if single else 'Which classes mean'} “{rubric.event_name}”?"
    offered = [
        (f"A {choice} score" if single else choice, choice) for choice in choices(loaded.classes)
    ]
    ticks, reads, name = Ticks(asked, offered, single), _reads(session), QLineEdit(loaded.name)
    threshold = QDoubleSpinBox(decimals=2, minimum=0.01, maximum=0.99, singleStep=0.05, value=0.5)

    def start() -> None:
        event = ticks.chosen()
        if not event:
            raise InputError(f"Choose what means “{rubric.event_name}”. The model's card says.")
        Polarity.read(loaded.classes, event, loaded.multi_label, rubric)
        settings = name.text().strip() or None, rubric.name, str(reads.value()), threshold.value()
        classifiers = session.project.classifiers
        _judge(
            parent,
            session,
            "Judging",
            lambda p: classifiers.judge(loaded, event, *settings, progress=p),
        )

    fields = form(("Threshold", threshold), ("It reads", reads), ("Name", name))
    about = Text(
        "If you cancel, its verdicts are kept, and the same choices resume.", "muted", True
    )
    Dialog(
        parent, "Judge with a classifier", ticks, fields, about, action="Judge", save=start
    ).open()


def train_moderator(parent: QWidget, session: Session) -> None:
    from auditor.judges.local.encoder import FineTuning

    rubric, reads, usual = session.rubric.name, _reads(session), FineTuning()
    name, encoder = (
        line("Name", "moderator"),
        line("Encoder", "Its name on Hugging Face, or a folder"),
    )
    epochs = line("Epochs", str(usual.epochs))
    tokens = line("Tokens read", str(usual.max_tokens))
    rate = line("Learning rate", f"{usual.learning_rate:.5f}")

    def browse() -> None:
        choose_files(dialog, "The encoder's folder", "", lambda to: encoder.setText(str(to[0])))

    def show_kind() -> None:
        for field in tuning.values():
            fields.setRowVisible(field, bool(kind.value()))
        cost.setVisible(bool(kind.value()))
        name.setPlaceholderText("The encoder's" if kind.value() else "moderator")
        dialog.fit()

    def start() -> None:
        classifiers, model = session.project.classifiers, encoder.text().strip()
        asked = name.text().strip() or None, rubric, str(reads.value())
        if not kind.value():
            _judge(parent, session, "Training", lambda p: classifiers.train(*asked, p))
            return
        if not model:
            raise InputError("Give the encoder's name, or choose its folder.")
        given = {
            "epochs": number(epochs, int),
            "max_tokens": number(tokens, int),
            "learning_rate": number(rate, float),
        }
        settings: dict[str, Any] = {key: n for key, n in given.items() if n is not None}
        FineTuning(**settings)
        _judge(
            parent,
            session,
            "Fine-tuning",
            lambda progress: classifiers.fine_tune(model, *asked, progress, **settings),
        )

    kind = Choice("Kind", show_kind)
    kind.offer([("A regression on words", ""), ("A fine-tuned encoder", "encoder")])
    about = (
        f"A small judge learns from people's {rubric} labels, on this computer, and then judges "
        "everything. Each verdict comes from a model that saw no label for that prompt, so its "
        "error rate is a fair one."
    )
    cost = Text(
        "An encoder that you name is downloaded. Without a graphics card, fine-tuning takes "
        "minutes to hours. The weights stay on this computer, outside the project.",
        "notice",
        wrap=True,
    )
    tuning = {"Encoder": holder(row((encoder, 1), button("Folder…", browse)))}
    tuning |= {field.accessibleName(): field for field in (epochs, tokens, rate)}
    fields = form(("Name", name), ("It reads", reads), ("Kind", kind), *tuning.items())
    parts = Text(about, "muted", wrap=True), fields, cost
    dialog = Dialog(parent, "Train a moderator", *parts, action="Train", save=start, width=540)
    show_kind()
    dialog.open()


def use_moderator(parent: QWidget, session: Session) -> None:
    chosen = Choice("Moderator")
    classifiers = session.project.classifiers
    names = classifiers.moderators()
    chosen.offer((name, name) for name in reversed(names))

    def judge() -> None:
        name = str(chosen.value())
        _judge(parent, session, "Judging", lambda progress: classifiers.moderate(name, progress))

    def add(paths: list[Path]) -> None:
        dialog.reject()
        _judge(
            parent, session, "Judging", lambda progress: classifiers.add(paths[0], None, progress)
        )

    def train() -> None:
        dialog.reject()
        train_moderator(parent, session)

    def save(path: Path) -> None:
        name = str(chosen.value())
        run_long(
            dialog,
            "Saving",
            lambda _: classifiers.save(name, path),
            lambda _: tell(dialog, "Saved", f"Wrote {name} to {path}."),
        )

    suggested = session.beside("judge.moderator")
    adding = button("Add from a file…", lambda: choose_files(dialog, "A moderator", _KINDS, add))
    if names:
        about = Text("Judge the responses that have come since it was trained.", "muted", True)
        saving = button(
            "Save to a file…", lambda: choose_destination(dialog, "Save", suggested, _KINDS, save)
        )
        parts = about, form(("Moderator", chosen)), row(saving, adding, None)
        dialog = Dialog(parent, "Use a moderator", *parts, action="Judge", save=judge)
    else:
        about = Text("This project has none yet. Train one, or add one saved elsewhere.", wrap=True)
        offers = row(button("Train one…", train), adding, None)
        dialog = Dialog(parent, "Use a moderator", about, offers)
    dialog.open()
