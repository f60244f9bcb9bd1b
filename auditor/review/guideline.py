"""A rubric's guideline as one person may see it, and its earlier and newer versions."""

from dataclasses import replace

from auditor.db.rows import Entry
from auditor.domain.entries import RubricBody
from auditor.domain.rubrics import Example, Rubric, built_in, of_studies
from auditor.history.log import History
from auditor.history.people import avoided
from auditor.review.item import load_item


def without_avoided(history: History, name: str, person: int) -> Rubric:
    """The rubric without its examples from the categories that this person has opted out of."""
    rubric, avoids = history.rubric(name), avoided(history, person)

    def wanted(example: Example) -> bool:
        item = load_item(history, rubric, example.subject) if example.subject else None
        return not (item and item.category in avoids)

    return replace(rubric, examples=tuple(filter(wanted, rubric.examples))) if avoids else rubric


def last_used(history: History, name: str, person: int) -> Entry[RubricBody] | None:
    """The version under which this person last answered. In a new packet, that is its first."""
    versions = history.guidelines.get(name, [])
    if own := history.labels(name).made_by.get(person):
        return next((entry for entry in versions if entry.id == own[-1].row.guideline), None)
    return versions[0] if versions and history.db.is_packet else None


def on_offer(history: History, name: str) -> Rubric | None:
    """Auditor's guideline for one of its rubrics that this project has never had hard cases for.

    It keeps the project's keys and examples.
    """
    ours, newer = history.rubric(name), built_in().get(name) or of_studies().get(name)
    versions = [ours, *(entry.body.rubric for entry in history.guidelines.get(name, ()))]
    if not newer or newer.names != ours.names or any(version.hard_cases for version in versions):
        return None
    pairs = zip(ours.labels, newer.labels, strict=True)
    labels = tuple(replace(own, definition=new.definition) for own, new in pairs)
    return replace(ours, question=newer.question, labels=labels, hard_cases=newer.hard_cases)
