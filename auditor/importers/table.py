"""What every reader yields, and how reading fails."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePath

from auditor.errors import InputError

Cells = dict[str, str]
Rows = Iterable[tuple[int, Cells]]
"""Each row's number in its file, and its cells as text. A row may leave out empty cells."""
_HEAD_CHARACTERS = 8_000_000


def is_filled(cells: Cells) -> bool:
    return any(text.strip() for text in cells.values())


@dataclass(frozen=True)
class Table:
    name: str
    """The file's name, without folders."""
    format: str
    columns: Sequence[str]
    rows: Callable[[], Rows]
    """Reads from the start each time."""
    size: int = 0
    """Roughly how many rows there are, for showing progress."""
    unit: str = "row"
    sha256: str = ""
    about: Mapping[str, str] = field(default_factory=dict)
    """What is worth keeping with the import, such as a task's version."""
    unsure: frozenset[str] = frozenset()
    """Columns of labels in which 1 or yes needn't be the event, whatever their name."""
    listed: frozenset[str] = frozenset()
    """Columns that held a list of ratings, and now have one rater's in each row."""
    sparse: bool = False
    """A row that leaves out a judge's cell was never put to that judge."""
    notes: Sequence[str] = ()
    folder: str = ""
    """Tells it apart from a file of the same name in the same import."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """What its reader adds to the summary's counts, such as rows that it left out."""
    image_folders: Sequence[Path] = ()
    """Where its images' paths may lead: the file's own folder, and the one that was imported."""
    model: str = ""
    """The model whose responses it repeats, if it names none itself."""
    derived: bool = False
    """Made from the import's other tables, so its rows are in no count."""

    @property
    def stem(self) -> str:
        """What its model is called, if nothing names one."""
        return self.model or self.folder + PurePath(self.name.removesuffix(".gz")).stem

    def head(self, most: int = 200) -> list[Cells]:
        """The first rows: fewer of them where they are long, as transcripts are."""
        rows, size = [], 0
        for _, cells in islice(self.rows(), most):
            rows.append(cells)
            if (size := size + sum(map(len, cells.values()))) > _HEAD_CHARACTERS:
                break
        return rows

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number:,}"


class NotDataError(InputError):
    """A file that holds no prompts or ids. In a folder, it is passed over."""


class QuestionError(InputError):
    """Something only the user can tell. The window asks; the command names the option."""

    def __init__(
        self,
        question: str,
        option: str,
        topic: str,
        column: str = "",
        choices: Sequence[str] = (),
        answer: Sequence[tuple[str, str]] = (),
    ) -> None:
        super().__init__(f"{question} {option}")
        self.question = question
        self.topic = topic
        """role, values, threshold, rubric, sheet, encoding, model, ids, changed, cohorts, rows."""
        self.column = column
        self.choices = choices
        self.answer = answer or _USUAL_ANSWERS.get(topic, ())
        """The options that settle it, with capitals for what the user fills in."""

    @property
    def hides_rows(self) -> bool:
        """Whether the rows' prompts and responses are unknown until it is answered."""
        roles = (value.partition("=")[0] for option, value in self.answer if option == "--map")
        return ("--by-row-order", "") in self.answer or any(
            role.partition(":")[0] in _OF_ROWS for role in roles
        )

    def advise(self, more: str) -> None:
        self.args = (f"{self} {more}",)


_OF_ROWS = ("id", "prompt", "response", "messages", "model", "sample")
_USUAL_ANSWERS = {
    "sheet": [("--sheet", "SHEET")],
    "encoding": [("--encoding", "ENCODING")],
    "changed": [("--add-changed", "")],
}
