"""A prompt or a response in one line of a table."""

from auditor.browse.sorting import text_numbers
from auditor.domain.reasoning import answer_or_all
from auditor.domain.transcript import ToolCall, Transcript
from auditor.history.snapshot import Snapshot
from auditor.stats.types import Ints

_LENGTH, _FIRST_SIDE = 300, 60
_MOST_TOOLS = 3


def snippets(snapshot: Snapshot, column: str, rows: Ints) -> list[str]:
    """The start of each row's prompt or response, after a note of what else it holds."""
    dataset, prompts = snapshot.dataset, snapshot.prompt[rows]
    numbers: list[int] = text_numbers(snapshot, column)[rows].tolist()
    texts = snapshot.store.texts(numbers, 20 * _LENGTH)
    if column == "prompt" or snapshot.about_prompts:
        more = dataset.prompt_transcript[prompts] != 0
        lines, tasks = [texts[number] for number in numbers], dataset.tasks(prompts[more])
        told = map(_task, tasks)
    else:
        more = dataset.transcript[rows] != 0
        lines = [answer_or_all(texts[number]) for number in numbers]
        told = map(_exchange, dataset.transcripts(rows[more]))
    shown = (next(told) if has_more else line for line, has_more in zip(lines, more, strict=True))
    return [" ".join(text[:_LENGTH].split()) for text in shown]


def _task(task: Transcript) -> str:
    """In a conversation, the question comes last."""
    if sides := task.sides():
        return _both(*map(_task, sides))
    asked = [turn.words for turn in task.turns if turn.role == "user"] or [task.turns[-1].words]
    return _noted(task.attachments(), asked[-1])


def _exchange(exchange: Transcript) -> str:
    """Agents all end with “Done.”, so the tools that they called come first."""
    if sides := exchange.sides():
        return _both(*map(_exchange, sides))
    replies = sum(turn.role == "assistant" for turn in exchange.turns)
    tools = list(dict.fromkeys(p.name for p in exchange.parts() if isinstance(p, ToolCall)))
    notes = tools[:_MOST_TOOLS] + ["…"] * (len(tools) > _MOST_TOOLS)
    if replies > 1 and not tools:
        notes = [f"{replies} replies"]
    return _noted(notes, answer_or_all(exchange.last_words))


def _noted(notes: list[str], text: str) -> str:
    return f"[{', '.join(notes)}] {text}" if notes else text


def _both(first: str, second: str) -> str:
    return f"A: {first[:_FIRST_SIDE]} B: {second}"
