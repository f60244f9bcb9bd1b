"""Finished tunings, and which prompts a tuned prompt must be kept away from."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from auditor.domain.entries import TuningBody
from auditor.domain.tuning import Tuning
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.judges.kinds import remote_judge
from auditor.runs.tuning.split import families

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")
_DISTINCTIVE = 20
"""A sentence of this many characters doesn't turn up in two prompts by chance."""


def save(store: Store, tuning: Tuning, prompts: Collection[int]) -> None:
    """`prompts` were open to the tuning, whether or not it came to use them."""
    with store.append() as writer:
        writer.entry(TuningBody.from_dict({"result": tuning.to_dict(), "prompts": sorted(prompts)}))


def tunings(store: Store) -> list[Tuning]:
    store.sync()
    entries = store.of_kind(TuningBody)
    return [replace(entry.body.result, at=entry.at) for entry in entries]


def _sentences(prompt: str) -> set[str]:
    return {" ".join(part.casefold().split()) for part in _SENTENCE_END.split(prompt)}


def tuned_on(snapshot: Snapshot, target: str, prompt: str) -> set[int]:
    """The prompts, with their twins, behind this prompt's wording.

    A tuned prompt is known by its words, so a copy or an edit of one, under any name or model,
    is treated alike for as long as it keeps a sentence that the tuning wrote.
    """
    default = remote_judge("chat", snapshot.rubric).prompt  # A rewrite may well repeat the rubric.
    sentences, seen = _sentences(prompt) - _sentences(default), set[int]()
    for entry in snapshot.store.of_kind(TuningBody):
        result = entry.body.result
        added = _sentences(result.prompt) - _sentences(result.original)
        same = prompt == result.prompt != result.original
        if result.target == target and (
            same or any(len(s) >= _DISTINCTIVE for s in added & sentences)
        ):
            seen.update(entry.body.prompts)
    if not seen:
        return seen
    family = families(snapshot.dataset)
    roots = {family[id_] for id_ in seen if id_ in family}
    return {id_ for id_, root in family.items() if root in roots}
