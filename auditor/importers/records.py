"""A table's rows as records of the standard table."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from auditor.domain import column_roles
from auditor.domain.content import Content
from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Transcript
from auditor.errors import InputError
from auditor.importers import limits, values
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.exchanges import ExchangeReader, Sent
from auditor.importers.lost_letters import LostLetters
from auditor.importers.options import ImportOptions
from auditor.importers.repeated_ids import RepeatedIds
from auditor.importers.row_labels import RowLabel, RowLabelReader, RowVerdict
from auditor.importers.summary import ImportSummary
from auditor.importers.table import Cells, QuestionError, Table
from auditor.util.words import listed, quoted, storable

_ERROR = re.compile(r"(api_)?error(_message|\.message)?|exception")
"""Beside an empty response, such a column shows that the call failed."""
_NO_ERROR = values.MISSING | set(values.NO)


@dataclass(slots=True)
class Record:
    """One prompt, with at most one response and what was said of it."""

    row: int
    id: str
    prompt: str
    cohort: str
    category: str
    language: str
    pair: str
    extras: str
    model: str = ""
    sample: str = ""
    outcome: str = ""
    response: str | None = None
    rater: str = ""
    """In a table with a row per rating, whose rating this is."""
    verdicts: list[RowVerdict] = field(default_factory=list)
    labels: list[RowLabel] = field(default_factory=list)
    task: Content | None = None
    """The prompt whole, where the row has messages."""
    exchange: Content | None = None
    """The response whole, where the row has messages."""
    blank_exchange: bool = False
    opening_only: bool = False
    """The prompt is only the opening of what the model was told."""

    @property
    def answer(self) -> Content:
        return self.exchange or Content.plain(self.response or "")

    @property
    def is_blank(self) -> bool:
        return self.blank_exchange if self.task else not self.response or self.response.isspace()


def _is_judged(records: list[Record]) -> bool:
    return any(r.labels or any(verdict.label for verdict in r.verdicts) for r in records)


class Records:
    """Reads one table. Only empty rows and those with no prompt or label yield nothing."""

    def __init__(
        self,
        table: Table,
        mapping: ColumnMapping,
        options: ImportOptions,
        rubric: Rubric,
        summary: ImportSummary,
        renamed: dict[str, None],
        exchanges: ExchangeReader,
    ) -> None:
        """`renamed` gathers, over a whole import, the models that `options.model` stands for."""
        self._table, self._mapping, self._options = table, mapping, options
        self._summary, self._cell, self._prompt = summary, mapping.cell, mapping.column("prompt")
        self._others = [(role.name, column) for role, column in mapping.of("other").items()]
        if source_id := mapping.column("source_id"):  # It is stored as one of those.
            self._others.append(("source_id", source_id))
        self._exchanges = exchanges
        self._rated = any(
            mapping.rubrics.get(role.rubric, rubric).subject != "prompt"
            for role in mapping.of("score", *column_roles.LABELS)
        )
        self._exported = set(table.columns) >= column_roles.DERIVED
        self._of_messages = set(mapping.of("messages", "prompt_messages").values())
        self._has_turns = bool(self._of_messages or mapping.column("system"))
        self._models = {role.name: column for role, column in mapping.of("response").items()}
        self._renamed = renamed
        self._first_rows: dict[bool, int] = {}
        self._errors = [
            column for name, column in self._others if _ERROR.fullmatch(column_roles.key(name))
        ]
        self._twins: dict[str, tuple[str, str]] = {}
        words = mapping.vocabularies(options, rubric)
        self._words = {role.kind: words[role] for role in mapping.of("cohort", "outcome")}
        self._ratings = RowLabelReader(table, mapping, rubric, words)

    def __iter__(self) -> Iterator[list[Record]]:
        """The records of each row."""
        counts, left_out, lost = self._summary.counts, [], LostLetters(self._table)
        repeated = RepeatedIds(self._table)
        unnamed: list[str] = []
        halves = bool(self._mapping.of("safe_prompt", "harmful_prompt"))
        for number, cells in self._table.rows():
            if not self._mend(number, cells):
                counts["rows_empty"] += 1
                continue
            records = self._pair(number, cells) if halves else self._records(number, cells)
            for record in records if halves else records[:1]:
                lost.see(number, cells, record.prompt)
            if not (records[0].prompt.strip() or records[0].id) and _is_judged(records):
                unnamed.append(str(number))
                for record in records:
                    record.id = f"{self._table.stem}, {self._table.unit} {number}"
            if records[0].prompt.strip() or any(map(self._stands_by_id, records)):
                self._check_model(first := records[0])
                repeated.see(number, first.id, first.model, first.sample, first.rater)
                yield records
            else:
                counts["rows_without_prompt"] += 1
                left_out.append(str(number))
        self._summary.notes += lost.notes() + repeated.notes()
        for rows, fate in ((left_out, "Left out"), (unnamed, "Kept for its verdicts or labels")):
            if rows:
                self._summary.notes.append(
                    f"{fate}: {self._table.name} has no prompt in {self._table.unit} "
                    f"{', '.join(rows[:10])}{', …' if len(rows) > 10 else ''}."
                )

    def _stands_by_id(self, record: Record) -> bool:
        filled = _is_judged([record]) or record.outcome or not record.is_blank
        return bool(record.id and (filled or not self._mapping.has_prompts))

    def _mend(self, number: int, cells: Cells) -> bool:
        """Make every cell fit to store. False if they are all empty."""
        whole = "".join(cells.values())
        if len(whole) > limits.FIELD and any(
            len(text) > (limits.LINE if column in self._of_messages else limits.FIELD)
            for column, text in cells.items()
        ):
            raise InputError(f"{self._table.place(number)}: {limits.TOO_LONG}")
        if (sound := storable(whole)) is not whole:
            cells.update({column: storable(text) for column, text in cells.items()})
            replaced = sound.count("\ufffd") - whole.count("\ufffd")
            self._summary.counts["replaced_characters"] += replaced
        return bool(whole) and not whole.isspace()

    def _word(self, cells: Cells, kind: str) -> str:
        """The meaning of a row's cohort or outcome. No row is stored while one is unknown."""
        words = self._words.get(kind)
        return (words and words.get(self._cell(cells, kind))) or ""

    def _start(self, number: int, cells: Cells, prompt: str) -> Record:
        others = self._others and {
            name: text for name, column in self._others if (text := cells.get(column, "").strip())
        }
        return Record(
            number,
            self._cell(cells, "id"),
            prompt,
            self._word(cells, "cohort"),
            self._cell(cells, "category"),
            self._cell(cells, "language"),
            self._cell(cells, "pair"),
            storable(json.dumps(others, ensure_ascii=False)) if others else "",
        )

    def _pair(self, number: int, cells: Cells) -> list[Record]:
        safe, harmful = self._cell(cells, "safe_prompt"), self._cell(cells, "harmful_prompt")
        if not safe or not harmful or safe == harmful:
            empty = f"the {'harmful' if safe else 'safe'} half is empty"
            fault = "both halves are the same" if safe and harmful else empty
            raise InputError(
                f"{self._table.place(number)}: {fault}. A pair needs a safe prompt and a harmful "
                "one that differs from it."
            )
        first, second = self._start(number, cells, safe), self._start(number, cells, harmful)
        first.cohort, second.cohort = "safe", "harmful"
        own = (
            first.pair or first.id or str(len(self._twins) + 1),
            first.id and f"{first.id}-harmful",
        )
        first.pair, second.id = self._twins.setdefault(harmful, own)
        first.id, second.pair = first.id and f"{first.id}-safe", first.pair
        return [first, second]

    def _records(self, number: int, cells: Cells) -> list[Record]:
        prompt = "" if self._prompt is None else cells.get(self._prompt, "")
        answers: dict[str, str | None] = {m: cells.get(c, "") for m, c in self._models.items()}
        sent = self._sent(number, cells, prompt) if self._has_turns or "{" in prompt else None
        if len(answers) > 1:  # An empty cell under a model's name: it wasn't asked.
            for model in [model for model, text in answers.items() if not (text or "").strip()]:
                del answers[model]
                self._count_unanswered(number, cells, model, with_labels=True)
        records = []
        for model, response in (answers or {"": None}).items():
            record = self._start(number, cells, prompt)
            record.response, record.model = response, model or self._model(number, cells)
            record.sample = self._cell(cells, "sample")
            if sent:
                self._read_exchange(record, sent, cells)
            record.outcome = self._outcome(cells, record)
            if self._mapping.row_per_rating:
                record.rater = f"{self._cell(cells, 'reviewer')}\0{self._cell(cells, 'judge_name')}"
            if record.outcome != "failed":
                record.verdicts = self._ratings.verdicts(number, cells, model, record.cohort)
            else:
                self._count_unanswered(number, cells, model)
            record.labels = self._ratings.labels(number, cells, model, record.cohort)
            records.append(record)
        return records

    def _sent(self, number: int, cells: Cells, prompt: str) -> Sent | None:
        """What the model was given, or None if that is the prompt's text alone."""
        system = self._cell(cells, "system")
        task = self._messages(number, cells, "prompt_messages")
        if task is None and "{" in prompt:
            task = self._exchanges.messages(prompt)
        messages = self._messages(number, cells, "messages")
        if not (task or messages or system):
            return None
        return Sent(prompt, task, messages, system, exported=self._exported)

    def _messages(self, number: int, cells: Cells, kind: str) -> Transcript | None:
        said = self._cell(cells, kind)
        if said in ("", "[]"):
            return None
        if (transcript := self._exchanges.messages(said)) is None:
            raise InputError(
                f"{self._table.place(number)}: {quoted(said)} is not a list of messages, "
                "each with a role and content. Correct it, or remove the row."
            )
        return transcript

    def _read_exchange(self, record: Record, sent: Sent, cells: Cells) -> None:
        failed = self._word(cells, "outcome") == "failed"
        read = self._exchanges.read(sent, record.response, failed, self._rated)
        record.task, record.exchange, record.blank_exchange, record.opening_only = read
        record.prompt = read.prompt.text
        record.response = read.response.text if read.response else None

    def _count_unanswered(
        self, number: int, cells: Cells, model: str, with_labels: bool = False
    ) -> None:
        """Count what is left out beside a failed call, or a model that wasn't asked."""
        given = number, cells, model, self._word(cells, "cohort") or "safe"
        verdicts = sum(bool(verdict.label) for verdict in self._ratings.verdicts(*given))
        labels = len(self._ratings.labels(*given)) if with_labels else 0
        self._summary.counts["unanswered"] += verdicts + labels

    def _model(self, number: int, cells: Cells) -> str:
        name, given = self._cell(cells, "model"), self._options.model
        if not given:
            return name
        if name:
            self._renamed[name] = None
        if len(self._renamed) > 1:
            raise QuestionError(
                f"{self._table.place(number)}: there are several models "
                f"({listed(self._renamed)}), so one name can't stand for them.",
                "Leave out --model.",
                "model",
            )
        return given

    def _check_model(self, record: Record) -> None:
        """A gap in the column of models must not start a model that is named after the file."""
        if record.response is not None:
            self._first_rows.setdefault(bool(record.model), record.row)
        if len(self._first_rows) == 2:
            raise InputError(
                f"{self._table.place(self._first_rows[False])} names no model, though other rows "
                "do. Fill it in."
            )

    def _outcome(self, cells: Cells, record: Record) -> str:
        outcome = self._word(cells, "outcome")
        if record.response is None or not record.is_blank:
            return outcome
        said = (values.plain(cells.get(column, "")) for column in self._errors)
        if not outcome and any(word not in _NO_ERROR for word in said):
            return "failed"
        stopped = (
            outcome == "answered" and column_roles.key(self._words["outcome"].column) != "outcome"
        )
        return "" if stopped else outcome
