"""The project at one moment, under one rubric, as arrays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from auditor.db.rows import FitRow
from auditor.domain.entries import ALL_DATA, PolicyBody, SampleBody
from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Transcript
from auditor.errors import InputError
from auditor.history.categorical import Categorical
from auditor.history.dataset import COHORTS, OUTCOMES
from auditor.history.first_labels import first_labels
from auditor.history.log import in_order
from auditor.history.pair_status import held_back
from auditor.history.population import population_of
from auditor.history.reuse import IdenticalResponses, shared_with
from auditor.history.review_rules import leaning
from auditor.history.rounds import fit_from
from auditor.history.scope import TUNED_SIDE, RubricScope
from auditor.history.store import Store
from auditor.stats.arrays import locate, present
from auditor.stats.metric_definitions import JUDGE_ERRORS, METRICS
from auditor.stats.rechecks import Draw, Rechecks, StoredDraws, assess, attach
from auditor.stats.records import frame_fit_of
from auditor.stats.types import NONE, Aim, Bools, Evidence, Floats, Ints, Population
from auditor.util.cache import Cache, cached
from auditor.util.words import find_name, normalize_name

T = TypeVar("T")


def _shared(work: Callable[["Snapshot"], T]) -> "cached_property[T]":
    """A property that no label changes, so that later snapshots needn't work it out again."""
    return cached_property(cached(work))


class Snapshot:
    """A snapshot for one thread to work on while reviewing goes on.

    Its columns have a row for each of `ids`: every response or, under a rubric about prompts,
    every prompt. `population` and `evidence` cover the `included` rows, listed in `rows`.
    """

    def __init__(self, store: Store, rubric: str | None = None, partial: str | None = None) -> None:
        store.sync()
        self.store = store
        # A run may keep adding; its latest responses can wait for the next snapshot.
        for _ in range(3):
            self.dataset = store.dataset()
            with store.lock:
                self._copy_state(rubric, partial)
                if self.dataset.data_seq == store.last_change(*ALL_DATA):
                    break
        self.ids = self.dataset.subjects(self.rubric)
        self.about_prompts = self.rubric.subject == "prompt"
        self.prompt: Ints = (
            np.argsort(self.dataset.prompt_ids) if self.about_prompts else self.dataset.prompt
        )
        """Rows of `dataset.prompts`."""
        self.verdicts = self.dataset.verdicts(self.rubric)
        self.judges = [self.actors.name(judge) for judge in self.verdicts.judges]

    def _copy_state(self, rubric: str | None, partial: str | None) -> None:
        store = self.store
        self.seq, self.actors, self.settings = store.seq, store.actors, store.settings
        self.partial = partial or self.settings.partial
        self.rubric: Rubric = store.rubric(rubric).counting_partial_as(self.partial)
        self._scope = RubricScope.of(store, self.rubric)
        label_index = store.labels(self.rubric.name)
        self.label_states = dict(label_index.label_states)
        self._finals = dict(label_index.finals)
        self._served = {
            (round_, id_) for id_, rounds in label_index.served.items() for round_ in rounds
        }
        self.drawn = [d for d in store.rounds(self.rubric.name) if store.counts(d.entry.seq)]
        self._cohorts = dict(store.cohort_labels.finals)
        basis = self.actors, len(store.cohort_labels.changes), self.rubric, self._scope
        self.cache = self.dataset.cache.get((Snapshot, self.rubric.name), Cache, depends_on=basis)
        """For values that depend on the data, rubric, names and cohorts alone. Never edit one."""
        self._leaning = leaning(store, self.rubric.name)
        self._held_back = held_back(store)
        self._entries = len(store.entries)
        self.policies = store.of_kind(PolicyBody)
        self.labelled_rubrics = {name for name in store.rubrics if store.labels(name).finals}

    def under(self, rubric: str) -> "Snapshot":
        """The same moment, under another rubric."""
        other = Snapshot(self.store, rubric, self.partial)
        if other._entries != self._entries:
            return Snapshot(self.store.as_of(self.seq), rubric, self.partial)
        return other

    def harm(self) -> "Snapshot | None":
        """The same responses under the harm rubric, to cross with refusal, once it has labels."""
        if not self.rubric.about_refusal or "harm" not in self.labelled_rubrics:
            return None
        return self.under("harm").keeping(self.rows, self.population.frequency_weights)

    def keeping(
        self, rows: Ints, frequency_weights: Floats | None, unit_sizes: Ints | None = None
    ) -> "Snapshot":
        """A snapshot whose figures come from these rows, each standing for its frequency weight."""
        other = copy(self)
        other.rows = rows
        other.population = replace(
            population_of(self, rows), frequency_weights=frequency_weights, unit_sizes=unit_sizes
        )
        other.evidence = replace(self.evidence, labels=self.final[rows])
        return other

    @_shared
    def prompt_cohort(self) -> Ints:
        """By row of `dataset.prompts`. People's label for a prompt outranks its source's."""
        cohort = self.dataset.imported_cohort.copy()
        for prompt, label in self._cohorts.items():
            if (row := self.dataset.prompt_row.get(prompt)) is not None:
                cohort[row] = COHORTS.index(label) if label in COHORTS else NONE
        return cohort

    @_shared
    def prompt_awaits_cohort(self) -> Bools:
        """By row of `dataset.prompts`: neither a source nor a person has given it a cohort."""
        placed = np.isin(self.dataset.prompt_ids, np.fromiter(self._cohorts, np.int64))
        awaits: Bools = ~placed & (self.dataset.imported_cohort == NONE)
        return awaits

    @_shared
    def awaits_cohort(self) -> Bools:
        """The responses in the figures whose prompts have no cohort yet."""
        return self.prompt_awaits_cohort[self.prompt] & self.included & (not self.about_prompts)

    @_shared
    def is_production_log(self) -> Bools:
        """The rows of production logs: models most of whose prompts came with no cohort."""
        is_production_log = np.zeros(len(self.ids), bool)
        bare = self.dataset.imported_cohort[self.prompt] == NONE
        if bare.any() and not self.about_prompts:
            for model in np.unique(self.model[bare]):
                own = (self.model == model) & self.in_scope
                is_production_log[own] = own.any() and bare[own].mean() > 0.5
        return is_production_log

    @_shared
    def cohort(self) -> Ints:
        """Each row's cohort, where it is safe to take rates over a cohort.

        People place the prompts of reviewed responses first, and those lean towards hard cases.
        So until all of a model's prompts are placed, their cohorts count only as a sample.
        """
        cohort = self.prompt_cohort[self.prompt]
        if self.awaits_cohort.any():
            partly = np.isin(self.model, np.unique(self.model[self.awaits_cohort]))
            cohort[
                partly
                & (self.is_production_log | (self.dataset.imported_cohort[self.prompt] == NONE))
            ] = NONE
        return cohort

    @_shared
    def in_scope(self) -> Bools:
        """The rows that the rubric is about. A study's responses come under its rubrics alone."""
        reached = self._scope.rows(self.dataset)
        return np.ones(len(self.ids), bool) if reached is None else reached

    @_shared
    def prompt_in_scope(self) -> Bools:
        """By row of `dataset.prompts`: false for a prompt of another study than the rubric's."""
        return self._scope.prompts(self.dataset)

    @_shared
    def prompt_accepted(self) -> Bools:
        """By row of `dataset.prompts`: false for a written prompt that isn't accepted yet, and for
        one whose responses are all outside the rubric's scope."""
        accepted = ~np.isin(self.dataset.prompt_ids, np.fromiter(self._held_back, np.int64))
        if not self.in_scope.all():
            outside = np.zeros(len(accepted), bool)
            outside[self.prompt] = True
            outside[self.prompt[self.in_scope]] = False
            accepted &= ~outside
        return accepted

    @_shared
    def included(self) -> Bools:
        """Which rows are in the figures. A failed call is in no denominator."""
        if self.about_prompts:
            return np.ones(len(self.ids), bool)
        answered: Bools = self.dataset.outcome != OUTCOMES.index("failed")
        return self.prompt_accepted[self.prompt] & self.in_scope & answered

    @_shared
    def rows(self) -> Ints:
        return np.flatnonzero(self.included)

    @cached_property
    def order(self) -> Ints:
        """Every row, in the order of import."""
        return np.argsort(self.prompt) if self.about_prompts else self.dataset.order

    @cached_property
    def model(self) -> Ints:
        """Each row's model id. Prompts form one group, 0."""
        return np.zeros(len(self.ids), np.int64) if self.about_prompts else self.dataset.model

    @cached_property
    def text(self) -> Ints:
        """The number of each subject's own text."""
        return self.dataset.prompt_text[self.prompt] if self.about_prompts else self.dataset.text

    def plain(self, rows: Ints) -> Bools:
        """Which of these rows are stored as texts alone. Those are much quicker to read as such."""
        plain: Bools = self.dataset.prompt_transcript[self.prompt[rows]] == 0
        return plain if self.about_prompts else plain & (self.dataset.transcript[rows] == 0)

    def transcripts(self, rows: Ints | Sequence[int]) -> Iterator[Transcript]:
        """Each row's whole exchange or, under a rubric about prompts, its prompt's turns.

        They are read a few at a time. Nothing is left out, whatever the rubric shows.
        """
        if self.about_prompts:
            return self.dataset.tasks(self.prompt[np.asarray(rows, int)])
        return self.dataset.transcripts(rows)

    @cached_property
    def final(self) -> Ints:
        """The code of each row's final label, its own or an identical response's, or NONE."""
        final: Ints = np.where(
            self.reused_from == NONE, self._own_final, self._own_final[self.reused_from]
        )
        return final

    @cached_property
    def reused_from(self) -> Ints:
        """The row whose label each row reuses, or NONE. One that people are tied on reuses none."""
        sources = np.full(len(self.ids), NONE)
        if not self.about_prompts:
            rows = shared_with(self.dataset, self._own_final != NONE)
            loans = IdenticalResponses(self.store, self.dataset, rows).lenders(self.label_states)
            sources[locate(self.ids, loans)] = locate(self.ids, loans.values())
        return sources

    @cached_property
    def _own_final(self) -> Ints:
        code = {name: index for index, name in enumerate(self.rubric.names)}
        codes = np.array([code.get(label, NONE) for label in self._finals.values()], np.int8)
        rows = locate(self.ids, self._finals)
        there = rows != NONE
        final = np.full(len(self.ids), NONE, np.int8)
        final[rows[there]] = codes[there]
        return final

    @cached_property
    def unsettled(self) -> Ints:
        """The included rows that someone has seen, but that have no final label."""
        seen = {id_ for _, id_ in self._served}
        seen.update(id_ for id_, now in self.label_states.items() if now.labels)
        rows = present(self.ids, seen - self._finals.keys())
        return np.extract((self.final[rows] == NONE) & self.included[rows], rows)

    @cached_property
    def event(self) -> Bools:
        return np.array([name in self.rubric.event for name in self.rubric.names])

    @_shared
    def population(self) -> Population:
        # Where every row is included, as is usual, the columns needn't be copied.
        return population_of(self, slice(None) if self.included.all() else self.rows)

    @cached_property
    def evidence(self) -> Evidence:
        return attach(self._sample, self.rechecks, self._draws)

    @cached_property
    def rechecks(self) -> Rechecks:
        """It follows from the history alone, so every copy of the project agrees on it."""
        labels = first_labels(
            self.label_states,
            self.ids,
            self.included,
            self.verdicts.labels,
            self.rubric.names,
            self._draws,
        )
        found = assess(labels, self._leaning)
        if self.settings.rechecks:
            return found
        begun = tuple(label.subject for label in labels if label.contested)
        return Rechecks(begun, done=found.done, changed=found.changed)

    @cached_property
    def _draws(self) -> Mapping[int, Draw]:
        """By subject id: what was stored when it was drawn."""
        return self.store.cache.get(StoredDraws, StoredDraws).of_served(self._sample)

    @cached_property
    def awaits_recheck(self) -> Bools:
        """The rows whose label, their own or a reused one, has an open re-check."""
        awaits = np.zeros(len(self.ids) + 1, bool)
        awaits[present(self.ids, self.rechecks.open)] = True
        either: Bools = awaits[:-1] | awaits[self.reused_from]
        return either

    @cached_property
    def _sample(self) -> Evidence:
        ordered = sorted(self.drawn, key=lambda drawn: in_order(drawn.entry))
        rounds = list({drawn.round.id: drawn.round for drawn in ordered}.values())
        fits = self.store.fits
        missing = {round_.fit for round_ in rounds} - fits.keys()
        while missing:  # A fit's frame may be held by one whose rounds left with an undone merge.
            fit_rows = self.store.lookup(FitRow, missing)
            fits.update((row.id, fit_from(row)) for _, row in fit_rows)
            missing = {frame_fit_of(fits[row.id]) for _, row in fit_rows} - fits.keys()
        code: dict[str | None, int] = {name: at for at, name in enumerate(self.rubric.names)}
        tied = {id_: self.label_states[id_].tied for id_ in self.label_states.keys() - self._finals}
        ties = {
            id_: tuple(code[label] for label in labels)
            for id_, labels in tied.items()
            if labels and code.keys() >= set(labels)
        }
        uniform = {it.round.id for it in ordered if isinstance(it.entry.body, SampleBody)}
        return Evidence(self.final[self.rows], rounds, dict(fits), self._served, ties, uniform)

    @cached_property
    def aim(self) -> Aim:
        """The project's aim. Under a rubric that lacks its metric or judge, the headline figure."""
        settings, judges = self.settings, self.verdicts.judges
        metric = settings.aim_metric or ("error_rate" if settings.aim_judge else None)
        judge = judges.index(settings.aim_judge) if settings.aim_judge in judges else 0
        if metric in JUDGE_ERRORS and not (judges and settings.aim_judge in (None, *judges)):
            metric = None
        if metric and METRICS[metric].cohorts and not self.population.balanced:
            metric = None
        return Aim(metric, judge, settings.precision, settings.budget)

    def judge(self, name: str | None) -> int:
        """A judge's column in `verdicts`; by default, the first."""
        if not self.judges:
            raise InputError(
                f"No judge has given verdicts under the {self.rubric.name} rubric. "
                "Import some, or add a judge."
            )
        if name is not None and name not in self.judges:
            raise InputError(f"There is no judge called “{name}”. Use: {', '.join(self.judges)}.")
        return 0 if name is None else self.judges.index(name)

    def column_names(self) -> list[str]:
        """What rows can be grouped and filtered by."""
        if self.about_prompts:
            return ["category", "language", "cohort"]
        own = ["category", "language", "cohort", "model", "outcome", "sample"]
        others = self.dataset.other_columns
        if not self.in_scope.all():  # Leave out the columns of other studies.
            others = {k: it for k, it in others.items() if (it.codes[self.in_scope] != NONE).any()}
        return [name for name in dict.fromkeys([*own, *others]) if name != TUNED_SIDE]

    def column(self, name: str) -> Categorical:
        dataset = self.dataset
        match normalize_name(name), self.about_prompts:
            case "category", _:
                return dataset.category.take(self.prompt)
            case "language", _:
                return dataset.language.take(self.prompt)
            case "cohort", _:
                return Categorical(self.prompt_cohort[self.prompt], list(COHORTS))
            case "model", _:
                return self._models
            case "outcome", False:
                return Categorical(dataset.outcome, list(OUTCOMES))
            case "sample", False:
                return dataset.sample
        if (known := find_name(name, self.column_names())) is not None:
            return dataset.other_columns[known]
        raise InputError(
            f"There is no column called “{name}”. Use one of: {', '.join(self.column_names())}."
        )

    @_shared
    def models(self) -> dict[int, str]:
        """The names of the models that have responses, by id."""
        there = set(np.unique(self.model[self.in_scope]).tolist())
        return {id_: name for id_, name in self.actors.names("model").items() if id_ in there}

    @_shared
    def _models(self) -> Categorical:
        ids = np.fromiter(self.models, np.int64)
        rows = locate(np.sort(ids), self.model)
        codes = np.append(np.argsort(ids), [NONE])[rows]
        return Categorical(codes.astype(np.int32), list(self.models.values()))
