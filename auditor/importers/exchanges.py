"""A row's prompt and response, from its texts and its messages."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from auditor.domain.content import Content, conversation_key, named_task, task_in
from auditor.domain.transcript import Placeholder, Reasoning, Text, Transcript, Turn
from auditor.importers.images import Images
from auditor.importers.messages import read_messages, system_text


class Sent(NamedTuple):
    """What a row says that the model was given."""

    prompt: str
    """The task's text, where the source names one."""
    task: Transcript | None = None
    """The task, where it is given as messages."""
    messages: Transcript | None = None
    system: str = ""
    exported: bool = False
    """The row is from an export, whose messages always hold its response."""


class Exchange(NamedTuple):
    prompt: Content
    response: Content | None
    blank: bool = False
    """The model gave no answer: it neither acted, nor had anything to say at the end."""
    opening_only: bool = False
    """The prompt is only the opening of what the model was told."""


class ExchangeReader:
    def __init__(
        self, images: Images, counts: Counter[str], holds_prompt: Callable[[str], bool]
    ) -> None:
        """`holds_prompt` says whether the project has a prompt with this key."""
        self.images, self._counts, self._holds_prompt = images, counts, holds_prompt

    def messages(self, cell: str) -> Transcript | None:
        transcript = read_messages(cell, self.images)
        if transcript and "\\u0000" in cell:  # Once escaped backslashes are gone, each is a NUL.
            self._counts["replaced_characters"] += cell.replace("\\\\", "").count("\\u0000")
        return transcript

    def read(self, sent: Sent, response: str | None, failed: bool, rated: bool) -> Exchange:
        """`rated` says that the table has verdicts or labels of responses, given here or not."""
        messages = sent.messages
        named = sent.task or (named_task(sent.prompt, messages) if sent.prompt.strip() else None)
        if not (given := messages or named):
            text = None if response is None else Content.plain(response)
            return Exchange(Content.plain(sent.prompt), text, not (response or "").strip())
        kinds = [type(part) for turn in given.turns for part in turn.parts]
        self._counts["parts_not_shown"] += kinds.count(Placeholder)
        spoke = bool(messages) and given.model_spoke
        if not (spoke or failed or rated or response is not None):
            # Nothing else would keep the system message of a prompt that is yet to be run.
            return Exchange(Content.of_prompt(_under(sent.system, named or given)), None, True)
        exchange = _under(sent.system, given)
        task = named or task_in(exchange)
        if response and (not spoke or _adds_to(sent, given, response)):
            exchange = Transcript((*exchange.turns, Turn.saying("assistant", response)))
        prompt = Content.of_prompt(task)
        if (held := self._held_conversation(exchange, prompt)) is not None:
            task, prompt = held, Content.of_prompt(held)
        told = sum(turn.role in ("system", "user") for turn in exchange.turns)
        return Exchange(
            prompt,
            Content.of_response(exchange, task)
            if spoke or failed or response is not None
            else None,
            _is_blank(exchange, response),
            not named and told > len(task.turns),
        )

    def _held_conversation(self, exchange: Transcript, prompt: Content) -> Transcript | None:
        """All that came before the last reply, if the project knows the prompt only in that form.

        It does if the prompt was imported to be run, or is from format 0001.
        """
        turns = exchange.turns
        before = Transcript(turns[:-1] if turns[-1].role == "assistant" else turns)
        if len(before.turns) < 2 or self._holds_prompt(prompt.key):
            return None
        key = conversation_key(before)
        return before if key and self._holds_prompt(key) else None


def _is_blank(exchange: Transcript, response: str | None) -> bool:
    if exchange.turns[-1].role == "user" and response is not None and not response.strip():
        return True
    own = [turn for turn in exchange.turns if turn.role == "assistant"]
    if any(not isinstance(part, Text | Reasoning) for turn in own for part in turn.parts):
        return False
    return not (own and own[-1].words.strip())


def _under(system: str, transcript: Transcript) -> Transcript:
    opening = Turn.saying("system", system_text(system))
    if not system or transcript.turns[0] == opening:
        return transcript
    return Transcript((opening, *transcript.turns))


def _adds_to(sent: Sent, messages: Transcript, response: str) -> bool:
    """Whether a row's response is a further turn, and not its messages' last words again."""
    if messages.turns[-1].role == "user" and not sent.exported:
        return True
    return not messages.sides() and response.strip() != messages.last_words.strip()
