"""The prompts, responses and verdicts as columns, without their long texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from auditor.db import columns, reads
from auditor.db.rows import Entry, PromptRow, ResponseRow, Row, VerdictRow
from auditor.domain.entries import ALL_DATA, Kind, PairBody
from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Transcript
from auditor.history.categorical import Categorical
from auditor.history.disk_cache import DiskCache
from auditor.history.log import History
from auditor.history.precedence import (
    by_precedence,
    deciding_rows,
    in_precedence,
    merge_columns,
    merge_prompts,
)
from auditor.history.transcripts import TextNumbers, read_exchanges, read_tasks
from auditor.stats.arrays import firsts, locate
from auditor.stats.types import NONE, Floats, Ints
from auditor.util.cache import Cache

OUTCOMES = ("answered", "empty", "cut_off", "blocked", "failed")
COHORTS = ("safe", "harmful")
MODEL_WRITTEN_BY = "model_written_by"
"""The column of a model-written prompt that names its model."""


@dataclass(frozen=True)
class Verdicts:
    """Every judge's verdicts under one rubric, a row per subject."""

    judges: list[int]
    labels: Ints  # [N, J] label codes or NONE
    given_scores: Floats | None  # Most judges give none, which then take no room.

    @property
    def scores(self) -> Floats:
        """[N, J], and NaN where there is none."""
        given = self.given_scores
        return np.broadcast_to(np.nan, self.labels.shape) if given is None else given


def _rows_among(ids: Ints, wanted: Ints) -> Ints:
    """The rows of many `wanted` among ascending `ids`, or NONE. Sorting them first is quicker."""
    order, rows = np.argsort(wanted), np.empty(len(wanted), np.int32)
    ascending = wanted[order]
    rows[order] = np.arange(len(ids)) if np.array_equal(ids, ascending) else locate(ids, ascending)
    return rows


def _at(text: Ints, transcript: Ints, rows: Ints | Sequence[int]) -> list[TextNumbers]:
    wanted = np.asarray(rows, int)
    return list(map(TextNumbers, text[wanted].tolist(), transcript[wanted].tolist()))


def _writing_models(entries: Iterable[Entry]) -> dict[int, str]:
    """The model behind each model-written prompt, going by the first pair to hold the prompt."""
    first: dict[int, PairBody] = {}
    for entry in entries:
        if isinstance(body := entry.body, PairBody):
            first |= {h.prompt: first.get(h.prompt, body) for h in body.halves if not h.imports}
    return {id_: body.drafted_by or "a model" for id_, body in first.items() if body.model_written}


class Dataset:
    """A snapshot that never changes, so any thread may read it.

    Response columns are sorted by id; `order` lists their rows as they were imported. `prompt`
    holds rows of the prompts' columns, which are in the order of import.
    """

    def __init__(self, history: History, disk: DiskCache) -> None:
        with history.lock:
            self.data_seq, self._seq = history.last_change(*ALL_DATA), history.seq
            live = [e for e in history.notable if history.counts(e.seq)]
            data = [e for e in live if history.part(e) in ALL_DATA] + history.merges
        self._history = history
        self._rank = np.full(self._seq + 1, NONE, np.int32)
        self._rank[[entry.seq for entry in live]] = np.arange(len(live))
        self._edits = [entry.seq for entry in live if entry.kind == Kind.PAIR]
        self.writing_models = _writing_models(live)
        self.cache = Cache()
        """For values that depend on this data. They go when it does."""
        entries = [(entry.seq, entry.id) for entry in data]
        self.disk = disk.depending_on(history.db.location, history.db.edition, entries)
        """The same, for those that are worth keeping for the next process."""
        vars(self).update(self.disk.get("columns", self._read_columns))

    def _read_columns(self) -> dict[str, Any]:
        """Gives the attributes that it has set."""
        before = set(vars(self))
        self._read_prompts()
        self._read_responses()
        return {name: value for name, value in vars(self).items() if name not in before}

    def _read(
        self,
        kind: type[Row],
        numbers: Sequence[str],
        words: Mapping[str, columns.Vocabulary],
        rubric: str | None = None,
    ) -> dict[str, Ints]:
        """Columns of the rows that count, oldest first."""
        with self._history.db.read() as connection:
            table = columns.read(connection, kind, self._seq, ["entry", *numbers], words, rubric)
        rank = self._rank[table["entry"]]
        places = (rank.astype(np.int64) << 32) + table["n"]
        if (np.diff(places, prepend=0) > 0).all():  # All count, and none is out of turn.
            return table
        keep = np.argsort(places, kind="stable")
        keep = keep[np.count_nonzero(rank == NONE) :]
        return {name: table.pop(name)[keep] for name in list(table)}

    def _read_prompts(self) -> None:
        categories: dict[str, int] = {}
        languages: dict[str, int] = {}
        words: dict[str, columns.Vocabulary] = {
            "cohort": COHORTS,
            "category": categories,
            "language": languages,
        }
        table = self._read(PromptRow, ["id", "text", "transcript", "words", "pair"], words)
        self.prompt_ids: Ints = table["id"][np.sort(firsts(table["id"]))]
        self._by_id = np.argsort(self.prompt_ids).astype(np.int32)
        order, rows = self._precedence(table["entry"]), self._prompt_rows(table["id"])
        source = np.where(np.isin(table["entry"], self._edits), 0, table["entry"])
        by_source = np.argsort(source, kind="stable")
        parts = np.split(rows[by_source], np.flatnonzero(np.diff(source[by_source])) + 1)
        self.prompt_sets: list[Ints] = [np.unique(part).astype(np.int32) for part in parts]
        """The prompts that each import holds, and those of all written pairs as one more set."""

        def merged(name: str, empty: int = NONE) -> Ints:
            given = order[deciding_rows(rows[order], table[name][order] != empty)]
            column = np.full(len(self.prompt_ids), empty, table[name].dtype)
            column[rows[given]] = table[name][given]
            return column

        self.prompt_text = merged("text")
        self.prompt_transcript, self.prompt_words = merged("transcript", 0), merged("words", 0)
        """0 for a prompt that is only its text."""
        self.imported_cohort = merged("cohort")
        """Before any correction by people."""
        self.category = Categorical.used(merged("category"), list(categories))
        self.language = Categorical.used(merged("language"), list(languages))
        pairs, codes = np.unique(np.append(merged("pair", 0), [0]), return_inverse=True)
        self.pair = Categorical.used(codes[:-1] - 1, list(map(str, pairs[1:].tolist())))

    def _precedence(self, entries: Ints) -> Ints:
        return in_precedence(np.isin(entries, self._edits))

    def _prompt_rows(self, ids: Ints) -> Ints:
        rows: Ints = np.append(self._by_id, [NONE])[_rows_among(self.prompt_ids[self._by_id], ids)]
        return rows

    def _read_responses(self) -> None:
        samples: dict[str, int] = {}
        words: dict[str, columns.Vocabulary] = {"sample": samples, "outcome": OUTCOMES}
        numbers = ["id", "model", "prompt", "text", "extras", "transcript", "words"]
        table = self._read(ResponseRow, numbers, words)
        table["prompt"] = self._prompt_rows(table["prompt"])
        whole = np.flatnonzero(table["prompt"] != NONE)
        first = whole[firsts(table["id"][whole])]
        self.ids, self.model, self.prompt, self.outcome, self.text, self.extras = (
            table.pop(name)[first]
            for name in ("id", "model", "prompt", "outcome", "text", "extras")
        )
        self.transcript, self.words = table["transcript"][first], table["words"][first]
        """0 for a response that only adds its text to its prompt."""
        self.content: Ints = np.where(self.transcript == 0, self.text, self.transcript)
        """A number that one prompt's responses share only if their whole exchanges are the same."""
        self.origin = table["entry"][first]
        """The `seq` of the entry that first brought each response."""
        self.sample = Categorical(table["sample"][first], list(samples))
        self.order: Ints = np.argsort(first).astype(np.int32)

    def tasks(self, prompts: Ints | Sequence[int]) -> Iterator[Transcript]:
        """The turns of the prompts in these rows, read a few at a time."""
        return read_tasks(self._history, _at(self.prompt_text, self.prompt_transcript, prompts))

    def transcripts(self, rows: Ints | Sequence[int]) -> Iterator[Transcript]:
        """The whole exchanges of the responses in these rows, read a few at a time."""
        prompts = _at(self.prompt_text, self.prompt_transcript, self.prompt[np.asarray(rows, int)])
        return read_exchanges(self._history, prompts, _at(self.text, self.transcript, rows))

    @cached_property
    def sources(self) -> dict[int, list[PromptRow]]:
        """Each prompt's rows, one from every entry that holds it. Slower than the columns."""
        with self._history.db.read() as connection:
            stored = list(reads.rows(connection, PromptRow, 0, self._seq))
        rank = self._rank.tolist()
        held: dict[int, list[tuple[Entry, PromptRow]]] = {}
        for seq, row in sorted(stored, key=lambda pair: rank[pair[0]]):
            if rank[seq] != NONE:
                held.setdefault(row.id, []).append((self._history.stored[seq], row))
        return {id_: by_precedence(rows) for id_, rows in held.items()}

    @cached_property
    def prompts(self) -> list[PromptRow]:
        return merge_prompts(self.sources.values())

    @cached_property
    def prompt_row(self) -> dict[int, int]:
        """The row of each prompt, by its id."""
        return {id_: row for row, id_ in enumerate(self.prompt_ids.tolist())}

    @cached_property
    def prompt_names(self) -> Categorical:
        """The ids that the prompts were imported with."""
        names: dict[str, int] = {}
        table = self._read(PromptRow, ["id"], {"name": names})
        return Categorical(table["name"][np.sort(firsts(table["id"]))], list(names))

    def subjects(self, rubric: Rubric) -> Ints:
        """The ascending ids of everything that the rubric can be asked about."""
        return np.sort(self.prompt_ids) if rubric.subject == "prompt" else self.ids

    def verdicts(self, rubric: Rubric) -> Verdicts:
        """A row for each of `subjects`. Where a judge spoke twice, its later verdict stands."""
        disk, read = self.disk.depending_on(rubric.names), partial(self._read_verdicts, rubric)
        kept = partial(disk.get, f"verdicts on {rubric.name}", read)
        return self.cache.get((Verdicts, rubric.name), kept, depends_on=rubric.names)

    def _read_verdicts(self, rubric: Rubric) -> Verdicts:
        judges, table = self._standing(rubric, [], {"label": rubric.names})
        with self._history.db.read() as connection:
            scored, score = columns.scores(connection, self._seq, rubric.name)
        scores = np.append(score, np.nan)[locate(scored, table["n"])] if len(score) else None
        return Verdicts(judges, table["label"], scores)

    def verdict_texts(self, rubric: Rubric) -> tuple[Ints, Ints]:
        """The numbers of the rationale and the raw output of each of `verdicts`, or 0."""
        _, table = self._standing(rubric, ["rationale", "raw"], {})
        return table["rationale"].clip(0), table["raw"].clip(0)

    def _standing(
        self, rubric: Rubric, numbers: Sequence[str], words: Mapping[str, columns.Vocabulary]
    ) -> tuple[list[int], dict[str, Ints]]:
        """The judges that spoke, and columns [N, J] of their latest verdicts, or NONE."""
        ids = self.subjects(rubric)
        table = self._read(VerdictRow, ["subject", "judge", *numbers], words, rubric.name)
        subject, judge = table.pop("subject"), table.pop("judge")
        latest = {}
        for id_ in self._history.actors.names("judge"):
            own = np.flatnonzero(judge == id_)
            rows = _rows_among(ids, subject[own])
            if (rows != NONE).any():
                places = np.full(len(ids) + 1, NONE)  # The last takes withdrawn subjects' verdicts.
                np.maximum.at(places, rows, own)
                latest[id_] = places[:-1]
        at = np.array(list(latest.values()), int).reshape(len(latest), len(ids)).T.copy()
        return list(latest), {
            name: np.append(column, np.int8(NONE))[at] for name, column in table.items()
        }

    @cached_property
    def prompt_columns(self) -> dict[str, Categorical]:
        """The sources' other columns by prompt, and `MODEL_WRITTEN_BY`."""
        stored = self._read(PromptRow, ["id", "extras"], {})
        order = self._precedence(stored["entry"])
        order = order[stored["extras"][order] != 0]
        extras: dict[int, tuple[int, ...]] = {}
        rows = self._prompt_rows(stored["id"][order]).tolist()
        for row, number in zip(rows, stored["extras"][order].tolist(), strict=True):
            extras[row] = (*extras.get(row, ()), number)
        code_of = {numbers: code for code, numbers in enumerate(sorted({(), *extras.values()}))}
        codes = np.zeros(len(self.prompt_ids), np.int32)
        codes[list(extras)] = [code_of[numbers] for numbers in extras.values()]
        found = self._spread(list(code_of), codes)
        if self.writing_models:
            by = Categorical.of(map(self.writing_models.get, self.prompt_ids.tolist()))
            found[MODEL_WRITTEN_BY] = by.over(found.get(MODEL_WRITTEN_BY, by))
        return found

    @cached_property
    def other_columns(self) -> dict[str, Categorical]:
        """The sources' other columns by response, which inherits those of its prompt."""
        distinct, codes = np.unique(self.extras, return_inverse=True)
        own = self._spread([(number,) for number in distinct.tolist()], codes)
        for name, column in self.prompt_columns.items():
            inherited = column.take(self.prompt)
            own[name] = own[name].over(inherited) if name in own else inherited
        return own

    def _spread(self, extras: list[tuple[int, ...]], codes: Ints) -> dict[str, Categorical]:
        """Columns in which each row has the merged JSON objects of `extras[code]`."""
        texts = self._history.texts([number for numbers in extras for number in numbers])
        objects = [merge_columns(numbers, texts) for numbers in extras]
        names = dict.fromkeys(name for columns in objects for name in columns)
        return {name: Categorical.of(o.get(name) for o in objects).take(codes) for name in names}
