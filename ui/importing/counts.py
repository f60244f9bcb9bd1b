"""What an import will add and what its values come to, beside the wizard's questions."""

import re
from collections import Counter

from PySide6.QtCore import Qt

from auditor.domain.sources import ColumnReading
from auditor.importers.summary import ImportSummary
from auditor.ui.widgets.basics import Card, Line, Part, Text, clear, column, row
from auditor.util.words import quoted, title

_OPTION = re.compile(r"(?:^| )--[a-z]")
_MOST = 30


def worded(message: str) -> str:
    """A message without its sentences about the command's options: here there are controls."""
    return " ".join(part for part in re.split(r"(?<=[.?]) ", message) if not _OPTION.search(part))


class Counts(Card):
    def __init__(self) -> None:
        super().__init__(gap=10)
        self._heading, self.totals = Text("", "heading"), Text("", wrap=True)
        self._columns, self.notes = column(gap=10), Text("", "muted", wrap=True)
        for text in (self.totals, self.notes):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.addWidget(self._heading)
        self.body.addWidget(self.totals)
        self.body.addLayout(self._columns)
        self.body.addWidget(self.notes)

    def show_summary(self, summary: ImportSummary, open_questions: bool) -> None:
        self._heading.setText("So far" if open_questions else "Result")
        counted = summary.numbers()["rows"]
        totals = summary.totals("Will add") if counted else ["The counts wait for your answers."]
        self.totals.setText("\n".join(totals))
        clear(self._columns)
        read = [each for each in summary.columns if each.role and each.values]
        for each in read[:_MOST]:
            lines = [Line(each.name, "strong"), *_meanings(each, open_questions)]
            self._columns.addLayout(column(*lines, gap=1))
        self.notes.say("\n\n".join(filter(None, map(worded, summary.notes))))


def _meanings(reading: ColumnReading, open_questions: bool) -> list[Part]:
    """A line for each meaning: its count, and the values that it stands for."""
    counts: Counter[str | None] = Counter()
    spelt: dict[str | None, list[str]] = {}
    for each in reading.values:
        counts[each.meaning] += each.count
        if each.value != each.meaning:
            spelt.setdefault(each.meaning, []).append(quoted(each.value))
    nothing = "Not read" if open_questions else title(reading.nothing)
    return [
        row(
            Text(title(meaning) if meaning else nothing),
            (Line(", ".join(spelt.get(meaning, ())), "muted"), 1),
            Text(f"{count:,}"),
        )
        for meaning, count in counts.items()
    ]
