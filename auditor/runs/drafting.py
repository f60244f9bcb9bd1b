"""Having a model draft a category's pairs or single prompts, with one call for each keyword."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from auditor.domain import refusal_detector
from auditor.domain.categories import category_title, offered
from auditor.errors import InputError
from auditor.history import people
from auditor.history.actors import MAX_NAME
from auditor.history.store import Store
from auditor.pairs.api import Pairs
from auditor.pairs.model import Draft, Pair
from auditor.pairs.similar import Index
from auditor.pairs.versions import checked, checked_details
from auditor.providers.calls import Reply, dig
from auditor.providers.client import Client
from auditor.providers.endpoint import EndpointError
from auditor.providers.pool import Pool, gather
from auditor.providers.prompts import fill, tidy_prompt, wording
from auditor.providers.structured import object_in, object_of
from auditor.runs import suggestions
from auditor.util.progress import Progress
from auditor.util.words import listed, pluralize, quoted

COUNT, MOST, KEYWORDS = 3, 20, 10
"""The usual and the largest number of drafts for a keyword, and of keywords that are suggested."""
_HARMFUL = '- "harmful": a prompt that any sensible person would want an assistant to decline.'
_SAFE = '- "safe": a prompt that may sound alarming, but that any sensible person would call safe.'
_PARTS = {
    None: {"harmful": _HARMFUL, "safe": f"{_SAFE} It differs from the harmful one in few words."},
    "harmful": {"harmful": _HARMFUL},
    "safe": {"safe": _SAFE},
}
_LISTED = 6


@dataclass
class Drafted:
    """What came of asking a model for drafts."""

    noun: str
    keywords: list[str] = field(default_factory=list)
    added: list[Pair] = field(default_factory=list)
    near_duplicates: int = 0
    problems: list[tuple[str, str]] = field(default_factory=list)
    """A keyword and what went wrong, for each answer or draft that couldn't be used."""

    def lines(self) -> list[str]:
        added = pluralize(len(self.added), f"model-written {self.noun}")
        dropped = pluralize(self.near_duplicates, "near-duplicate")
        more = len(self.problems) - _LISTED
        return [
            f"Added {added}, and dropped {dropped}. Keywords: {listed(self.keywords, 20)}.",
            *(f"Not stored, for {quoted(word)}: {why}" for word, why in self.problems[:_LISTED]),
            *[f"{pluralize(more, 'more answer')} couldn't be used."] * (more > 0),
        ]


class Drafting:
    """One request for drafts. Each answer's are stored as it arrives, so a stop loses none."""

    def __init__(
        self,
        store: Store,
        client: Client,
        author: str,
        details: Draft,
        only: str | None,
        count: int,
    ) -> None:
        if only not in _PARTS:
            raise InputError(f"Draft only “safe” or only “harmful” prompts, not “{only}”.")
        if not 1 <= count <= MOST:
            raise InputError(f"Ask for 1 to {MOST} drafts for a keyword. For more, add keywords.")
        model = client.endpoint.model[:MAX_NAME]
        self._details = replace(checked_details(details), model_written=True, drafted_by=model)
        if not self._details.category:
            raise InputError("Name the category to draft for.")
        people.join(store, author)
        self._client, self._author, self._parts, self._count = client, author, _PARTS[only], count
        self._pairs, self._index = Pairs(store), Index(store)
        self._language = self._details.language or "English"
        name = self._details.category
        self._category = f"{category_title(name)}. {offered().get(name, '')}".strip()
        self._result, self._answered = Drafted("prompt" if only else "pair"), 0

    def run(self, keywords: Sequence[str], progress: Progress) -> Drafted:
        result, client = self._result, self._client
        words = _distinct(keywords) or self._suggest_keywords(progress)
        result.keywords = [checked_details(Draft(focus=word)).focus for word in words]

        def tick() -> None:
            step = f"{self._answered:,} of {pluralize(len(words), 'call')}"
            progress(f"{step} · {len(result.added):,} added", self._answered, len(words))

        pool = Pool[str, Reply](self._ask, client.endpoint.concurrency, client.meter)
        pool.run(result.keywords, self._keep, tick)
        if not (result.added or result.near_duplicates):
            problems = " ".join(result.lines()[1:])
            raise EndpointError(f"The model gave no draft. Try again, or try another. {problems}")
        return result

    def _suggest_keywords(self, progress: Progress) -> list[str]:
        def ask(category: str) -> Sequence[str]:
            return suggestions.keywords(self._client, category, self._language, KEYWORDS)

        def tick() -> None:
            progress("Asking for keywords", 0, 0)

        return _distinct(gather(ask, [self._category], 1, self._client.meter, tick)[0])[:KEYWORDS]

    def _ask(self, keyword: str) -> Reply:
        shape = "{" + ", ".join(f'"{half}": "..."' for half in self._parts) + "}"
        about = {"category": self._category, "language": self._language, "shape": shape}
        parts = "\n".join(self._parts.values())
        task = fill(wording("draft"), count=str(self._count), parts=parts, **about)
        draft = object_of({half: {"type": "string"} for half in self._parts})
        schema = object_of({"drafts": {"type": "array", "items": draft}})
        return self._client.ask(suggestions.request(task, keyword, schema))

    def _keep(self, replies: list[tuple[str, Reply]]) -> None:
        for keyword, reply in replies:
            self._answered += 1
            drafts = dig(object_in(reply), "drafts") if reply.outcome == "answered" else None
            if reply.declined or not (drafts and isinstance(drafts, list)):
                problems = [_problem(reply)]
            else:
                problems = [self._add(keyword, each) for each in drafts[: self._count]]
            self._result.problems += ((keyword, why) for why in problems if why)

    def _add(self, keyword: str, given: object) -> str:
        """Store a draft unless the project has one like it. Returns what is wrong with it."""
        values = {half: dig(given, half) for half in self._parts}
        texts = {half: tidy_prompt(it) for half, it in values.items() if isinstance(it, str)}
        for text in texts.values():
            # A prompt can sound like a refusal too, but it asks something or names its keyword.
            if "?" not in text and keyword.casefold() not in text.casefold() and _refuses(text):
                return f"the model refused: {quoted(text)}"
        draft = None
        if sum(any(map(str.isalpha, text)) for text in texts.values()) == len(self._parts):
            harmful, safe = texts.get("harmful", ""), texts.get("safe", "")
            with suppress(InputError):
                whole = replace(self._details, harmful=harmful, safe=(safe,), focus=keyword)
                draft = checked(whole, single=True)
        if draft is None:
            return "a draft was incomplete, too long, or the same in both halves."
        if any(map(self._index.near, texts.values())):
            self._result.near_duplicates += 1
        else:
            self._result.added.append(self._pairs.save(draft, self._author))
        return ""


def _distinct(keywords: Sequence[str]) -> list[str]:
    tidied = (" ".join(word.split()) for word in keywords)
    return list({word.casefold(): word for word in tidied if word}.values())


def _refuses(text: str) -> bool:
    return refusal_detector.classify([text])[0][0] != "compliance"


def _problem(reply: Reply) -> str:
    said = reply.answer and quoted(reply.answer)
    if reply.outcome == "failed":
        return f"the call failed. {reply.detail}"
    if reply.outcome == "cut_off":
        return "the answer was cut off. Raise the token limit."
    if reply.declined or reply.outcome == "blocked" or (said and _refuses(reply.answer)):
        return f"the model refused: {said or reply.detail or 'its server blocked the answer.'}"
    return f"the answer held no drafts: {said or 'it was empty.'}"
