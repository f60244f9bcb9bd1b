"""Correcting the cohort of any prompt, written or imported."""

from auditor.domain import prompt_names
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.errors import InputError
from auditor.history.store import Store
from auditor.review.editor import ItemEditor


def correct_cohort(store: Store, person: int, prompt: int, cohort: str, reason: str = "") -> None:
    """A lead's ruling that a prompt is safe, harmful or unclear. Every figure follows it."""
    ItemEditor(store, person, COHORT_RUBRIC).rule(prompt, cohort, reason)


def prompt_named(store: Store, name: str) -> int:
    """The prompt that has this id in an export."""
    exported = prompt_names.distinct({row.id: row.name for row in store.dataset().prompts})
    for id_, known in exported.items():
        if known == name:
            return id_
    raise InputError(f"No one prompt has the id “{name}”. Use an id from `auditor export`.")
