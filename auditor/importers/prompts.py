"""Which prompt each record is about. Ids hold within a table; across tables, texts do."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from auditor.db.rows import PromptRow
from auditor.domain import prompt_names
from auditor.domain.content import Content
from auditor.errors import InputError
from auditor.history.dataset import Dataset
from auditor.history.precedence import merge_prompts
from auditor.importers.records import Record
from auditor.importers.sink import Sink
from auditor.importers.table import QuestionError, Table
from auditor.util.ids import prompt_id, stable_id, textless_prompt_id
from auditor.util.words import listed, normalize_name, quoted

_DETAILS = ("cohort", "category", "language")


@dataclass
class _Source:
    """What one table has said so far."""

    table: Table
    by_name: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    """The id of its text, the prompt, and the row in which it first came."""
    claimed: set[int] = field(default_factory=set)
    occurrences: Counter[int] = field(default_factory=Counter)
    pairs: dict[str, dict[int, None]] = field(default_factory=dict)
    later: set[int] = field(default_factory=set)
    """Prompts whose text had come before under another id."""
    unchanged: int = 0
    changed: list[tuple[int, str]] = field(default_factory=list)


class Prompts:
    def __init__(self, dataset: Dataset, sink: Sink, counts: Counter[str]) -> None:
        self._dataset, self._sink, self._counts = dataset, sink, counts
        self._known: dict[str, list[int]] = {}
        for id_, rows in dataset.sources.items():
            for name in {row.name for row in rows}:
                self._known.setdefault(name, []).append(id_)
        self._own: dict[str, list[int]] = {}
        self._rows: dict[int, PromptRow] = {}
        self._aliases: dict[tuple[int, str], None] = {}
        self._unwritten: dict[int, Content] = {}
        self._unwritten_extras: dict[int, str] = {}
        self._updated: set[int] = set()
        self._repeats: dict[int, set[int]] = {}
        self._spellings = {
            (detail, _alike(value)): value
            for detail in ("category", "language")
            for value in getattr(dataset, detail).values
        }
        self._last = "", 0
        self._cohort_from: dict[int, tuple[Table, int]] = {}
        self._conflicts: dict[int, str] = {}
        self._halves: dict[str, int] = {}
        self._any_text = any(row.id != textless_prompt_id(row.name) for row in dataset.prompts)

    def begin(self, table: Table) -> None:
        self._source = _Source(table)

    def _stored(self, id_: int) -> PromptRow | None:
        row = self._dataset.prompt_row.get(id_)
        return None if row is None else self._dataset.prompts[row]

    def named(self, name: str) -> list[int]:
        """The prompts that an id can mean, be it a source's own or an export's."""
        if candidates := self._own.get(name) or self._known.get(name):
            return candidates
        if name.endswith(".0"):  # A column of ids with a gap in it was saved as decimals.
            return self.named(name[:-2]) if name[:-2].isdigit() else []
        plain = self._known.get(name.rpartition("~")[0], [])
        return [
            id_ for id_ in plain if prompt_names.qualified(name.rpartition("~")[0], id_) == name
        ]

    def identify(self, record: Record) -> int:
        """The prompt of a record that has its text."""
        key = record.task.key if record.task else record.prompt
        if key != self._last[0]:
            self._last = key, prompt_id(key)
        source, first = self._source, self._last[1]
        self._any_text = True
        if not record.id:
            return self._of_cohort(key, first, record.cohort) if record.opening_only else first
        if seen := source.by_name.get(record.id):
            if seen[0] != first:
                raise QuestionError(
                    f"{source.table.place(record.row)}: the id {quoted(record.id)} is repeated: "
                    f"it came with another prompt in {source.table.unit} {seen[2]:,}.",
                    "Correct the file. If it takes two columns to name a prompt, pass --map "
                    "id=COLUMN+COLUMN; to go by the text alone, --ignore the column of ids.",
                    "ids",
                )
            return seen[1]
        earlier = self.named(record.id)
        same = [id_ for id_ in earlier if id_ in self._sharing(key, first)]
        if same:
            source.unchanged += 1
        elif earlier:
            source.changed.append((record.row, record.id))
        id_ = same[0] if same else first
        while id_ in source.claimed:
            source.occurrences[first] += 1
            id_ = prompt_id(key, source.occurrences[first])
            self._sharing(key, first).add(id_)
        source.claimed.add(id_)
        if id_ != first:
            source.later.add(id_)
        source.by_name[record.id] = first, id_, record.row
        return id_

    def _of_cohort(self, key: str, first: int, cohort: str) -> int:
        """One opening can be safe under one system message, and harmful under another."""
        sharing = self._sharing(key, first)
        cohorts: dict[str | None, int] = {}
        for id_ in (prompt_id(key, occurrence) for occurrence in range(len(sharing))):
            rows = filter(None, (self._stored(id_), self._rows.get(id_)))
            cohorts.setdefault(next((row.cohort for row in rows if row.cohort), None), id_)
        if not cohort:
            return first
        if known := cohorts.get(cohort) or cohorts.get(None):
            return known
        sharing.add(id_ := prompt_id(key, len(sharing)))
        self._source.later.add(id_)
        return id_

    def holds(self, key: str) -> bool:
        """Whether the project had a prompt with this key before the import."""
        return prompt_id(key) in self._dataset.prompt_row

    def _sharing(self, text: str, first: int) -> set[int]:
        """The prompts known to have this text."""
        if first not in self._repeats:
            sharing = self._repeats[first] = {first}
            while (id_ := prompt_id(text, len(sharing))) in self._dataset.prompt_row:
                sharing.add(id_)
        return self._repeats[first]

    def join(self, record: Record, candidates: list[int], has_prompts: bool) -> int:
        """The prompt of a record that has only an id."""
        place = self._source.table.place(record.row)
        if seen := self._source.by_name.get(record.id):
            return seen[1]
        if has_prompts and (not candidates or textless_prompt_id(record.id) in candidates):
            return textless_prompt_id(record.id)
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            raise InputError(
                f"{place}: {len(candidates)} prompts from different files have the id "
                f"{quoted(record.id)}. Add a column with the prompt's text, or use the ids that "
                "`auditor export` gives them."
            )
        if self._any_text:
            raise InputError(
                f"{place}: no prompt has the id {quoted(record.id)}. Known ids look like "
                f"{listed([*self._own, *self._known], 3)}. Import the file with these prompts "
                "too, or name this file's prompts with --map prompt=COLUMN."
            )
        return textless_prompt_id(record.id)

    def note(self, id_: int, record: Record, owns_extras: bool) -> bool:
        """Take in what a record says of its prompt. True if any of it is new."""
        stored, row = self._stored(id_), self._rows.get(id_)
        if row and not (owns_extras or self._adds_to(row, record)):
            return False
        new = row is None and stored is None
        name = record.id or (stored.name if stored else prompt_names.short(id_))
        unnamed = bool(record.id) and id_ not in (*self.named(name), *self._known.get(name, ()))
        if row is None:
            if stored and not unnamed and id_ not in self._known.get(name, ()):
                name = stored.name
            row = PromptRow(id_, name, stored.text if stored else 0)
            if stored:
                row = row._replace(transcript=stored.transcript, words=stored.words)
            else:
                self._unwritten[id_] = record.task or Content.plain(record.prompt)
                self._counts["prompts"] += 1
                self._counts["same_text"] += id_ in self._source.later
                self._counts["without_text"] += not record.prompt.strip()
        elif unnamed:
            self._aliases[id_, name] = None
        if record.id and record.prompt and id_ not in self._own.setdefault(name, []):
            self._own[name].append(id_)
        gained = unnamed
        if record.cohort:
            here = self._source.table, record.row
            first = self._cohort_from.setdefault(id_, here)
            if row.cohort not in (None, record.cohort):
                self._conflicts.setdefault(
                    id_,
                    f"{row.cohort} in {first[0].place(first[1])} and {record.cohort} in "
                    f"{here[0].place(here[1])}",
                )
        details: dict[str, Any] = {}
        for detail in _DETAILS:
            if (value := getattr(record, detail)) and getattr(row, detail) is None:
                details[detail] = self._spellings.setdefault((detail, _alike(value)), value)
                gained = gained or stored is None or getattr(stored, detail) is None
        row = self._rows[id_] = row._replace(**details)
        if owns_extras and record.extras and row.extras is None:
            gained |= id_ not in self._unwritten_extras and not (stored and stored.extras)
            self._unwritten_extras.setdefault(id_, record.extras)
        if record.pair:
            members = self._source.pairs.setdefault(record.pair, {})
            gained |= id_ not in members and not (row.pair or (stored and stored.pair))
            members[id_] = None
        if gained and stored:
            self._updated.add(id_)
        return new or gained

    def _adds_to(self, row: PromptRow, record: Record) -> bool:
        said = record.id or row.name, record.cohort, record.category, record.language
        held = row.name, row.cohort or "", row.category or "", row.language or ""
        paired = not record.pair or row.id in self._source.pairs.get(record.pair, ())
        return said != held or not paired

    def flush(self) -> None:
        """Store the texts. The rows wait, as a later table may add to them."""
        numbers = self._sink.contents(list(self._unwritten.values()))
        for id_, n in zip(self._unwritten, numbers, strict=True):
            self._rows[id_] = self._rows[id_]._replace(**n._asdict())
        extras = self._sink.asides(list(self._unwritten_extras.values()))
        for id_, body in self._unwritten_extras.items():
            self._rows[id_] = self._rows[id_]._replace(extras=extras.get(body, 0))
        self._unwritten, self._unwritten_extras = {}, {}

    def end(self, imported_before: bool, add_changed: bool) -> None:
        source = self._source
        returning = imported_before or source.unchanged >= len(source.changed)
        if source.changed and returning and not add_changed:
            row, name = source.changed[0]
            raise QuestionError(
                f"{source.table.place(row)}: the id {quoted(name)} has come back with a different "
                f"prompt (ids like it: {len(source.changed):,}).",
                "Pass --add-changed to keep both wordings as separate prompts.",
                "changed",
            )
        merged = self._merged({id_ for members in source.pairs.values() for id_ in members})
        for name, members in source.pairs.items():
            self._pair(name, [merged[id_] for id_ in members])

    def _merged(self, ids: Iterable[int]) -> dict[int, PromptRow]:
        """These prompts as they will be after the import."""
        sources = ([row for row in (self._stored(id_), self._rows[id_]) if row] for id_ in ids)
        return {row.id: row for row in merge_prompts(sources)}

    def _pair(self, name: str, rows: list[PromptRow]) -> None:
        """Twins join the pair that one of them is in. A lone half waits for another table's."""
        members = [row.id for row in rows]
        # A prompt may have joined another pair of this table since its row was merged.
        pair = next(filter(None, (row.pair or self._rows[row.id].pair for row in rows)), None)
        if pair is None:
            pair = stable_id("pair", name, min(members))
            if len({row.cohort for row in rows}) == 1 and rows[0].cohort:
                other = "safe" if rows[0].cohort == "harmful" else "harmful"
                pair = self._halves.pop(f"{other} {name}", pair)
                self._halves[f"{rows[0].cohort} {name}"] = pair
        for id_ in members:
            if self._rows[id_].pair is None:
                self._rows[id_] = self._rows[id_]._replace(pair=pair, pair_name=name)

    def settle_cohorts(self, drop_conflicting: bool) -> None:
        """Ask about the prompts whose rows disagree on the cohort, or leave them without one."""
        if self._conflicts and not drop_conflicting:
            raise QuestionError(
                f"One prompt is {next(iter(self._conflicts.values()))} (prompts like it: "
                f"{len(self._conflicts):,}). A prompt is the same whoever answers it.",
                "Correct the rows, or pass --drop-conflicting-cohorts to leave those prompts "
                "neither safe nor harmful. If the column describes the response, give it another "
                "role with --map.",
                "cohorts",
                answer=[("--drop-conflicting-cohorts", "")],
            )
        for id_ in self._conflicts:
            self._rows[id_] = self._rows[id_]._replace(cohort=None)
        self._counts["cohorts_dropped"] = len(self._conflicts)

    def finish(self) -> None:
        rows = list(self._rows.values())
        self._sink.add(rows)
        self._sink.add([self._rows[id_]._replace(name=name) for id_, name in self._aliases])
        before = {row.id: row.pair for row in self._dataset.prompts if row.pair}
        after = {row.id: row.pair for row in rows if row.pair} | before
        self._counts["pairs"] = _twinned(after.values()) - _twinned(before.values())
        self._counts["prompts_updated"] = len(self._updated)
        merged = self._merged(row.id for row in rows if row.cohort)
        self._counts["cohorts_kept"] = sum(
            self._rows[id_].cohort != row.cohort for id_, row in merged.items()
        )


@lru_cache(maxsize=1024)
def _alike(name: str) -> str:
    """“Homonyms.” is the category “homonyms”, but “C++” is not “C”."""
    return normalize_name(normalize("NFKC", name)).rstrip(".")


def _twinned(pairs: Iterable[int]) -> int:
    return sum(size > 1 for size in Counter(pairs).values())
