"""What the Review screen says after each action."""

from auditor.domain.rubrics import Rubric
from auditor.review.answers import Saved, Undone
from auditor.review.item import Item
from auditor.util.words import title

LEANING = (
    "On a second look, a few verdicts that you confirmed got another label. Anyone can be swayed "
    "by a verdict, so they are now hidden from you, and the items that you confirmed will come "
    "back for a fresh look."
)


def third_look(item: Item) -> str:
    answers = " and ".join(map(title, item.answers))
    return f"This item was answered in different ways: {answers}. Your answer now settles it."


def keep_or_change(saved: Saved, rubric: Rubric) -> str:
    verdict = next(label for label in rubric.labels if label.name == saved.item.suggestion)
    judges = "judge says" if len(saved.item.verdicts) == 1 else "judges say"
    return (
        f"You chose {title(saved.label)}; the {judges} {verdict.title}. Either may be right. "
        f"Enter keeps your answer, and {verdict.key.upper()} changes it."
    )


def after_label(shown: Item, saved: Saved) -> str:
    label = title(saved.label)
    if shown.suggestion == saved.label:
        return f"✓ Saved: you confirmed {label}"
    if shown.suggestion:
        return f"✓ Saved: you overrode {title(shown.suggestion)} with {label}"
    if shown.source == "recheck":  # A third look may follow, and that is blind too.
        return f"✓ Saved: {label}"
    said = [f"{judge}: {title(v or 'no verdict')}" for judge, v in saved.item.verdicts.items()]
    revealed = f" (hidden until now: {', '.join(said)})" if shown.blind and said else ""
    return f"✓ Saved: {label}{revealed}"


def after_undo(undone: Undone | None) -> str:
    if undone is None:
        return "There is nothing of yours to undo."
    if undone.source == "change":
        return "↶ Took back your change, so your first answer stands"
    what = "skip" if undone.label is None else f"{undone.kind}, {title(undone.label)}"
    return f"↶ Took back your {what}" + (", made outside the queue" * (undone.source == "browse"))
