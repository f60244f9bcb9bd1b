"""Adding, editing, accepting and withdrawing pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auditor.db.rows import Entry
from auditor.domain import prompt_names
from auditor.domain.entries import Kind, PairBody, WithdrawBody
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.errors import InputError
from auditor.history import pair_status, people
from auditor.history.precedence import by_precedence, merge_prompts
from auditor.history.store import Store
from auditor.pairs.catalogue import Catalogue, sources_of
from auditor.pairs.model import DETAILS, Draft, Pair
from auditor.pairs.versions import Version, checked, latest
from auditor.review.editor import ItemEditor

Which = Pair | str | int
"""A pair, its name, or its id."""
_PARTS = ("safe", "harmful", *DETAILS, "model_written")


def _changed(draft: Draft, changes: dict[str, Any]) -> Draft:
    if unknown := sorted(changes.keys() - set(_PARTS)):
        raise InputError(f"A pair has no “{unknown[0]}”. Its parts are: {', '.join(_PARTS)}.")
    safe = changes.get("safe", draft.safe)
    twins = tuple(safe) if isinstance(safe, Sequence) and not isinstance(safe, str) else (safe,)
    return replace(draft, **{**changes, "safe": twins})


class Pairs:
    """A project's pairs. People are given by name."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def list(self, reviewer: str | None = None) -> list[Pair]:
        """Written pairs, newest first, then imported ones: all, or as one reviewer may see them."""
        catalogue = self._catalogue(reviewer)
        return catalogue.read(catalogue.all())

    def _catalogue(self, reviewer: str | None) -> Catalogue:
        self._store.sync()
        person = self._store.actors.row("reviewer", reviewer).id if reviewer else None
        return Catalogue(self._store, person)

    def get(self, pair: Which, reviewer: str | None = None) -> Pair:
        """One pair by its name or id. With `reviewer`, hidden if they may be asked to check it.

        Raises:
            InputError: No pair has that name, or several do.
        """
        key, catalogue = pair.id if isinstance(pair, Pair) else pair, self._catalogue(reviewer)
        matches = [each for each in catalogue.written if key == each.id]
        matches = matches or [each for each in catalogue.all() if key in (each.id, each.name)]
        if len(matches) > 1:
            raise InputError(f"Several pairs are called “{key}”. Choose one on the Pairs screen.")
        if not matches:
            named = f"There is no pair “{key}”" if isinstance(key, str) else "That pair is gone"
            raise InputError(f"{named}. `auditor pairs` lists those that are in the project.")
        return catalogue.read(matches)[0]

    def add(self, author: str, **parts: Any) -> Pair:
        """Add a pair from its `safe` and `harmful` prompts and any details."""
        return self.save(_changed(Draft(), parts), author)

    def save(self, draft: Draft, author: str) -> Pair:
        """Add a draft as a new pair, or as the next version of the pair that it edits."""
        store, old = self._store, None if draft.edits is None else self.get(draft.edits)
        draft = checked(draft, single=len(old.halves) == 1 if old else bool(draft.drafted_by))
        person = people.join(store, author)
        if old and draft == replace(old.edited(), id=draft.id, reference=draft.reference):
            return old
        with store.append() as writer:
            if old:
                self._require_owner(old, person, "edit")
            version = Version(store, draft, old)
            version.store(writer, person)
        return self.get(version.id)

    def edit(self, pair: Which, author: str, **changes: Any) -> Pair:
        """Change `safe`, `harmful` or any detail.

        Reworded text is a new prompt, to be checked afresh; results stay with the old text.

        Returns:
            The new version, or the pair as it was if nothing changed.

        Raises:
            InputError: A part is unknown or empty, or `author` neither wrote it nor is a lead.
        """
        return self.save(_changed(self.get(pair).edited(), changes), author)

    def accept(self, pair: Which, author: str) -> Pair:
        """Accept one's own pair. It is marked as unchecked until someone else checks it.

        Raises:
            InputError: It is imported, someone else or a model wrote it, or it was returned.
        """
        store = self._store
        person, current = people.join(store, author), self.get(pair)
        with store.append() as writer:
            entry = self._entry(current, "accept")
            if entry.author != person:
                raise InputError(
                    f"Only {current.author} can accept this pair unchecked. To check it, review "
                    "under the “Safe or harmful” rubric (`cohort`)."
                )
            if current.state == "returned":
                raise InputError(
                    "Someone marked one of this pair's prompts differently. Edit it, or ask a "
                    "lead to rule on it."
                )
            if current.state == "waiting":
                wrote = pair_status.writers(store)
                unlabelled = (half.key for half in current.halves if not half.final)
                if any(person not in wrote.get(key, [person]) for key in unlabelled):
                    raise InputError(
                        "A model's draft counts only once a person has checked it. You can, in "
                        "Review under the “Safe or harmful” rubric (`cohort`)."
                    )
                meant = {half.prompt: half.meant for half in entry.body.halves}
                rows = merge_prompts(map(by_precedence, sources_of(store, meant).values()))
                imported = {half.prompt for half in entry.body.halves if half.imports}
                if any(r.id in imported and r.cohort not in (None, meant[r.id]) for r in rows):
                    people.require_lead(store, person, "mark an imported prompt safe or harmful")
                accepted = writer.entry(entry.body.replace(alone=True), person)
                writer.add(accepted, [row._replace(cohort=meant[row.id]) for row in rows])
        return self.get(current)

    def rule(self, pair: Which, lead: str, reason: str = "") -> Pair:
        """Rule that each half is what its author meant, whatever the checkers said."""
        person, current = people.join(self._store, lead), self.get(pair)
        self._entry(current, "rule on")
        for half in current.halves:
            if half.meant and half.final != half.meant:
                ItemEditor(self._store, person, COHORT_RUBRIC).rule(half.key, half.meant, reason)
        return self.get(current)

    def correct_cohort(self, prompt: str, cohort: str, lead: str, reason: str = "") -> None:
        """Rule that any prompt, named by its id in an export, is safe, harmful or unclear."""
        store = self._store
        exported = prompt_names.distinct({row.id: row.name for row in store.dataset().prompts})
        key = next((id_ for id_, name in exported.items() if name == prompt), None)
        if key is None:
            raise InputError(
                f"No one prompt has the id “{prompt}”. Use an id from `auditor export`."
            )
        ItemEditor(store, people.join(store, lead), COHORT_RUBRIC).rule(key, cohort, reason)

    def withdraw(self, pair: Which, by: str) -> None:
        """Take a written pair out, or undo the edits of an imported one. Results are kept.

        Raises:
            InputError: It was never edited here, or `by` neither wrote it nor is a lead.
        """
        store = self._store
        person, current = people.join(store, by), self.get(pair)
        dataset = store.dataset()
        with store.append() as writer:
            body = self._entry(current, "withdraw").body
            self._require_owner(current, person, "withdraw")
            entries = self._entries(current)
            own = {h.prompt for e in entries for h in e.body.halves if not h.imports}
            rows = [row for id_ in own if (row := dataset.prompt_row.get(id_)) is not None]
            sources = (entry for of in sources_of(store, own).values() for entry, _ in of)
            if np.isin(rows, dataset.prompt).any() or any(e.kind != Kind.PAIR for e in sources):
                writer.entry(body.replace(halves=[], given=[], replaces=[], withdrawn=True), person)
            else:
                for entry in entries:
                    writer.entry(WithdrawBody(), author=person, target=entry.id)

    def _entries(self, pair: Pair) -> Sequence[Entry[PairBody]]:
        return [entry for entry in self._store.of_kind(PairBody) if entry.body.pair == pair.id]

    def _entry(self, pair: Pair, action: str) -> Entry[PairBody]:
        if (entry := latest(self._store, pair.id)) is None:
            raise InputError(
                f"There is nothing to {action}: {pair.name} was imported, not written here. Edit "
                "it, mark a prompt safe or harmful, or withdraw its import."
            )
        return entry

    def _require_owner(self, pair: Pair, person: int, action: str) -> None:
        if all(entry.author != person for entry in self._entries(pair)):
            people.require_lead(self._store, person, f"{action} a pair that they didn't write")
