"""Which responses a figure is about, and the query that lists those behind it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from auditor.browse.query import NOTHING, Query
from auditor.charts.intervals import IntervalRow
from auditor.domain.categories import category_title
from auditor.domain.terms import too_wide
from auditor.results.model import Results, Slice
from auditor.results.slicer import NO_VALUE
from auditor.stats.estimation.metrics import JudgeMetrics
from auditor.stats.metric_definitions import METRICS

FEW_JUDGES = 3


def _usual_judge(results: Results) -> str | None:
    """The first of a few or, of many, the one with the least balanced error."""
    if len(results.judges) <= FEW_JUDGES:
        return next(iter(results.judges), None)
    errors = {}
    for name, judged in zip(results.judges, results.overall.metrics.judges, strict=True):
        missed, alarms = (judged.errors[it].value for it in ("miss_rate", "false_alarm_rate"))
        if missed is not None and alarms is not None:
            errors[name] = missed + alarms
    return min(errors, key=errors.__getitem__, default=results.judges[0])


@dataclass(frozen=True)
class Scope:
    results: Results
    model: str | None = None
    judge: str | None = None
    """The judge whose figures are set beside the audited ones."""
    value: str | None = None
    """One value of the column that the results are split by."""
    general: bool = False
    """Figures show the interval on more prompts like these."""
    language_name: Callable[[str], str] = str
    """Spells out a language's code. The window passes Qt's names, which a report can't rely on."""

    @classmethod
    def of(cls, results: Results, model: object = None, judge: object = None) -> "Scope":
        """All models and the usual judge, unless these name ones that the results have."""
        judged_by = next((name for name in results.judges if name == judge), _usual_judge(results))
        named = next((name for name in results.models if name == model), None)
        return cls(results, named, judged_by)

    @property
    def shown(self) -> Results:
        """The results, with the interval that is to be shown."""
        return self.results.in_general if self.general else self.results

    @property
    def part(self) -> Slice:
        whole = self.shown.overall if self.model is None else self.shown.models[self.model]
        return whole if self.value is None else whole.by[self.value]

    @property
    def name(self) -> str:
        return self.model or ("All models" if self.results.models else "All prompts")

    @property
    def value_name(self) -> str:
        spelt_out = {"category": category_title, "language": self.language_name}
        return spelt_out.get(self.results.by or "", str)(self.value or "")

    def values(self) -> list["Scope"]:
        """Each value of the results' column, in the order of their names."""
        each = (replace(self, value=value) for value in self.part.by)
        return sorted(each, key=lambda it: it.value_name)

    @property
    def judged(self) -> JudgeMetrics | None:
        if self.judge is None:
            return None
        return self.part.metrics.judges[self.results.judges.index(self.judge)]

    @property
    def judged_vaguely(self) -> bool:
        """Whether the judge's errors have too few labels for single figures."""
        judged = replace(self, general=False).judged
        return judged is not None and too_wide(judged.error_rate)

    @property
    def judged_on(self) -> str:
        """“ on 400 of 450”, to follow a figure of a judge that gave some responses no verdict."""
        judged = self.judged
        if not judged or not judged.no_verdict:
            return ""
        return f" on {judged.verdicts:,} of {judged.verdicts + judged.no_verdict:,}"

    def own(self, metric: str) -> float | None:
        """What the judge alone would report."""
        return self.judged.own.get(metric) if self.judged else None

    def row(self, metric: str, name: str = "") -> IntervalRow:
        """One figure for a chart, with the judge's own beside it."""
        vague = replace(self, general=False).part.vague(metric)
        estimate = self.part.metrics.audited[metric]
        return IntervalRow(
            name or self.name, estimate, self.own(metric), self.behind(metric), vague
        )

    def models(self, total: bool = False) -> list["Scope"]:
        """Each model in scope and, with `total` and several of them, all together.

        Releases come first and in their order, and are never pooled.
        """
        if self.model is not None or not self.results.models:
            return [self]
        series = self.results.series
        each = [replace(self, model=it) for it in dict.fromkeys([*series, *self.results.models])]
        return [*each, self] if total and len(each) > 1 and not series else each

    def judges(self) -> list["Scope"]:
        return [replace(self, judge=name) for name in self.results.judges]

    def labels(self, event: bool) -> tuple[str, ...]:
        return self.results.rubric.names_where(event)

    def query(self, state: str | None = None, **filters: tuple[str, ...]) -> Query:
        if self.model is not None:
            filters["model"] = (self.model,)
        if self.results.by and self.value is not None:
            filters[self.results.by] = (NOTHING if self.value == NO_VALUE else self.value,)
        judge = self.judge if state in ("overridden", "no_verdict") else None
        return Query(filters=filters, state=state, judge=judge)

    def behind(self, metric: str, judged: bool = False) -> Query:
        """The responses that an audited figure counts or, if `judged`, that the judge's does."""
        cohort, event = METRICS[metric].cohort, METRICS[metric].lists_event
        if event is None:
            return self.query()
        filters: dict[str, tuple[str, ...]] = {"cohort": (cohort,)} if cohort else {}
        filters[f"judge:{self.judge}" if judged else "final"] = self.labels(event)
        return replace(self.query(None, **filters), likely=not judged)

    def crossed(self, human: tuple[str, ...], verdict: tuple[str, ...]) -> Query:
        return self.query(None, final=human, **{f"judge:{self.judge}": verdict})

    def behind_error(self, metric: str) -> Query:
        event = METRICS[metric].lists_event
        if event is None:
            return self.query("overridden")
        return self.crossed(self.labels(event), self.labels(not event))
