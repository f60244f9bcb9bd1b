"""Every response as a row of a table, as one person may see it."""

from functools import cached_property

import numpy as np

from auditor.browse import remarks
from auditor.browse.query import NOTES, NOTHING, STATES, TIME, Query
from auditor.browse.search import matching
from auditor.browse.snippets import snippets
from auditor.browse.sorting import TEXT_COLUMNS, text_ranks
from auditor.db.reads import EVERYTHING
from auditor.domain.entries import Part
from auditor.errors import InputError
from auditor.history.categorical import Categorical
from auditor.history.dataset import OUTCOMES
from auditor.history.missing import retried
from auditor.history.model_written import written_by
from auditor.history.snapshot import Snapshot
from auditor.history.traits import TRAITS, traits
from auditor.review.masks import Masks
from auditor.stats.arrays import locate
from auditor.stats.types import NONE, Bools, Ints
from auditor.util.cache import Cache

HIDDEN = "(hidden)"
PAGE, FIRST_HITS = 40, 1000


class BrowseTable:
    """Masked cells are masked for filters and sorting too, so that neither gives one away."""

    def __init__(self, snapshot: Snapshot, person: int) -> None:
        self.snapshot = snapshot
        """Unmasked, so not for screens."""
        self.rubric, self.ids, self.judges = snapshot.rubric, snapshot.ids, snapshot.judges
        self.about_prompts, self.data_version = (
            snapshot.about_prompts,
            snapshot.store.last_change(Part.DATA),
        )
        self._person = person
        masks = Masks(snapshot.store, snapshot.rubric.name, person)
        hide_verdicts, hide_labels = masks.over(snapshot)
        unchecked = np.isin(snapshot.dataset.prompt_ids, np.fromiter(masks.unchecked, np.int64))
        self._listed = (snapshot.prompt_accepted & ~unchecked)[snapshot.prompt]
        self._hide_verdicts, self._hide_labels = hide_verdicts, hide_labels
        self._hidden = len(snapshot.rubric.names)
        self._verdicts = np.where(hide_verdicts[:, None], self._hidden, snapshot.verdicts.labels)
        self._final = np.where(hide_labels & (snapshot.final != NONE), self._hidden, snapshot.final)
        self._columns: dict[str, Categorical] = {}
        self.model_written: Bools = written_by(snapshot).codes != NONE
        """Whether a model wrote each row's prompt."""

    def column_names(self) -> list[str]:
        """Every column but the two texts."""
        judges = [f"judge:{name}" for name in self.snapshot.judges]
        return list(dict.fromkeys(["id", *judges, "final", *self.snapshot.column_names()]))

    def column(self, name: str) -> Categorical:
        if name not in self._columns:
            self._columns[name] = self._column(name)
        return self._columns[name]

    def _column(self, name: str) -> Categorical:
        snapshot, labels = self.snapshot, [*self.snapshot.rubric.names, HIDDEN]
        if name == "state":
            return self._states()
        if name == TIME:
            return remarks.times(snapshot, self._person, self._hide_labels)
        if name == "final":
            return Categorical(self._final, labels)
        if name == "id":
            return snapshot.dataset.prompt_names.take(snapshot.prompt)
        if name.startswith("judge:") and name[6:] in snapshot.judges:
            return Categorical(self._verdicts[:, snapshot.judge(name[6:])], labels)
        if name == NOTES:
            return remarks.notes(snapshot, self._hide_labels)
        if name == "outcome" and not self.about_prompts and retried(snapshot).any():
            codes = np.where(retried(snapshot), len(OUTCOMES), snapshot.dataset.outcome)
            return Categorical(codes, [*OUTCOMES, "retried"])
        is_trait = name in TRAITS and not self.about_prompts
        column = traits(snapshot)[name] if is_trait else snapshot.column(name)
        if name in ("category", "language", "cohort", "outcome", "sample"):
            return column
        # The model's name could sway a label, and an imported column may repeat a verdict.
        hidden = self._hide_labels if name == "model" else self._hide_verdicts | self._hide_labels
        return Categorical(
            np.where(hidden, len(column.values), column.codes), [*column.values, HIDDEN]
        )

    def select(self, query: Query) -> Ints:
        """The snapshot's rows that meet the query, in its order."""
        return self.begin(query, hurry=False)[0]

    def begin(self, query: Query, hurry: bool = True) -> tuple[Ints, bool]:
        """A page or more of what `select` gives, and whether that is all of it.

        Finding every text with a common word takes a while, and the first page needs few of them.
        """
        keep = self._listed.copy()
        for name, values in query.filters.items():
            keep &= self._matches(name, values, query.likely)
        if query.state:
            keep &= self.state(query.state, query.judge)
        rows, whole = self.snapshot.order, True
        if query.search.strip() and query.in_notes:
            noted = remarks.in_notes(self.snapshot, query.search, self._person, self._hide_labels)
            keep &= noted | remarks.in_rationales(self.snapshot, query.search, self._hide_verdicts)
        elif query.search.strip():
            hits = FIRST_HITS if hurry and not query.sort else EVERYTHING
            rows, whole = matching(self.snapshot, query.search, hits)
        rows = rows[keep[rows]]
        if not whole and len(rows) < PAGE:
            return self.select(query), True
        if query.sort:
            rank = self.ranks(query.sort, rows).astype(np.int64)
            # Sorting ranks with their places attached is stable, and quicker than `argsort`.
            places = np.sort(((-rank if query.descending else rank) << 32) + np.arange(len(rows)))
            rows = rows[places & 0xFFFFFFFF]
        return rows, whole

    def _matches(self, name: str, values: tuple[str, ...], likely: bool) -> Bools:
        column = self.column(name)
        wanted: Bools = np.array([value in values for value in [*column.values, NOTHING]])
        if name != "final" or not likely:
            return wanted[column.codes]
        agreed = (wanted[self._verdicts] | (self._verdicts == NONE)).all(axis=1)
        said = (self._verdicts != NONE).any(axis=1)
        matches: Bools = wanted[column.codes] | ((column.codes == NONE) & said & agreed)
        return matches

    def state(self, state: str, judge: str | None = None) -> Bools:
        if state not in STATES:
            raise InputError(f"There is no state called “{state}”. Use: {', '.join(STATES)}.")
        verdicts = self._verdicts[:, [self.snapshot.judge(judge)]] if judge else self._verdicts
        given = (verdicts != NONE) & (verdicts != self._hidden)
        match state:
            case "mine":
                return self._review_states["mine"]
            case "reviewed":
                return self._review_states["labelled"]
            case "unsettled":
                in_state = np.zeros(len(self.snapshot.ids), bool)
                in_state[self.snapshot.unsettled] = True
            case "unreviewed":
                return ~self._review_states["labelled"]
            case "overridden":
                settled = (self._final != NONE) & (self._final != self._hidden)
                in_state = settled & (given & (verdicts != self._final[:, None])).any(axis=1)
            case "judges_disagree":
                highest = self._verdicts.max(axis=1, initial=NONE, keepdims=True)
                in_state = ((self._verdicts != NONE) & (self._verdicts != highest)).any(axis=1)
            case "no_verdict":
                in_state = (verdicts == NONE).any(axis=1)
            case _:
                in_state = self._review_states[state] & ~self._hide_labels
        return np.asarray(in_state, bool)

    @cached_property
    def _review_states(self) -> dict[str, Bools]:
        label_states = self.snapshot.label_states
        rows = locate(self.snapshot.ids, label_states)
        there = rows != NONE
        facts = [
            (
                bool(now.labels or now.ruling),
                now.disputed,
                now.flagged,
                len(now.labels) > 1,
                self._person
                in (*now.labels, *now.skipped_by, now.ruling and now.ruling.row.reviewer),
            )
            for now in label_states.values()
        ]
        table = np.zeros((len(self.snapshot.ids), 5), bool)
        table[rows[there]] = np.array(facts, bool).reshape(-1, 5)[there]
        return dict(
            zip(("labelled", "disputed", "flagged", "reviewed_twice", "mine"), table.T, strict=True)
        )

    def _states(self) -> Categorical:
        """The one state most worth showing for each row."""
        shown = ("reviewed", "no_verdict", "judges_disagree", "overridden", "disputed", "flagged")
        codes = np.full(len(self.snapshot.ids), NONE, np.int8)
        for code, state in enumerate(shown):
            in_state = self.state(state)
            if state in ("no_verdict", "judges_disagree"):
                in_state = in_state & self.state("unreviewed")
            codes[in_state] = code
        return Categorical(codes, [STATES[state] for state in shown])

    def ranks(self, name: str, rows: Ints) -> Ints:
        """Each row's place by a column. Those of ids and texts are slow at first, and are kept."""
        if name in TEXT_COLUMNS:
            return text_ranks(self.snapshot, name, rows)
        column = self.column(name)
        if name == TIME:
            return np.where(column.codes[rows] == NONE, len(column.values), column.codes[rows])
        cache = self.snapshot.cache if name == "id" else Cache()
        ranks = cache.get((Categorical.ranks, name), column.ranks)
        return ranks[column.codes[rows]]

    def snippets(self, name: str, rows: Ints) -> list[str]:
        """The start of these rows' prompts or responses, each on one line."""
        if name == "prompt" and name not in self.snapshot.rubric.shows:
            return [HIDDEN] * len(rows)
        return snippets(self.snapshot, name, rows)

    def twins(self, row: int) -> list[int]:
        """The same model's responses to this prompt's twins, the same sample first."""
        snapshot = self.snapshot
        pair = snapshot.dataset.pair.codes[snapshot.prompt]
        if pair[row] == NONE:
            return []
        same = self._listed & (pair == pair[row]) & (snapshot.model == snapshot.model[row])
        twins: list[int] = np.flatnonzero(same & (snapshot.prompt != snapshot.prompt[row])).tolist()
        if snapshot.about_prompts:
            return twins
        samples = snapshot.dataset.sample.codes
        return sorted(twins, key=lambda twin: bool(samples[twin] != samples[row]))
