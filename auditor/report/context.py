"""What the sections of a report are written from."""

import re
from dataclasses import replace
from functools import cached_property

from auditor.charts.scope import FEW_JUDGES, Scope
from auditor.history.actors import MODEL_LABELLED
from auditor.history.snapshot import Snapshot
from auditor.history.traits import TRAITS
from auditor.release.api import Release
from auditor.release.decision import Decision
from auditor.release.gate import stored_decision
from auditor.release.regressions import Regressions, regressions
from auditor.report.options import Options
from auditor.report.quoting import LONGEST_NAME, quotable
from auditor.report.seal import Seal
from auditor.results.compute import MAX_VALUES, compute
from auditor.results.judges import JudgeComparison, JudgeRanking, WeakSpot
from auditor.results.model import Results
from auditor.stats.types import Bools, Estimate


class ReportContext:
    """A project that no longer changes, with reviewers named as the options allow."""

    def __init__(self, snapshot: Snapshot, options: Options) -> None:
        self.snapshot, self.options = snapshot, options
        self.others = [
            ReportContext(snapshot.under(name), replace(options, other_rubrics=(), judge=None))
            for name in options.other_rubrics
        ]
        """The same project under each further rubric that the report covers."""
        self.leads = snapshot.rubric.name == (options.rubric or snapshot.rubric.name)
        """Whether this is the report's first rubric, under which all that they share is said."""
        self._results: dict[str | None, Results] = {}
        if options.judge is not None:
            snapshot.judge(options.judge)

    @cached_property
    def seal(self) -> Seal:
        return Seal.of(self.snapshot, self.options, [it.snapshot for it in self.others])

    @cached_property
    def reviewers(self) -> dict[int, str]:
        """What the report calls each reviewer, by id."""
        names = self.snapshot.actors.names("reviewer")
        if self.options.names:
            return names
        # A model has no privacy to keep, and its labels must not pass for a person's.
        people = [id_ for id_, name in names.items() if name != MODEL_LABELLED]
        return names | {id_: f"Reviewer {number}" for number, id_ in enumerate(people, 1)}

    @cached_property
    def _names(self) -> list[tuple[re.Pattern[str], str]]:
        """Each reviewer's name, however its words are joined, and what stands for it."""
        names = {} if self.options.names else self.snapshot.actors.names("reviewer")
        spelt = {id_: r"[\W_]*".join(map(re.escape, it.split())) for id_, it in names.items()}
        return [
            (re.compile(rf"(?<![^\W_]){it}(?![^\W_])", re.IGNORECASE), f"[{self.reviewers[id_]}]")
            for id_, it in spelt.items()
            if names[id_] != MODEL_LABELLED
        ]

    def unnamed(self, text: str) -> str:
        """Files and columns are often called after whoever filled them in."""
        for name, number in self._names:
            text = name.sub(number, text)
        return text

    @cached_property
    def quotable(self) -> Bools:
        return quotable(self.snapshot, self.options)

    @cached_property
    def gate(self) -> Decision | str | None:
        """The decision, or why the stored policy can't be checked, or None if there is none."""
        snapshot, options = self.snapshot, self.options
        if not self.leads:
            return None
        if options.model is None and options.policy is None:
            return stored_decision(snapshot) if snapshot.policies else None
        rubric = snapshot.rubric.name if options.policy else None
        return Release(snapshot.store).gate(options.model, options.policy, rubric, snapshot.partial)

    def gated(self, metric: str, judge: str | None = None) -> dict[str, Estimate]:
        """By model: the gate's own estimate of this very figure, if a rule checks it."""
        if not isinstance(gate := self.gate, Decision):
            return {}
        for it in gate.on_whole(metric, self.snapshot.rubric.name):
            if it.rule.judge in (None, judge):
                return {gate.model: it.estimate}
        return {}

    @cached_property
    def regressions(self) -> list[Regressions]:
        """The prompts that got worse and better than in each of the gate's baselines."""
        return regressions(self.snapshot, self.gate) if isinstance(self.gate, Decision) else []

    @cached_property
    def _comparison(self) -> JudgeComparison:
        return JudgeComparison(self.snapshot)

    @cached_property
    def _ranks(self) -> JudgeRanking:
        return self._comparison.ranking(search="")

    @cached_property
    def judge(self) -> str | None:
        """The one that the report is about: as chosen, or the first, or the best of many."""
        judges = self.snapshot.judges
        if self.options.judge is not None:
            return judges[self.snapshot.judge(self.options.judge)]
        if len(judges) > FEW_JUDGES and self.results().overall.metrics.labelled:
            return self._ranks.judges[0].name
        return next(iter(judges), None)

    def in_detail(self, judge: str | None) -> bool:
        """Whether a judge gets tables of its own. Of many, only one does."""
        return judge == self.judge or len(self.snapshot.judges) <= FEW_JUDGES

    @cached_property
    def ranking(self) -> JudgeRanking:
        """With the weak spots of the judges that the report goes into."""
        judges = []
        for it in self._ranks.judges:
            spots, rest = (
                self._comparison.weak_spots(it.name) if self.in_detail(it.name) else ([], None)
            )
            judges.append(replace(it, weak_spots=list(map(self._unquoted, spots)), elsewhere=rest))
        return replace(self._ranks, judges=judges)

    def _unquoted(self, spot: WeakSpot) -> WeakSpot:
        """An imported column may hold notes, pieces of responses or reviewers' names."""
        group, options = spot.group, self.options
        if group.column in ("model", "category", "language", "cohort", *TRAITS):
            return spot
        text = len(group.value) > LONGEST_NAME and not options.quote_harmful
        value = "one value, not quoted" if text or options.no_quotes else self.unnamed(group.value)
        return replace(spot, group=replace(group, column=self.unnamed(group.column), value=value))

    def splits(self, by: str) -> bool:
        """Whether a column has values, and few enough to give figures for each."""
        return 0 < len(self.snapshot.column(by).values) <= MAX_VALUES

    def results(self, by: str | None = None) -> Results:
        if by is None and None not in self._results and self.splits("category"):
            # The report needs that split anyway, and it holds the whole too.
            self._results[None] = self.results("category").unsplit
        if by not in self._results:
            results, actors = compute(self.snapshot, by), self.snapshot.actors
            called = [self.reviewers[actors.find("reviewer", name)] for name in results.reviewers]
            self._results[by] = replace(results, reviewers=called)
        return self._results[by]

    def scope(self, by: str | None = None) -> Scope:
        return Scope.of(self.results(by), judge=self.judge)

    @property
    def all_results(self) -> list[Results]:
        """Every split that a section has asked for."""
        return sorted(self._results.values(), key=lambda it: it.by is not None)
