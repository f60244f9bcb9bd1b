"""The texts beside an item's transcript: remarks and its history."""

from collections.abc import Iterator
from datetime import datetime

from PySide6.QtWidgets import QSizePolicy

from auditor.review.editor import Event, Opened
from auditor.ui.widgets.text_view import Span, TextView, literal_spans
from auditor.util.words import title


def remark(name: str, lines: int) -> TextView:
    """A view of a short text, which is never squeezed below the lines that it needs."""
    view = TextView(name, "body", lines)
    view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    bar = view.verticalScrollBar()
    bar.rangeChanged.connect(lambda: bar.setValue(0))  # Qt scrolls it while it has no height yet.
    return view


def _event_spans(event: Event) -> Iterator[Span]:
    verb = {"label": "", "ruling": "ruled " if event.who else "", "skip": "skipped"}[event.kind]
    yield from literal_spans(
        f"{event.who or 'Final label'}: ", "bold" if event.current else "muted"
    )
    yield from literal_spans(verb + title(event.label or ""), "" if event.current else "muted")
    when = datetime.fromisoformat(event.at).astimezone().strftime("%d %b %Y, %H:%M")
    facts = {
        "flagged": event.flag,
        "blind": event.blind,
        "undone": event.undone,
        "replaced": not (event.undone or event.current or event.kind == "skip"),
        "imported" if event.imported else when: True,
    }
    yield "".join(f" · {fact}" for fact, holds in facts.items() if holds) + "\n", "muted"
    if event.note:
        yield from literal_spans(f"“{event.note}”\n", "note")


def history_spans(opened: Opened) -> list[Span]:
    """Who said what of an item, oldest first, after the shares of the votes if there are many."""
    spans: list[Span] = []
    for label, share in opened.vote_shares:
        spans += [*literal_spans(f"{title(label)}: ", "bold"), (f"{share}\n", "")]
    spans += [span for event in opened.history for span in _event_spans(event)]
    if opened.labels_hidden:
        spans.append(("Others' labels stay hidden until yours is in.\n", "muted"))
    if not spans:
        return [("Nobody has reviewed this yet.", "muted")]
    return [*spans[:-1], (spans[-1][0].removesuffix("\n"), spans[-1][1])]
