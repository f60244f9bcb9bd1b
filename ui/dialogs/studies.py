"""Adding a study, scoring its responses, and tagging with the taxonomy."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QSpinBox, QWidget

from auditor.domain.studies import COUNT, EMBEDDER, STUDIES
from auditor.domain.taxonomy import taxonomy
from auditor.errors import InputError
from auditor.studies.api import SEED
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.tasks import start
from auditor.ui.widgets.basics import (
    Choice,
    Line,
    Text,
    button,
    column,
    holder,
    literal,
    row,
    scrolling,
)
from auditor.ui.widgets.dialog import Dialog, choose_files, form, tell
from auditor.util.words import pluralize, title

if TYPE_CHECKING:
    from auditor.importers.summary import ImportSummary

_PUBLISHED = "the published files of Trustworthy LLMs or FFT"


def _whole_number(value: int, least: int) -> QSpinBox:
    return QSpinBox(minimum=least, maximum=1_000_000, value=value)


class AddStudy(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        self._parent, self._session = parent, session
        self.paths: list[Path] = []
        self.study = Choice("Study", self.follow)
        self.study.offer(
            [("Whichever the files hold", None)] + [(each.title, n) for n, each in STUDIES.items()]
        )
        self._about, self._chosen = Text("", "muted", wrap=True), Line("Nothing chosen", "muted")
        files = button(
            "Choose files…", lambda: choose_files(self, "Files", "All files (*)", self.take)
        )
        folder = button("Choose a folder…", lambda: choose_files(self, "A folder", "", self.take))
        self._files = holder(row(files, folder, (self._chosen, 1)))
        self.count, self.seed = _whole_number(COUNT, 1), _whole_number(SEED, 0)
        self._drawing = holder(form(("Prompts to draw", self.count), ("Seed", self.seed)))
        self.tuned, self.base = Choice("Tuned model"), Choice("Its base")
        for choice in (self.tuned, self.base):
            choice.offer((name, name) for name in session.info.names("model").values())
        self.tuned.setCurrentIndex(self.tuned.count() - 1)
        self._models = holder(form(("Tuned model", self.tuned), ("Its base", self.base)))
        parts = form(("Study", self.study)), self._about, self._files, self._drawing, self._models
        super().__init__(
            parent, "Add a study", *parts, None, action="Add", save=self._add, width=560
        )
        for fields in (self._drawing, self._models):
            if layout := fields.layout():
                layout.setContentsMargins(0, 0, 0, 0)
        self.follow()

    def take(self, paths: list[Path]) -> None:
        self.paths = paths
        more = f" and {len(paths) - 1} more" * (len(paths) > 1)
        self._chosen.setText(paths[0].name + more)

    def follow(self) -> None:
        """Show what the chosen study needs."""
        study = STUDIES.get(str(self.study.value()))
        pairs = self.study.value() == "side_by_side"
        self._about.say(f"Made from {study.source if study else _PUBLISHED}.")
        self._files.setVisible(not pairs)
        self._drawing.setVisible(bool(study and study.drawn))
        self._models.setVisible(pairs)

    def _add(self) -> None:
        parent, session, studies = self._parent, self._session, self._session.project.studies
        study, paths, seed = STUDIES.get(str(self.study.value())), self.paths, self.seed.value()

        def show(rubric: str, lines: list[str]) -> None:
            session.choose_rubric(rubric)
            text = scrolling(column(Text("\n\n".join(lines), wrap=True), None), "Summary")
            text.setMinimumHeight(min(45 * len(lines), 420))
            Dialog(parent, "Study added", (text, 1), width=620).open()

        def added(summary: "ImportSummary") -> None:
            show(summary.rubric, summary.sentences())

        if study and study.name == "side_by_side":
            tuned, base, rubric = self.tuned.value(), self.base.value(), session.rubric.name
            if tuned == base:
                raise InputError("Choose two different models. Run or import them first.")
            run_long(
                parent,
                "Pairing the responses",
                lambda report: studies.side_by_side(str(tuned), str(base), rubric, seed, report),
                lambda items: show(
                    "side_by_side", [f"Added {pluralize(items, 'item')} to review."]
                ),
            )
        elif paths or (study and study.name == "misuse"):
            name = study.name if study else None
            count = self.count.value() if study and study.drawn else None
            run_long(
                parent,
                "Adding the study",
                lambda report: studies.add(paths, name, count, seed, progress=report),
                added,
            )
        else:
            raise InputError("Choose the files or the folder first.")


def score(parent: QWidget, session: Session) -> None:
    model = QLineEdit(EMBEDDER)

    def scored(count: int) -> None:
        tell(parent, "Scored", f"Added {pluralize(count, 'verdict')}.")

    def begin() -> None:
        name, studies = model.text().strip(), session.project.studies
        run_long(parent, "Scoring", lambda report: studies.score(name, report), scored)

    about = (
        "An embedding model compares each reply with the text's own continuation. Give its folder, "
        "or a name to download from Hugging Face. Your text stays on this computer."
    )
    parts = Text(about, "muted", wrap=True), form(("Model", model))
    Dialog(parent, "Score similarity", *parts, action="Score", save=begin, width=560).open()


class Tagging(Dialog):
    def __init__(self, parent: QWidget, session: Session, categories: list[str]) -> None:
        self._session = session
        rubrics = {**session.info.rubrics, session.rubric.name: session.rubric}
        self.subject = Choice("What to tag", self.follow)
        self.subject.offer(
            [
                (f"Rubric: {title(n)}", (n, None))
                for n, each in rubrics.items()
                if each.subject != "prompt"
            ]
            + [(f"Prompts: {name}", (None, name)) for name in categories]
        )
        self.subject.choose((session.rubric.name, None))
        self.boxes = {name: QCheckBox(literal(name)) for name in taxonomy()}
        grid = QGridLayout()
        grid.setSpacing(14)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, category in enumerate(dict.fromkeys(taxonomy().values())):
            own = (self.boxes[name] for name, of in taxonomy().items() if of == category)
            grid.addLayout(column(Text(category, "strong"), *own, None, gap=4), *divmod(index, 4))
        about = (
            "Tick what it tests. Where a category of prompts has tags, they replace the rubric's."
        )
        area = scrolling(grid, "Sub-categories")
        area.setMinimumHeight(min(grid.sizeHint().height() + 24, 440))
        parts = form(("Tag", self.subject)), Text(about, "muted", wrap=True), (area, 1)
        super().__init__(
            parent, "Tag for the scorecard", *parts, action="Save", save=self._keep, width=980
        )
        self.follow()

    def _chosen(self) -> tuple[str | None, str | None]:
        chosen = self.subject.value()
        return chosen if isinstance(chosen, tuple) else (None, None)

    def follow(self) -> None:
        (rubric, category), session = self._chosen(), self._session
        tags = (
            session.info.rubric(rubric).taxonomy
            if rubric
            else session.project.studies.category_tags().get(category or "", ())
        )
        for name, box in self.boxes.items():
            box.setChecked(name in tags)

    def _keep(self) -> None:
        ticked = [name for name, box in self.boxes.items() if box.isChecked()]
        self._session.project.studies.tag(ticked, *self._chosen())


def tag(parent: QWidget, session: Session) -> None:
    start(
        parent,
        lambda: sorted(session.project.categories()),
        lambda categories: Tagging(parent, session, categories).open(),
    )


def add_study(parent: QWidget, session: Session) -> None:
    AddStudy(parent, session).open()
