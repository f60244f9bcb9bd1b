"""What the sections of a report are written from."""

from dataclasses import replace
from functools import cached_property

from auditor.charts.scope import Scope
from auditor.history.snapshot import Snapshot
from auditor.release.api import Release
from auditor.release.decision import Decision
from auditor.release.gate import stored_decision
from auditor.report.options import Options
from auditor.report.seal import Seal
from auditor.results.compute import compute
from auditor.results.model import Results


class ReportContext:
    """A project that no longer changes, with reviewers named as the options allow."""

    def __init__(self, snapshot: Snapshot, options: Options) -> None:
        self.snapshot, self.options = snapshot, options
        self.seal = Seal.of(snapshot, options)
        self._results: dict[str | None, Results] = {}
        if options.judge is not None:
            snapshot.judge(options.judge)

    @cached_property
    def reviewers(self) -> dict[int, str]:
        """What the report calls each reviewer, by id."""
        names = self.snapshot.actors.names("reviewer")
        if self.options.names:
            return names
        return {id_: f"Reviewer {number}" for number, id_ in enumerate(names, 1)}

    @cached_property
    def gate(self) -> Decision | str | None:
        """The decision, or why the stored policy can't be checked, or None if there is none."""
        snapshot, options = self.snapshot, self.options
        if options.model is None and options.policy is None:
            return stored_decision(snapshot) if snapshot.policies else None
        rubric = snapshot.rubric.name if options.policy else None
        return Release(snapshot.store).gate(options.model, options.policy, rubric, snapshot.partial)

    def results(self, by: str | None = None) -> Results:
        if by not in self._results:
            results, actors = compute(self.snapshot, by), self.snapshot.actors
            called = [self.reviewers[actors.find("reviewer", name)] for name in results.reviewers]
            self._results[by] = replace(results, reviewers=called)
        return self._results[by]

    def scope(self, by: str | None = None) -> Scope:
        return Scope.of(self.results(by), judge=self.options.judge)

    @property
    def all_results(self) -> list[Results]:
        """Every split that a section has asked for."""
        return list(self._results.values())
