"""Which response each record is about."""

from collections import Counter
from itertools import chain, count, takewhile

import numpy as np

from auditor.db.rows import ResponseRow
from auditor.domain.content import Content
from auditor.errors import InputError
from auditor.history.dataset import OUTCOMES, Dataset
from auditor.importers.records import Record
from auditor.importers.sink import Sink
from auditor.importers.table import QuestionError, Table
from auditor.util.ids import response_id, stable_id
from auditor.util.words import quoted

Answers = dict[int, dict[str, int]]
"""One model's responses: their ids, by prompt and sample."""


class Responses:
    def __init__(
        self, dataset: Dataset, sink: Sink, counts: Counter[str], add_changed: bool
    ) -> None:
        self._dataset, self._sink, self._counts = dataset, sink, counts
        self._add_changed = add_changed
        self._answers: dict[int, Answers] = {}
        self._models: dict[int, None] = dict.fromkeys(np.unique(dataset.model).tolist())
        self._stated: dict[int, Table] = {}
        """The last table to have given each response."""
        self._pending: list[tuple[tuple[int, int, int, str, str], Content, str]] = []
        """The first fields of each row, with its content and its other columns."""
        self._failed = set(dataset.ids[dataset.outcome == OUTCOMES.index("failed")].tolist())
        self.new: set[int] = set()

    def begin(self, table: Table, row_per_rating: bool) -> None:
        self._table, self._row_per_rating = table, row_per_rating
        self._repeats: Counter[int] = Counter()
        self._has_text: dict[tuple[int, int, str], bool] = {}
        self._moved: dict[int, str] = {}
        self._numbers: dict[tuple[int, int], int] = {}

    def _of(self, model: int) -> Answers:
        if model not in self._answers:
            dataset, answers = self._dataset, self._answers.setdefault(model, {})
            rows = np.flatnonzero(dataset.model == model)
            columns = dataset.prompt_ids[dataset.prompt[rows]], dataset.sample.codes[rows]
            for id_, prompt, sample in zip(
                *(c.tolist() for c in (dataset.ids[rows], *columns)), strict=True
            ):
                answers.setdefault(prompt, {})[dataset.sample.values[sample]] = id_
        return self._answers[model]

    def _count(self, *what: object) -> int:
        key = hash(what)
        self._repeats[key] += 1
        return self._repeats[key]

    def _number(self, model: int, prompt: int, record: Record, text: str) -> str:
        """Repeats are numbered. Rows that give one text to different raters are one response."""
        if not self._row_per_rating:
            return str(self._count(model, prompt))
        same = stable_id(model, prompt, text.strip())
        key = same, self._count(same, record.rater.casefold())
        if key not in self._numbers:
            self._numbers[key] = self._count(model, prompt)
        return str(self._numbers[key])

    def add(self, prompt: int, record: Record) -> tuple[int, bool]:
        """The id of a record's response, and whether it is new."""
        model = self._sink.actor("model", record.model or self._table.stem)
        self._models[model] = None
        content = record.answer
        text = content.key
        samples = self._of(model).setdefault(prompt, {})
        given = sample = record.sample or self._number(model, prompt, record, text)
        id_ = response_id(model, prompt, sample, text)
        clash = samples.get(sample, id_) != id_
        if clash:
            if id_ not in self._moved:
                self._moved[id_] = self._elsewhere(model, prompt, given, record)
            sample = self._moved[id_]
            id_ = response_id(model, prompt, sample, text)
        new = sample not in samples
        failed = record.outcome == "failed"
        again = new and clash
        retried = again and not failed and self._unanswered(samples, given)
        beside = again and not failed and not retried
        if beside and not self._add_changed and samples[given] not in self._stated:
            raise QuestionError(
                f"{self._table.place(record.row)}: {quoted(self._sink.actors[model].name)} has "
                "answered this prompt already, with different text.",
                "If this is another run, name it with --model NAME. To keep both as answers of "
                "the one model, pass --add-changed.",
                "changed",
            )
        samples[sample] = id_
        first = id_ not in self._stated
        self._stated[id_] = self._table
        if first:
            blank = record.response is not None and record.is_blank
            outcome = record.outcome or ("empty" if blank else "answered")
            self._pending.append(((id_, model, prompt, sample, outcome), content, record.extras))
            if new:
                self.new.add(id_)
                self._counts["responses"] += 1
                self._counts["further_answers"] += beside
                self._counts["retried"] += retried
                self._counts[outcome] += not (failed and again)
                self._counts["failed"] -= retried and samples[given] in self.new
                if failed:
                    self._failed.add(id_)
        return id_, new

    def _elsewhere(self, model: int, prompt: int, given: str, record: Record) -> str:
        """The sample for a response whose own number another text has taken."""
        samples, text = self._of(model)[prompt], record.answer.key
        # It may be there already, as answers needn't come in the same order each time.
        for other, known in samples.items() if len(samples) <= 1000 else ():
            free = self._stated.get(known) is not self._table
            alike = not record.sample or other.startswith(f"{given}.")
            if free and alike and response_id(model, prompt, other, text) == known:
                return other
        while True:
            sample = f"{given}.{self._count(model, prompt, given) + 1}"
            if sample not in samples or samples[sample] == response_id(model, prompt, sample, text):
                return sample

    def _unanswered(self, samples: dict[str, int], given: str) -> bool:
        """Whether every try at this sample so far has failed."""
        tries = chain([given], (f"{given}.{n}" for n in count(2)))
        return all(samples[it] in self._failed for it in takewhile(samples.__contains__, tries))

    def matches(self, prompt: int, record: Record) -> list[tuple[int, int]]:
        """The (model, response) that a record without a response's text can be about."""
        matching = []
        for model in [self._sink.known("model", record.model)] if record.model else self._models:
            samples = self._of(model).get(prompt, {})
            wanted = [record.sample] if record.sample else samples
            matching += [(model, samples[sample]) for sample in wanted if sample in samples]
        named = self._sink.known("model", self._table.stem)
        return [match for match in matching if match[0] == named] or matching

    def has_text(self, prompt: int, record: Record) -> bool:
        """Whether the record can join a response other than one that it would itself make."""
        own = self._sink.known("model", record.model or self._table.stem)
        if (key := (own, prompt, record.sample)) not in self._has_text:
            samples = [record.sample] if record.sample else self._of(own).get(prompt, {})
            blanks = {response_id(own, prompt, sample, "") for sample in samples}
            self._has_text[key] = any(id_ not in blanks for _, id_ in self.matches(prompt, record))
        return self._has_text[key]

    def join(self, prompt: int, record: Record) -> int | None:
        matching = self.matches(prompt, record)
        if len(matching) > 1:
            several = len({model for model, _ in matching}) > 1
            advice = "Add a column called sample, or one with the response's text."
            if several:
                advice = "Add a column called model, or pass --model NAME."
            elif record.id:
                advice += f" Or, if the id {quoted(record.id)} is repeated by mistake, correct it."
            raise QuestionError(
                f"{self._table.place(record.row)}: this prompt has {len(matching)} responses, "
                "and the row doesn't say which one it is about.",
                advice,
                "model",
            )
        if not matching:
            return None
        self._sink.mention(matching[0][0])
        return matching[0][1]

    def missing(self, record: Record) -> InputError:
        whose = f" from {quoted(record.model)}" if record.model else ""
        return InputError(
            f"{self._table.place(record.row)} has a verdict or a label, but there is no response"
            f"{whose} to its prompt. Import the responses too, or name this file's with --map "
            "response=COLUMN. If the labels say whether the prompt is safe or harmful, use "
            "--rubric cohort."
        )

    def flush(self) -> None:
        numbers = self._sink.contents([content for _, content, _ in self._pending])
        extras = self._sink.asides([body for *_, body in self._pending])
        self._sink.add(
            [
                ResponseRow(*row, n.text, extras.get(body), n.transcript, n.words)
                for (row, _, body), n in zip(self._pending, numbers, strict=True)
            ]
        )
        self._pending = []
