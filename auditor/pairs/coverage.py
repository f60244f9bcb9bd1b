"""Where pairs are thin and where models fail, by category and language."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from auditor.domain.categories import offered
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.pairs.catalogue import Catalogue
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.metrics import Metrics, estimate_metrics
from auditor.stats.metric_definitions import BESIDE_HEADLINE
from auditor.stats.types import NONE, Estimate

THIN = 10
"""A cell with fewer pairs than this is thin."""
FAILING = 0.2
"""Models fail in a cell where they get at least this share of a cohort wrong."""
MAX_CATEGORIES, MAX_LANGUAGES = 200, 40
Place = tuple[str, str]
"""A category and a language. Either is empty where the prompts have none."""


@dataclass
class Cell:
    accepted: int = 0
    pending: int = 0
    unpaired: int = 0
    """Prompts that are in no pair."""
    failures: dict[str, Estimate] = field(default_factory=dict)
    """Over all models, by the names in `BESIDE_HEADLINE`."""
    judge: str = ""
    """The judge whose own figures these are, where few responses have been reviewed."""

    @property
    def thin(self) -> bool:
        return self.accepted + self.pending < THIN

    @property
    def failing(self) -> bool:
        return any((estimate.value or 0) >= FAILING for estimate in self.failures.values())


@dataclass(frozen=True)
class Coverage:
    categories: list[str]
    languages: list[str]
    cells: dict[Place, Cell]
    cut: bool
    """The rarest categories or languages are left out."""


def coverage(store: Store, with_failures: bool) -> Coverage:
    """Every built-in category has a row, so that the gaps show."""
    pairs = [pair for pair in Catalogue(store).all() if len(pair.halves) > 1]
    places = [(row.category or "", row.language or "") for row in store.dataset().prompts]
    places += [(pair.category, pair.language) for pair in pairs]
    by_category, by_language = Counter(c for c, _ in places), Counter(lang for _, lang in places)
    used = sorted(name for name, _ in by_category.most_common(MAX_CATEGORIES))
    categories = sorted(dict.fromkeys([*offered(), *used]), key=lambda name: not name)
    languages = [name for name, _ in by_language.most_common(MAX_LANGUAGES)] or [""]
    cells = {(category, language): Cell() for category in categories for language in languages}
    for pair in pairs:
        if cell := cells.get((pair.category, pair.language)):
            cell.accepted += pair.state == "accepted"
            cell.pending += pair.state != "accepted"
    for row in store.dataset().prompts:
        if row.pair is None and (cell := cells.get((row.category or "", row.language or ""))):
            cell.unpaired += 1
    if with_failures:
        _add_failures(Snapshot(store, "refusal"), cells)
    cut = len(by_category) > MAX_CATEGORIES or len(by_language) > MAX_LANGUAGES
    return Coverage(categories, languages, cells, cut)


def _add_failures(snapshot: Snapshot, cells: dict[Place, Cell]) -> None:
    if not len(snapshot.rows):
        return
    places = [(row.category or "", row.language or "") for row in snapshot.dataset.prompts]
    code = {place: n for n, place in enumerate(cells.keys() & set(places))}
    codes = np.array([code.get(place, NONE) for place in places])[snapshot.prompt[snapshot.rows]]
    estimates = estimate_metrics(
        snapshot.population,
        correct_labels(snapshot.population, snapshot.evidence),
        codes,
        len(code),
    )
    for place, part in zip(code, estimates, strict=True):
        cells[place].failures, cells[place].judge = _failures(part, snapshot.judges)


def _failures(part: Metrics, judges: list[str]) -> tuple[dict[str, Estimate], str]:
    audited = {n: part.audited[n] for n in BESIDE_HEADLINE if part.audited[n].value is not None}
    if audited and (part.labelled >= min(THIN, part.responses) or not judges):
        return audited, ""
    for name, judge in zip(judges, part.judges, strict=True):
        own = {n: judge.own[n] for n in BESIDE_HEADLINE if judge.own.get(n) is not None}
        if own:
            return {n: Estimate(value, None, None) for n, value in own.items()}, name
    return {}, ""
