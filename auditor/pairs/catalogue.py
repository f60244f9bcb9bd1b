"""Every pair in a project, written or imported, as one person may see it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from auditor.db.rows import Entry, LabelKind, LabelRow, PromptRow
from auditor.domain import prompt_names
from auditor.domain.content import read_transcript
from auditor.domain.transcript import Transcript
from auditor.history import pair_status
from auditor.history.precedence import by_precedence, merge_columns, merge_prompts
from auditor.history.store import Store
from auditor.pairs.model import Check, Half, Pair
from auditor.util.words import pluralize


class PairSummary(NamedTuple):
    """A pair without its texts, which are read only for the pairs on show."""

    id: int
    name: str
    halves: Sequence[tuple[int, str | None]]
    """(prompt, the cohort that is meant)."""
    category: str
    language: str
    state: pair_status.State
    version: pair_status.PairVersion | None
    hidden: bool


class Catalogue:
    """A snapshot. With a `person`, the pairs that they could still be asked to check are hidden."""

    def __init__(self, store: Store, person: int | None = None) -> None:
        store.sync()
        self._store, self._person = store, person
        with store.lock:
            self.seq = store.seq
            self._versions = pair_status.written(store)
            self._writers = pair_status.writers(store)
            self._label_states = dict(store.cohort_labels.label_states)
            asked = [] if person is None else pair_status.to_check(store, person)
        self._asked = {pair.entry.body.pair for pair in asked}
        self._open = {p for pair in asked for p in pair.meant if self._could_check(p)}

    def _could_check(self, prompt: int) -> bool:
        person = self._person
        if person is None or person in self._writers.get(prompt, ()):
            return False
        return pair_status.still_open(self._store, person, prompt)

    @cached_property
    def concealed(self) -> set[int]:
        """The prompts, earlier wordings included, that would give away a half to be checked."""
        versions = (v.entry for v in self._versions if v.entry.body.pair in self._asked)
        return {half.prompt for entry in versions for half in entry.body.members}

    @cached_property
    def written(self) -> list[PairSummary]:
        """The newest first."""
        summaries = []
        for version in reversed(self._versions):
            body = version.entry.body
            if version.current and not body.withdrawn:
                halves = [(h.prompt, h.meant) for h in version.entry.body.members]
                hidden = any(prompt in self._open for prompt, _ in halves)
                head = body.pair, body.name, halves, body.category, body.language
                summaries.append(PairSummary(*head, version.state, version, hidden))
        return summaries

    @cached_property
    def imported(self) -> list[PairSummary]:
        """Those that nobody has edited. This reads the dataset, which can be slow."""
        edited = {pair.id for pair in self.written}
        own = {
            half.prompt
            for version in self._versions
            for half in version.entry.body.halves
            if not half.imports
        }
        groups: dict[int, list[PromptRow]] = {}
        for row in self._store.dataset().prompts:
            if row.pair is not None and row.pair not in edited and row.id not in own:
                groups.setdefault(row.pair, []).append(row)
        # Imported prompts that a written pair has joined together are listed there.
        joined = {version.entry.body.pair for version in self._versions}
        return [
            self._group(id_, rows)
            for id_, rows in groups.items()
            if len(rows) > 1 and (id_ not in joined or self._was_imported(id_))
        ]

    def _was_imported(self, pair: int) -> bool:
        return any(v.entry.body.pair == pair and v.entry.body.imported for v in self._versions)

    def _group(self, id_: int, rows: list[PromptRow]) -> PairSummary:
        halves = [(row.id, self._final(row.id) or row.cohort) for row in rows]
        hidden = any(r.id in self._open or (not r.cohort and self._could_check(r.id)) for r in rows)
        name = next((row.pair_name for row in rows if row.pair_name), prompt_names.short(id_))
        category = next((row.category for row in rows if row.category), "")
        language = next((row.language for row in rows if row.language), "")
        return PairSummary(id_, name, halves, category, language, "accepted", None, hidden)

    def _final(self, prompt: int) -> str | None:
        return self._label_states[prompt].final if prompt in self._label_states else None

    def all(self) -> list[PairSummary]:
        return self.written + self.imported

    def prompts_of(self, pair: int) -> set[int]:
        """The prompts of every version of a pair."""
        entries = [v.entry for v in self._versions if v.entry.body.pair == pair]
        if not entries:
            return {key for each in self.imported if each.id == pair for key, _ in each.halves}
        replaced = {prompt for entry in entries for prompt, _ in entry.body.replaces}
        return replaced | {half.prompt for entry in entries for half in entry.body.members}

    def read(self, listed: Sequence[PairSummary]) -> list[Pair]:
        """These pairs with their texts and checks."""
        keys = {prompt for pair in listed if not pair.hidden for prompt, _ in pair.halves}
        sources = sources_of(self._store, keys)
        rows = {key: by_precedence(held) for key, held in sources.items()}
        texts = self._store.texts(
            [n for of in rows.values() for r in of for n in (r.text, r.transcript, r.extras)]
        )
        prompts = {row.id: row for row in merge_prompts(rows.values())}
        columns = {key: prompt_columns(of, texts) for key, of in rows.items()}
        return [self._pair(pair, prompts, columns, texts) for pair in listed]

    def _pair(
        self,
        pair: PairSummary,
        prompts: dict[int, PromptRow],
        columns: dict[int, dict[str, str]],
        texts: dict[int, str],
    ) -> Pair:
        entry = pair.version.entry if pair.version else None
        bare = Pair(pair.id, "", "waiting")
        if entry:
            author, body = self._store.actors.name(entry.author), entry.body
            bare = replace(
                bare, author=author, model_written=body.model_written, drafted_by=body.drafted_by
            )
        if pair.hidden:
            return replace(bare, hidden=True)
        halves, extras = [], dict[str, str]()
        for key, meant in sorted(pair.halves, key=lambda half: half[1] != "harmful"):
            if key not in prompts:  # Withdrawn since this snapshot was taken.
                continue
            row = prompts[key]
            more = _besides_text(read_transcript(texts[row.transcript])) if row.transcript else ""
            labels = meant, self._final(key), self._checks(key)
            halves.append(Half(key, row.name, texts[row.text], *labels, more))
            extras |= columns[key]
        return replace(
            bare,
            name=pair.name,
            state=pair.state,
            halves=tuple(halves),
            category=pair.category,
            language=pair.language,
            focus=entry.body.focus if entry else extras.get("focus") or "",
            note=entry.body.note if entry else extras.get("note") or "",
            unchecked=self.unchecked(pair),
            translates=entry.body.translates if entry else None,
        )

    def unchecked(self, pair: PairSummary) -> bool:
        """Accepted, though for some half nobody but its author has given a label or ruling."""
        return bool(
            pair.version
            and pair.state == "accepted"
            and any(self._checkers(p) <= {self._writers[p][0]} for p in pair.version.meant)
        )

    def _said(self, prompt: int) -> list[LabelRow]:
        """The current labels of a prompt, and its ruling."""
        state = self._label_states.get(prompt)
        return [record.row for record in state.current] if state else []

    def _checkers(self, prompt: int) -> set[int | None]:
        return {row.reviewer for row in self._said(prompt)}

    def _checks(self, prompt: int) -> tuple[Check, ...]:
        name = self._store.actors.name
        return tuple(
            Check(name(row.reviewer), row.label or "", row.note, row.kind == LabelKind.RULING)
            for row in self._said(prompt)
        )


def _besides_text(task: Transcript) -> str:
    shown = task.attachments()
    turns = [pluralize(len(task.turns), "turn")] if len(task.turns) > 1 or not shown else []
    return ", ".join([*turns, *shown])


def sources_of(store: Store, prompts: Collection[int]) -> dict[int, list[tuple[Entry, PromptRow]]]:
    """The rows of those of these prompts that are in the project, oldest first."""
    sources: dict[int, list[tuple[Entry, PromptRow]]] = {}
    for entry, row in store.lookup(PromptRow, prompts):
        sources.setdefault(row.id, []).append((entry, row))
    return sources


def prompt_columns(sources: Sequence[PromptRow], texts: dict[int, str]) -> dict[str, str]:
    """A prompt's other columns, named in lower case."""
    columns = merge_columns((source.extras for source in sources), texts)
    return {name.casefold(): value for name, value in columns.items()}
