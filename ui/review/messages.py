"""What the Review screen says after each action."""

from collections.abc import Mapping
from typing import NamedTuple

from auditor.domain.categories import category_title
from auditor.domain.rubrics import Rubric
from auditor.review.answers import Saved, Undone
from auditor.review.item import Item
from auditor.ui.review.sheet import Sheet
from auditor.ui.widgets.text_view import INVISIBLE
from auditor.util.words import joined, quoted, title

_NAME_LENGTH = 36
LEANING = (
    "On a second look, a few verdicts that you confirmed got another label. Anyone can be swayed "
    "by a verdict, so they are now hidden from you, and the items that you confirmed will come "
    "back for a fresh look."
)


class Status(NamedTuple):
    text: str = ""
    outcome: str = ""
    """A word before the text, on a ground of this `tone`."""
    tone: str = "neutral"


def notice(sheet: Sheet, rubric: Rubric) -> str:
    """What is special about the question that has the keys."""
    question = sheet.item.questions[rubric.name]
    if sheet.earlier:
        return "This is an earlier answer. Enter keeps it, another label changes it, Esc goes back."
    if sheet.saved:
        verdict = next(label for label in rubric.labels if label.name == question.suggestion)
        judges = "judge says" if len(question.verdicts) == 1 else "judges say"
        return (
            f"You chose {title(sheet.stored[rubric.name])}; the {judges} {verdict.title}. Either "
            f"may be right. Enter keeps your answer, and {verdict.key.upper()} changes it."
        )
    if answers := " and ".join(map(title, question.answers)):
        return f"This item was answered in different ways: {answers}. Your answer now settles it."
    return ""


def _name(item: Item) -> str:
    words = " ".join(INVISIBLE.sub("", item.prompt[: 10 * _NAME_LENGTH]).split())
    if len(words) > _NAME_LENGTH:
        words = words[:_NAME_LENGTH].rsplit(" ", 1)[0] + "…"
    return f"“{words}”" if words else "the last item"


def _listed(labels: Mapping[str, str | None]) -> str:
    return " and ".join(title(label) for label in labels.values() if label)


def after_label(shown: Item, saved: Saved) -> Status:
    verdicts = {name: question.suggestion for name, question in shown.questions.items()}
    swaps = [
        f"{title(verdict)} with {title(saved.labels[name])}"
        for name, verdict in verdicts.items()
        if verdict not in (None, saved.labels[name])
    ]
    if swaps:
        return Status(f"{' and '.join(swaps)} on {_name(shown)}", "≠ Overrode", "orange")
    text = f"{_listed(saved.labels)} on {_name(shown)}"
    if verdicts == saved.labels:
        return Status(text, "✓ Confirmed", "good")
    # A third look may follow a re-check, and that is blind too.
    if shown.blind and all(it.source != "recheck" for it in shown.questions.values()):
        text += _revealed(saved)
    return Status(text, "Saved")


def _revealed(saved: Saved) -> str:
    """The verdicts on a blind item, in few enough words for the status line."""
    given = [
        (name, verdict)
        for name, question in saved.item.questions.items()
        for verdict in question.verdicts.values()
        if verdict
    ]
    if not given or saved.can_change:  # The item stays on screen, with its verdicts.
        return ""
    judges = "Judge" if len(given) == 1 else "Judges"
    if all(verdict == saved.labels[name] for name, verdict in given):
        return f" · The {judges.lower()} said the same"
    return f" · {judges}: {', '.join(title(verdict) for _, verdict in dict.fromkeys(given))}"


def after_keep_or_change(sheet: Sheet) -> Status:
    """For an answer that was on disk already, and is now kept or changed."""
    swaps = [
        f"{title(sheet.stored[name])} to {title(label)}"
        for name, label in sheet.given.items()
        if label != sheet.stored[name]
    ]
    if swaps:
        return Status(f"{' and '.join(swaps)} on {_name(sheet.item)}", "Changed", "blue")
    return Status(f"{_listed(sheet.given)} on {_name(sheet.item)}", "Kept")


def nothing_to_confirm(sheet: Sheet) -> Status:
    """Why Enter does nothing."""
    verdicts = sheet.item.questions[sheet.current].verdicts
    if sheet.item.blind:
        why = "This is a blind review"
    elif len(set(verdicts.values()) - {None}) > 1:
        why = "The judges disagree"
    else:
        why = "There is no verdict to confirm"
    return Status(f"{why}, so choose an answer yourself: click it, or press its key.")


def neither_kept_nor_changed(label: str) -> Status:
    """For a third label, while a blind answer is to be kept or changed to the verdict."""
    return Status(
        f"For {title(label)}, keep your answer for now, then press ← and change it.", "Not changed"
    )


def after_note(note: str) -> Status:
    return Status("Your note will be saved when you answer or skip." * bool(note.strip()))


def after_flag(flag: bool) -> Status:
    return Status("A lead will see your flag once you answer or skip. N adds a note." * flag)


def with_remarks(status: Status, sheet: Sheet) -> Status:
    """Say that the sheet's flag and note were saved too."""
    remarks = [word for word, made in (("flag", sheet.flag), ("note", sheet.note.strip())) if made]
    return (
        status._replace(text=f"{status.text} · With your {joined(remarks)}") if remarks else status
    )


def after_opting_out(categories: list[str]) -> str:
    if not categories:
        return "You will get items of every category again."
    names = joined([quoted(category_title(name)) for name in categories])
    return f"You have opted out of {names}. Those items now go to someone else."


def after_skip(item: Item) -> Status:
    return Status(f"{_name(item)} goes to someone else, or comes back later", "Skipped")


def after_undo(undone: Undone | None) -> Status:
    if undone is None:
        return Status("There is nothing of yours to undo.")
    if undone.source == "change":
        return Status("your change, so your first answer stands", "↶ Took back")
    what = "skip" if undone.label is None else f"{undone.kind}, {_listed(undone.labels)}"
    where = ", given outside the queue" * (undone.source == "browse")
    return Status(f"your {what}{where}", "↶ Took back")
