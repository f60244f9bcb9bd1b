"""What the Review screen says after each action."""

from auditor.review.item import Item
from auditor.review.session import Saved, Undone
from auditor.util.words import title


def after_label(shown: Item, saved: Saved) -> str:
    label = title(saved.label)
    if saved.settled:
        if saved.settled == saved.label:
            return f"✓ Right: the team also settled on {label}. {saved.reason}"
        return f"✗ You chose {label}; the team settled on {title(saved.settled)}. {saved.reason}"
    if shown.suggestion == saved.label:
        return f"✓ Saved: you confirmed {label}"
    if shown.suggestion:
        return f"✓ Saved: you overrode {title(shown.suggestion)} with {label}"
    said = [f"{judge}: {title(v or 'no verdict')}" for judge, v in saved.item.verdicts.items()]
    revealed = f" (hidden until now: {', '.join(said)})" if shown.blind and said else ""
    return f"✓ Saved: {label}{revealed}"


def after_undo(undone: Undone | None) -> str:
    if undone is None:
        return "There is nothing of yours to undo."
    what = "skip" if undone.label is None else f"{undone.kind}, {title(undone.label)}"
    return f"↶ Took back your {what}" + (", made outside the queue" * (undone.source == "browse"))
