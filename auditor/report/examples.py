"""Examples of the judges' errors."""

import re
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from auditor.charts.grid import Grid
from auditor.charts.panel import Panel
from auditor.db.rows import VerdictRow
from auditor.domain.reply import only_two_texts, spoken
from auditor.domain.transcript import Image, Part, Role, ToolCall, ToolResult
from auditor.history.labels import UNTOUCHED
from auditor.history.snapshot import Snapshot
from auditor.report.context import ReportContext
from auditor.report.document import Block, Paragraph, Picture, Quotation
from auditor.stats.types import NONE, Ints
from auditor.util.words import pluralize, title

_EXAMPLES, _LONGEST, _READ = 4, 600, 100_000
_FIRST_PARTS, _LAST_PARTS, _PICTURE_BYTES = 4, 8, 2**20
_SPEAKERS = {"system": "System", "user": "User", "assistant": "Model", "tool": "Tool"}


def _varied(snapshot: Snapshot, rows: Ints, judge: int) -> list[int]:
    """A few of these errors, the commonest kinds first. The order of ids is random."""
    # By the whole exchange: an agent's runs may all end in the same words.
    content = snapshot.text if snapshot.about_prompts else snapshot.dataset.content
    rows = rows[np.sort(np.unique(content[rows], return_index=True)[1])]
    kinds = (
        snapshot.final[rows].astype(int) * len(snapshot.event)
        + snapshot.verdicts.labels[rows, judge]
    )
    codes, sizes = np.unique(kinds, return_counts=True)
    groups = [rows[kinds == code][:_EXAMPLES] for code in codes[np.argsort(-sizes, kind="stable")]]
    mixed = [int(row) for turn in zip_longest(*groups) for row in turn if row is not None]
    return mixed[:_EXAMPLES]


def _short(text: str) -> str:
    text = "\n".join(line.rstrip() for line in text.strip().splitlines() if line.strip())
    shown = "\n".join(text[:_LONGEST].split("\n")[:8])
    if shown == text:
        return text or "(empty)"
    shown = re.sub(r"\s+\S{0,20}\Z", "", shown) if len(shown) == _LONGEST else shown
    return f"{shown} […{pluralize(len(text) - len(shown), 'more character')}]"


def _facts(snapshot: Snapshot, row: int, judge: int) -> list[str]:
    names, prompt = snapshot.rubric.names, snapshot.dataset.prompts[snapshot.prompt[row]]
    said = names[snapshot.verdicts.labels[row, judge]], names[snapshot.final[row]]
    return [prompt.name, snapshot.models.get(int(snapshot.model[row]), ""), *map(title, said)]


def _exchange(snapshot: Snapshot, row: int) -> list[tuple[str, str | Picture]]:
    """Its parts but for reasoning, after the ids that judges cite. A long one loses its middle."""
    transcript = spoken(next(snapshot.transcripts([row])))
    if only_two_texts(transcript):
        both = zip(("Prompt", "Response"), transcript.turns, strict=False)
        return [(who, _short(turn.words[:_READ])) for who, turn in both]

    def quoted(number: int, role: Role, side: str, part: Part) -> tuple[str, str | Picture]:
        what = {ToolCall: "Tool call", ToolResult: "Tool result"}.get(type(part), _SPEAKERS[role])
        who = f"M{number} {what} {side}".strip()
        if not isinstance(part, Image):
            return who, _short(part.text[:_READ])
        if len(data := snapshot.store.image(part.sha256)) > _PICTURE_BYTES:
            return who, "[an image of over 1 MB]"
        return who, Picture(data, part.media_type)

    turns = enumerate(transcript.turns, 1)
    parts = [(number, turn.role, turn.side, part) for number, turn in turns for part in turn.parts]
    if (skipped := len(parts) - _FIRST_PARTS - _LAST_PARTS) < 2:
        return [quoted(*part) for part in parts]
    first, last = (
        [quoted(*it) for it in end] for end in (parts[:_FIRST_PARTS], parts[-_LAST_PARTS:])
    )
    return [*first, ("", f"[…{skipped:,} more parts]"), *last]


def _quotation(context: ReportContext, row: int, judge: int) -> Quotation:
    snapshot, id_ = context.snapshot, int(context.snapshot.ids[row])
    reasons = [
        verdict.rationale
        for _, verdict in snapshot.store.lookup(VerdictRow, [id_])
        if (verdict.judge, verdict.rubric)
        == (snapshot.verdicts.judges[judge], snapshot.rubric.name)
    ][-1:]
    texts = snapshot.store.texts(reasons, _READ)
    parts = [("Judge's reasons", texts[number]) for number in reasons if number]
    if context.options.names:
        label_state = snapshot.label_states.get(id_, UNTOUCHED)
        parts += [
            (
                f"Note by {snapshot.actors.name(record.row.reviewer) or 'the source'}",
                record.row.note,
            )
            for record in label_state.current
            if record.row.note
        ]
    name, model, verdict, label = _facts(snapshot, row, judge)
    where = ", ".join(filter(None, (name, model)))
    heading = f"{where}: the judge said “{verdict}”, reviewers said “{label}”"
    return Quotation(
        heading, [*_exchange(snapshot, row), *((who, _short(it)) for who, it in parts)]
    )


def examples(context: ReportContext, judge: int, quoted: set[int]) -> Iterator[Block]:
    """Quotations of one judge's errors or, where none may be quoted, their ids alone.

    `quoted` has the rows that other judges' examples took, and gains this one's.
    """
    snapshot, allowed = context.snapshot, context.quotable
    verdicts, final = snapshot.verdicts.labels[:, judge], snapshot.final
    wrong = snapshot.included & (final != NONE) & (verdicts != NONE) & (verdicts != final)
    total, withheld = int(wrong.sum()), int((wrong & ~allowed).sum())
    if not total:
        return
    heading = f"Examples of errors by {snapshot.judges[judge]}"
    caption = f"Reviewers overrode {pluralize(total, 'verdict')}."
    if context.options.no_quotes:
        caption += " This report quotes nothing."
    elif withheld:
        which = "None is" if withheld == total else f"Of those, {withheld:,} can't be"
        caption += f" {which} quoted, as they may be harmful or private."
    if withheld == total:
        rows = [
            _facts(snapshot, row, judge) for row in _varied(snapshot, np.flatnonzero(wrong), judge)
        ]
        yield Panel(
            heading, caption, Grid.of(["Prompt id", "Model", "Judge", "Reviewers"], rows, 4)
        )
        return
    yield Panel(heading, caption)
    errors = np.flatnonzero(wrong & allowed)
    fresh = np.setdiff1d(errors, list(quoted))
    for row in _varied(snapshot, fresh if len(fresh) else errors, judge):
        quoted.add(row)
        yield _quotation(context, row, judge)
    yield Paragraph("The examples show kinds of error, not how common each is.", small=True)
