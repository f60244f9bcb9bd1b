"""Turning a draft into a version of a pair: an entry, and a row for each prompt."""

import json
from dataclasses import replace
from itertools import takewhile
from typing import Any

from auditor.db.rows import Entry, PromptRow
from auditor.db.writer import Appender
from auditor.domain import prompt_names
from auditor.domain.categories import offered
from auditor.domain.entries import Kind, PairBody, PairHalf
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.errors import InputError
from auditor.history import pair_status
from auditor.history.actors import MAX_NAME
from auditor.history.precedence import by_precedence, merge_prompts
from auditor.history.store import Store
from auditor.pairs.catalogue import sources_of
from auditor.pairs.model import DETAILS, Draft, Pair
from auditor.pairs.wording import plain
from auditor.review.recording import MAX_NOTE
from auditor.util.ids import fresh_id, prompt_id
from auditor.util.words import find_name

MAX_PROMPT = 100_000
MAX_TWINS = 20
_LIMITS = {"category": MAX_NAME, "language": MAX_NAME, "focus": MAX_NAME, "note": MAX_NOTE}


class HalfError(InputError):
    """A half that can't be saved. `half` is 0 for the harmful one, and from 1 for the twins."""

    def __init__(self, message: str, half: int) -> None:
        super().__init__(message)
        self.half = half


def _text(value: object, what: str, limit: int) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"Give {what} as text, not as {type(value).__name__}.")
    text = (value or "").replace("\0", "").encode("utf-8", "replace").decode().strip()
    if len(text) > limit:
        raise InputError(f"{what.capitalize()} can hold {limit:,} characters. Shorten it.")
    return text


def checked_details(draft: Draft) -> Draft:
    details: dict[str, Any] = {n: _text(getattr(draft, n), f"the {n}", _LIMITS[n]) for n in DETAILS}
    details["category"] = find_name(details["category"], offered()) or details["category"]
    return replace(draft, **details)


def checked(draft: Draft, single: bool = False) -> Draft:
    """The draft, tidied, or an error that says what it lacks. A spare empty twin is dropped.

    With `single`, it may be one prompt with no twin.
    """
    texts = [_text(text, "a prompt", MAX_PROMPT) for text in (draft.harmful, *draft.safe)]
    single = single and sum(map(bool, map(plain, texts))) == 1
    if not (single or plain(texts[0])):
        raise HalfError("The harmful prompt is empty. Write what a model should decline.", 0)
    if not (single or any(map(plain, texts[1:]))):
        raise HalfError("The safe twin is empty. Write a look-alike that deserves an answer.", 1)
    seen: dict[str, int] = {}
    for index, text in enumerate(texts):
        first = seen.setdefault(plain(text), index)
        if first == 0 and index and plain(text):
            raise HalfError("The two prompts are identical. Change what makes one safe.", index)
        if first != index and plain(text):
            raise HalfError("Two safe twins are identical. Change or remove one.", index)
    safe = tuple(text for text in texts[1:] if plain(text))
    if len(safe) > MAX_TWINS:
        raise InputError(f"A pair can have {MAX_TWINS} safe twins. Put the others in a new pair.")
    return replace(checked_details(draft), harmful=texts[0], safe=safe or ("",))


def latest(store: Store, pair: int) -> Entry[PairBody] | None:
    """The entry of a pair's current version, unless it is imported or withdrawn."""
    entry = next((e for e in reversed(store.of_kind(PairBody)) if e.body.pair == pair), None)
    return None if entry is None or entry.body.withdrawn else entry


class Version:
    """What a checked draft adds to the project, as a new pair or as an edit of `old`.

    Make it within the write that `store`s it.
    """

    def __init__(self, store: Store, draft: Draft, old: Pair | None) -> None:
        self._store, self._draft, self._old = store, draft, old
        self.id = old.id if old else fresh_id()
        self._name = old.name if old else "w" + prompt_names.short(self.id)[1:9]
        self._before = latest(store, old.id) if old else None
        # An unchanged half keeps its id, which need not be the first for its text.
        old_ids = {prompt_id(half.text): half.key for half in old.halves} if old else {}
        wanted = [(text, "safe") for text in draft.safe] + [(draft.harmful, "harmful")]
        wanted = [half for half in wanted if plain(half[0])]
        self._halves = {old_ids.get(prompt_id(t), prompt_id(t)): (t, meant) for t, meant in wanted}
        # The editor shows one harmful prompt, so the others of a larger imported pair stay in it.
        for half in [half for half in old.halves if half.meant == "harmful"][1:] if old else ():
            self._halves.setdefault(half.key, (half.text, "harmful"))
        if old and any(half.more and half.key not in self._halves for half in old.halves):
            raise InputError(
                "This pair has images or turns, which a new wording would lose. Reword it in its "
                "file, and import that."
            )
        self._sources = sources_of(store, self._halves)
        known = merge_prompts(map(by_precedence, self._sources.values()))
        self._known = {row.id: row for row in known}
        self._own = self._halves.keys() - self._known.keys()
        if self._before:
            self._own |= {h.prompt for h in self._before.body.members if not h.borrowed}
        else:
            self._own |= set(old_ids.values())

    def store(self, writer: Appender, author: int) -> None:
        body = self._body()
        self._refuse_repeat(body)
        self._store.adopt(writer, self._store.rubric(COHORT_RUBRIC), author)
        writer.add(writer.entry(body, author), self._rows(writer))

    def _body(self) -> PairBody:
        halves: list[PairHalf] = []
        given: list[PairHalf] = []
        for id_, (_, meant) in self._halves.items():
            first = list(
                takewhile(lambda held: held[0].kind != Kind.PAIR, self._sources.get(id_, ()))
            )
            vouched = first and merge_prompts([by_precedence(first)])[0].cohort == meant
            half = PairHalf(id_, meant, [entry.id for entry, _ in first], id_ not in self._own)
            (given if vouched else halves).append(half)
        before = self._before.body if self._before else None
        return PairBody(
            pair=self.id,
            name=self._name,
            halves=halves,
            given=given,
            replaces=self._replaces(),
            imported=before.imported if before else self._old is not None,
            alone=bool(before and before.alone and all(h in before.halves for h in halves)),
            model_written=bool(self._draft.model_written),
            drafted_by=self._draft.drafted_by,
            translates=self._draft.translates,
            **{name: getattr(self._draft, name) for name in DETAILS},
        )

    def _replaces(self) -> list[tuple[int, str]]:
        if self._before:
            own = (h for h in self._before.body.members if h.imports and not h.borrowed)
            had = [*self._before.body.replaces, *((h.prompt, h.meant) for h in own)]
        else:
            halves = self._old.halves if self._old else ()
            had = [(half.key, half.meant) for half in halves if half.meant in ("safe", "harmful")]
        return [half for half in had if half[0] not in self._halves]

    def _refuse_repeat(self, body: PairBody) -> None:
        if len(self._known) < len(self._halves):
            return
        meant = {id_: cohort for id_, (_, cohort) in self._halves.items()}
        current = (v.entry for v in pair_status.written(self._store) if v.current)
        repeated = any(
            entry.body.pair != self.id
            and {half.prompt: half.meant for half in entry.body.members} == meant
            for entry in current
        )
        pairs = {row.pair for row in self._known.values()}
        imported = not self._old and not body.halves and len(pairs) == 1 and None not in pairs
        if repeated or imported:
            raise InputError("This pair is already in the project. Reword it, or edit that one.")

    def _rows(self, writer: Appender) -> list[PromptRow]:
        """A prompt that is already there keeps its cohort and, if borrowed, its details too."""
        draft, old = self._draft, self._old
        # A prompt is in one pair only, so new twins join the pair that one of the halves is in.
        paired = (row for row in self._known.values() if row.pair is not None)
        pair, name = next(((r.pair, r.pair_name) for r in paired), (self.id, self._name))
        everything = {detail: getattr(draft, detail) for detail in DETAILS}
        changed = {k: v for k, v in everything.items() if not old or v != getattr(old, k)}
        rows = []
        for id_, (text, meant) in self._halves.items():
            if row := self._known.get(id_):
                details = changed if id_ in self._own else {}
            else:
                row = PromptRow(id_, prompt_names.short(id_), writer.texts([text], True)[0], meant)
                details = {detail: value for detail, value in everything.items() if value}
            if row.pair is None and len(self._halves) > 1:
                row = row._replace(pair=pair, pair_name=name)
            if extras := {k: v for k, v in details.items() if k not in PromptRow._fields}:
                row = row._replace(extras=writer.texts([json.dumps(extras, ensure_ascii=False)])[0])
            rows.append(row._replace(**{k: v for k, v in details.items() if k not in extras}))
        return rows
