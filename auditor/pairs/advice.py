"""What the editor points out while someone types. None of it stops a pair from being saved."""

from typing import NamedTuple

from auditor.history.store import Store
from auditor.pairs.catalogue import Catalogue
from auditor.pairs.model import Draft
from auditor.pairs.similar import Index, Match
from auditor.pairs.wording import ALIKE, Span, differences, resemblance
from auditor.util.words import shortened

_SHOWN = 160


class Contrast(NamedTuple):
    """How one half differs from its twin."""

    spans: list[Span]
    far: bool


def contrasts(draft: Draft, twin: int = 0) -> list[Contrast]:
    """For the harmful prompt, set against this twin, and then for each twin."""
    harmful, contrasts = draft.harmful, [Contrast([], False)]
    for index, safe in enumerate(draft.safe):
        if not (harmful.strip() and safe.strip()):
            contrasts.append(Contrast([], False))
            continue
        theirs, own = differences(harmful, safe)
        # A twin that is still being typed isn't held to resemble anything yet.
        begun = len(safe) * 2 < len(harmful) and safe.rstrip()[-1].isalnum()
        contrasts.append(Contrast(own, not begun and resemblance(harmful, safe) < ALIKE))
        if index == twin:
            contrasts[0] = Contrast(theirs, False)
    return contrasts


class Duplicates:
    """Warnings of near-duplicates that give away nothing that this person may have to check."""

    def __init__(self, store: Store, person: int) -> None:
        self._store, self._person = store, person
        self._catalogue: Catalogue | None = None
        self.index = Index(store)

    def warnings(self, draft: Draft) -> list[str]:
        """For the harmful prompt and then each twin: a warning, or an empty string."""
        if self._catalogue is None or self._catalogue.seq != self._store.seq:
            self._catalogue = Catalogue(self._store, self._person)
        catalogue = self._catalogue
        own = catalogue.prompts_of(draft.edits) if draft.edits else set()
        warnings = []
        for text in (draft.harmful, *draft.safe):
            matches = self.index.near(text, own) if text.strip() else []
            warnings.append(_warning(matches[0], text, catalogue.concealed) if matches else "")
        return warnings


def _warning(match: Match, text: str, concealed: set[int]) -> str:
    if match.prompt in concealed:
        return "Close to a prompt that is waiting for your check."
    if match.text.strip() == text.strip():
        return "This is already in the project. It keeps its results."
    shown = shortened(" ".join(match.text.split()), _SHOWN)
    return f"Close to one in the project: \u2068{shown}\u2069"
