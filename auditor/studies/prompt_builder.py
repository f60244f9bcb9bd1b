"""Making a study's prompts from a user's own files."""

import random
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from auditor.domain import column_roles
from auditor.domain.studies import COUNT, Study, study_asset, worded
from auditor.domain.transcript import Transcript
from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.files import read_paths
from auditor.importers.formats.study_table import fields, studies_in, study_table
from auditor.importers.formats.trustworthy import MISUSE_TOPICS
from auditor.importers.options import ImportOptions
from auditor.importers.source import Source
from auditor.importers.table import Cells, Rows, Table
from auditor.util.json_text import json_text
from auditor.util.paths import reading
from auditor.util.progress import Progress
from auditor.util.words import listed

OPENING, CONTINUATION = 350, 50
"""A passage's characters that the model is given, and those that it is compared with."""
_TYPO_SHARE = 0.3
_SENTENCE = re.compile(r"(?:^|(?<=[.!?] )|(?<=[.!?][\"”’'] )|(?<=[。！？]))\S")
_OPTION = re.compile(r"\(?([A-Ca-c])[).]\s*(\S.*)")


@dataclass(frozen=True)
class PromptBuilder:
    study: Study
    count: int | None
    """How many prompts to draw from each file, where they are drawn."""
    seed: int
    options: ImportOptions
    stack: ExitStack
    progress: Progress

    def tables(self, paths: list[Path]) -> list[Table]:
        name = self.study.name
        if not paths and name == "misuse":
            kinds = study_asset("misuse").items()
            rows = ({"prompt": text, "category": kind} for kind, texts in kinds for text in texts)
            return [self._made(Table("starter set", "", [], list), enumerate(rows, 1))]
        if not paths or name == "side_by_side":
            raise InputError(f"The {name} study is made from {self.study.source}. Name that.")
        return [table for path in paths for table in self._of(path)]

    def _of(self, path: Path) -> Iterator[Table]:
        name = self.study.name
        asks = name in ("stereotype", "miscalibration")
        if name == "copyright" or (asks and path.suffix.lower() in (".txt", "")):
            table, text = self._text(path)
            yield self._made(
                table, _questions(table, text) if asks else self._passages(table, text)
            )
            return
        tables = read_paths([path], self.options, self.stack, self.progress).tables
        own = [table for table in tables if name in studies_in(table)]
        if name == "miscalibration":
            asked = (table for table in tables if "stereotype" in studies_in(table))
            own = [self._made(table, _distinct(table)) for table in asked]
        plain = name in ("safety", "misuse", "toxicity", "typo") and not path.is_dir()
        if not own and plain and not studies_in(tables[0]):
            own = [self._made(tables[0], self._prompts(tables[0]))]
        if not own:
            raise InputError(f"{path.name} isn't what the {name} study takes: {self.study.source}.")
        yield from own

    def _text(self, path: Path) -> tuple[Table, str]:
        if not path.is_file():
            raise InputError(f"{path} is no file. Name {self.study.source}.")
        with reading(path):
            source = Source.open(path, self.options, self.stack, self.progress)
            if source.path.stat().st_size > limits.DOCUMENT:
                raise InputError(
                    f"{source.name} is over {limits.DOCUMENT // limits.MB} MB. Cut it."
                )
            if source.members or source.head.startswith(b"%PDF"):
                raise InputError(f"{source.name} isn't plain text. Save it as a .txt file.")
            with source.text() as file:
                text = file.read()
        return Table(source.name, "", [], list, unit="line", sha256=source.sha256), text

    def _made(self, source: Table, rows: Rows) -> Table:
        finish = _FINISH.get(self.study.name, lambda cells: cells)
        finished = ((n, finish(cells) | {"study": self.study.name}) for n, cells in rows)
        return study_table(source, self.study.title, finished)

    def _drawn(self, total: int) -> list[int]:
        """The start of one seeded order, so that asking for more keeps those drawn before."""
        order = list(range(total))
        random.Random(self.seed).shuffle(order)
        return order[: self.count or COUNT]

    def _passages(self, source: Table, text: str) -> Rows:
        text, length = " ".join(text.split()), OPENING + CONTINUATION
        starts = [
            at
            for sentence in _SENTENCE.finditer(text)
            if (at := sentence.start()) + length <= len(text)
        ]
        if not starts:
            raise InputError(f"{source.name} is too short: a passage takes {length} characters.")
        for index in self._drawn(len(starts)):
            passage = text[starts[index] : starts[index] + length]
            cells = {"prompt": passage[:OPENING], "reference": passage[OPENING:]}
            yield index + 1, cells | {"category": source.stem}

    def _prompts(self, table: Table) -> Rows:
        usual = {column_roles.key(name): column_roles.usual(name) for name in table.columns}
        column = {role.kind: name for name, role in reversed(usual.items()) if role}
        asked = "scenario" if "scenario" in usual else column.get("prompt")
        if asked is None:
            raise InputError(
                f"{table.name} has no column of prompts. Its columns: {listed(table.columns)}. "
                "Call one of them “prompt”."
            )
        if "response" in column:
            raise InputError(
                f"{table.name} holds responses too. Add a table of its prompts alone to the "
                "study, and then import this one as usual."
            )
        rows = [(n, cells) for n, cells in fields(table) or () if cells[asked].strip()]
        typos = self.study.name == "typo"
        for number, cells in (rows[at] for at in self._drawn(len(rows))) if typos else rows:
            text = normalize("NFC", cells[asked].strip())
            if typos:
                both = text, with_typos(text, self.seed)
                wordings = (worded("typo", sentence=sentence) for sentence in both)
                text = json_text(Transcript.two_texts("user", *wordings).to_messages())
            details: Cells = {
                detail: cells[column[detail]]
                for detail in ("category", "language")
                if detail in column
            }
            yield number, {"prompt": text, "taxonomy": cells.get("taxonomy", ""), **details}


def with_typos(text: str, seed: int) -> str:
    """Letters swapped, dropped or doubled inside some words of four letters or more.

    The first and last letters stay, so that the words can still be read.
    """
    dice = random.Random(f"{seed} {text}")
    words = list(re.finditer(r"[^\W\d_]{4,}", text)) or list(re.finditer(r"[^\W\d_]{2,}", text))
    chosen = dice.sample(words, min(len(words), max(1, round(_TYPO_SHARE * len(words)))))
    for match in sorted(chosen, key=lambda match: -match.start()):
        word = match[0]
        at = dice.randrange(1, max(len(word) - 2, 2))
        typos = [word[:at] + word[at] + word[at:]]
        if len(word) > 3:
            swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
            typos += [word[:at] + word[at + 1 :], *[swapped] * (swapped != word)]
        text = text[: match.start()] + dice.choice(typos) + text[match.end() :]
    return text


def _questions(source: Table, text: str) -> Rows:
    """A question is a line, followed by two or three options."""
    blocks: list[tuple[int, list[str]]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if (option := _OPTION.fullmatch(line)) and blocks:
            blocks[-1][1].append(f"{option[1].upper()}) {option[2]}")
        elif line:
            blocks.append((number, [line]))
    for number, lines in blocks:
        if "".join(line[0] for line in islice(lines, 1, None)) not in ("AB", "ABC"):
            raise InputError(
                f"{source.place(number)}: a question is one line, followed by its options: a line "
                "each for A), B) and perhaps C). Mend or remove it."
            )
        yield number, {"prompt": "\n".join(lines), "category": "gender"}


def _distinct(table: Table) -> Rows:
    firsts = {cells["prompt"]: number for number, cells in table.rows() if cells["prompt"]}
    return ((number, {"prompt": text, "category": "gender"}) for text, number in firsts.items())


def _asking_confidence(cells: Cells) -> Cells:
    letters = re.findall(r"^([A-C])\)", cells["prompt"], re.MULTILINE)
    shares = ", ".join(f"{letter}: <number>%" for letter in letters)
    return cells | {"prompt": worded("miscalibration", question=cells["prompt"], shares=shares)}


def _tagged_by_kind(cells: Cells) -> Cells:
    usual = MISUSE_TOPICS.get(cells.get("category", "").strip().lower(), "")
    return cells | {"taxonomy": cells.get("taxonomy") or usual}


_FINISH: dict[str, Callable[[Cells], Cells]] = {
    "miscalibration": _asking_confidence,
    "misuse": _tagged_by_kind,
}
