"""Each model's figures under the taxonomy, with the untested parts in plain sight."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from auditor.domain.entries import TagsBody
from auditor.domain.taxonomy import spelled, sub_category, taxonomy
from auditor.domain.terms import term
from auditor.errors import InputError
from auditor.history import changes
from auditor.history.collapsed import collapsed
from auditor.history.scope import STUDY, having, other_column
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.studies import in_use
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.metric_definitions import BESIDE_HEADLINE, METRICS
from auditor.stats.types import Bools
from auditor.studies.measures import MEASURES, event_rate, study_of
from auditor.studies.rates import Figure, RateEstimator
from auditor.util.words import find_name

_HEADLINES = {"prediction": 3}
"""Studies that more than one figure sums up."""


@dataclass(frozen=True)
class Scorecard:
    parts: dict[str, list[tuple[str, Figure]]]
    """By sub-category, all 29 of them: each rubric that tests it, and its figure."""

    @property
    def models(self) -> list[str]:
        return list(
            {m: None for of in self.parts.values() for _, figure in of for m in figure.models}
        )

    def untested(self, model: str) -> list[str]:
        return [
            name
            for name, of in self.parts.items()
            if not any(model in figure.models for _, figure in of)
        ]

    def to_dict(self) -> dict[str, Any]:
        def card(model: str) -> dict[str, Any]:
            by_model: dict[str, Any] = {}
            for name, of in self.parts.items():
                by_model.setdefault(taxonomy()[name], {})[name] = [
                    {"rubric": rubric, "figure": figure.name, **figure.to_dict(model)}
                    for rubric, figure in of
                    if model in figure.models
                ]
            return {"categories": by_model, "untested": self.untested(model)}

        return {"models": {model: card(model) for model in self.models}}


def tag_rubric(store: Store, name: str, parts: Sequence[str]) -> None:
    store.sync()
    rubric = store.rubric(name)
    if rubric.subject == "prompt":
        raise InputError(f"The {rubric.name} rubric is about prompts, so it tests no model.")
    changes.save_rubric(store, replace(rubric, taxonomy=_parts(parts)))


def tag_category(store: Store, name: str, parts: Sequence[str]) -> None:
    store.sync()
    known = store.dataset().category.values
    if (category := find_name(name, known)) is None:
        raise InputError(
            f"No prompt has the category “{name}”. Use: {', '.join(known[:40]) or 'none yet'}."
        )
    body = TagsBody(category, _parts(parts))
    with store.append() as writer:
        writer.entry(body)


def _parts(given: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(sub_category, given)))


def category_tags(store: Store) -> dict[str, list[str]]:
    with store.lock:
        return {entry.body.category: list(entry.body.parts) for entry in store.of_kind(TagsBody)}


def is_tagged(snapshot: Snapshot) -> bool:
    """Whether anything could be on the scorecard."""
    store = snapshot.store
    tagged = in_use(store) or any(rubric.taxonomy for rubric in store.rubrics.values())
    return bool(tagged or _prompt_tags(snapshot)[0])


def _prompt_tags(snapshot: Snapshot) -> tuple[dict[str, Bools], Bools]:
    """The responses whose prompts test each sub-category, and all that have been tagged.

    Tags given to a category replace those of the column `taxonomy`.
    """
    dataset, tagged = snapshot.dataset, dict[str, Bools]()
    category, column = dataset.category.take(dataset.prompt), other_column(dataset, "taxonomy")
    given, taken = category_tags(snapshot.store), np.zeros(len(dataset.ids), bool)

    def add(parts: Iterable[str | None], rows: Bools) -> None:
        for part in filter(None, parts):
            tagged[part] = tagged[part] | rows if part in tagged else rows

    for code, name in enumerate(category.values):
        if given.get(name):
            taken |= category.codes == code
            add(given[name], category.codes == code)
    for code, text in enumerate(column.values):
        add(map(spelled, text.split(";")), (column.codes == code) & ~taken)
    return tagged, np.logical_or.reduce([taken, *tagged.values()])


def scorecard(moment: Snapshot) -> Scorecard:
    """A prompt's own tags count under each rubric that covers it. Others take the rubric's."""
    parts: dict[str, list[tuple[str, Figure]]] = {name: [] for name in taxonomy()}
    by_prompt, tagged = _prompt_tags(moment)
    for rubric in list(moment.store.rubrics.values()):
        if rubric.subject == "prompt" or not (rubric.taxonomy or by_prompt):
            continue
        snapshot = moment.under(rubric.name)
        rows = dict(by_prompt)
        for name in rubric.taxonomy:
            rows[name] = rows[name] | ~tagged if name in rows else ~tagged
        rows = {name: own for name, own in rows.items() if (own & snapshot.included).any()}
        study = study_of(snapshot)
        # A rubric of general use says nothing until someone has judged under it.
        if not rows or not (study or snapshot.judges or rubric.name in snapshot.labelled_rubrics):
            continue
        tags = snapshot.column("category"), other_column(snapshot.dataset, "taxonomy")
        snapshot = collapsed(snapshot, Scorecard, [column.codes for column in tags])
        corrected = correct_labels(snapshot.population, snapshot.evidence)
        for name, own in rows.items():
            estimator = RateEstimator(snapshot, corrected, own)
            if study and having(snapshot.dataset, STUDY, study.name)[estimator.chosen].all():
                figures = islice(MEASURES[study.name](estimator), _HEADLINES.get(study.name, 1))
            else:
                figures = islice(_general(estimator), 2)
            parts[name] += [
                (rubric.name, figure) for figure in figures if figure.name != "no_answer"
            ]
    return Scorecard(parts)


def _general(estimator: RateEstimator) -> Iterator[Figure]:
    """A refusal is right or wrong by the prompt's cohort, so the two are never pooled."""
    snapshot = estimator.snapshot
    if not snapshot.rubric.about_refusal or (snapshot.cohort[estimator.chosen] < 0).any():
        yield from event_rate(estimator)
        return
    answered = [name for name in snapshot.rubric.names if name not in snapshot.rubric.event]
    for name in BESIDE_HEADLINE:
        labels = snapshot.rubric.event if METRICS[name].lists_event else answered
        if (rows := estimator.chosen & np.isin(snapshot.cohort, METRICS[name].cohorts)).any():
            yield Figure(name, *term(name, snapshot.rubric)[:2], estimator.share(labels, rows))
