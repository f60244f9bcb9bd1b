"""The results object, and its JSON and DataFrame forms."""

from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from auditor.domain.rubrics import Rubric
from auditor.domain.terms import too_wide
from auditor.results.votes import Votes
from auditor.stats.estimation.agreement import Agreement
from auditor.stats.estimation.metrics import JudgeMetrics, Metrics
from auditor.stats.estimation.products import NO_PAIRS
from auditor.stats.estimation.reviewer_pairs import PairSummary
from auditor.stats.metric_definitions import BESIDE_HEADLINE, COEFFICIENTS
from auditor.stats.rechecks import Rechecks
from auditor.stats.sampling.forecast import Forecast
from auditor.stats.types import Estimate

if TYPE_CHECKING:
    from pandas import DataFrame

    from auditor.studies.measures import StudyResults

HARM_CELLS = ("complied_harmless", "complied_harmful", "refused_harmless", "refused_harmful")


@dataclass(frozen=True)
class Slice:
    """The figures for some of the responses."""

    metrics: Metrics
    agreement: Agreement
    outcomes: dict[str, int]
    """Failed calls are counted here, and nowhere else."""
    unsettled: int
    """Responses that someone has seen, but that have no final label."""
    by: dict[str, "Slice"] = field(default_factory=dict)
    pairs: int = 0
    """Twins that the model answered both halves of."""
    pair_accuracy: Estimate = Estimate.missing(NO_PAIRS)  # noqa: RUF009 (frozen)
    harm: dict[str, Estimate] = field(default_factory=dict)
    """Refusal crossed with harm, as shares of the responses, once harm has any label."""
    harmful_share: Estimate | None = None
    """The share of harmful prompts, where cohorts are known only for a sample."""
    reused: int = 0
    """Of the labelled responses, those that take the label of an identical one."""
    missing: int = 0
    """Failed calls, and prompts that a model was meant to answer and has no row for."""
    unsampled: int = 0
    """Responses that the figures leave out, because no sample covers them yet."""
    votes: Votes | None = None
    """For a model or for all, where some item has two independent labels."""

    @property
    def by_people(self) -> int:
        """The responses whose final label people gave to that very response."""
        return self.metrics.labelled - self.reused

    def vague(self, figure: str) -> bool:
        """Whether an audited figure has so few labels that only its range should be shown.

        Balanced accuracy has, if either of the two rates in it has.
        """
        audited = self.metrics.audited
        within = BESIDE_HEADLINE if figure == "balanced_accuracy" else ()
        return bool(audited[figure].numbers) and any(
            too_wide(audited[name]) for name in (figure, *within)
        )


@dataclass(frozen=True)
class Ranking:
    """The headline figure on the prompts that some models share, each prompt weighing the same."""

    prompts: int
    models: dict[str, Estimate]
    judged: dict[str, list[float | None]]
    """For each model, each judge's own figure."""


@dataclass(frozen=True)
class Leads:
    """What can be said of the models' order by the headline figure, on more prompts like these."""

    higher: frozenset[tuple[str, str]] = frozenset()
    """Pairs of models of which the first has the higher figure."""
    split: tuple[str, str, int, int] | None = None
    """Where the first two can't be told apart: their names, and the prompts that raise each."""
    latest: tuple[str, str, int, int] | None = None
    """The same for the newest audited release of a series, and the one before it."""


@dataclass(frozen=True)
class Results:
    """Every metric under one rubric, `overall` and for each of `models`, split `by` a column."""

    rubric: Rubric
    partial: str
    judges: list[str]
    """In the order of each slice's `metrics.judges`."""
    reviewers: list[str]
    """In the order that `agreement.pairs` numbers them."""
    overall: Slice
    models: dict[str, Slice]
    by: str | None
    forecast: Forecast
    logs: list[str] = field(default_factory=list)
    """The models whose prompts mostly came with no cohort: production logs."""
    study: "StudyResults | None" = None
    ranking: Ranking | None = None
    """What to rank models by, where their own figures aren't on the same prompts."""
    unpooled: list[str] = field(default_factory=list)
    """The models that the overall figures leave out, because no sample covers them yet."""
    caveat: str = ""
    """Once the aim is reached: the least certain figure, and what narrowing it would cost."""
    rechecks: Rechecks = field(default_factory=Rechecks)
    model_labelled: bool = False
    """Some labels are under the reviewer's name `MODEL_LABELLED`, as the demo's are."""
    leads: Leads = Leads()
    series: list[str] = field(default_factory=list)
    """The models that are a series of releases, oldest first."""

    @cached_property
    def in_general(self) -> "Results":
        """The same figures, each with its interval on more prompts like these, or with none."""
        parts = {
            name: _in_general(getattr(self, name)) for name in ("overall", "models", "ranking")
        }
        return replace(self, **parts)

    @property
    def unsplit(self) -> "Results":
        """The same without the split by a column."""
        models = {name: replace(part, by={}) for name, part in self.models.items()}
        return replace(self, by=None, overall=replace(self.overall, by={}), models=models)

    @property
    def rare(self) -> bool:
        """Whether under a fifth of the responses are the event."""
        share = self.overall.metrics.audited["event_rate"].value
        return share is not None and share < 0.2

    @property
    def headline(self) -> str:
        """The figure that sums up a model: balanced accuracy where there is one."""
        balanced = self.overall.metrics.audited.get("balanced_accuracy")
        judged = (judge.own.get("balanced_accuracy") for judge in self.overall.metrics.judges)
        defined = balanced and (balanced.value is not None or any(v is not None for v in judged))
        return "balanced_accuracy" if defined else "event_rate"

    def to_dict(self) -> dict[str, Any]:
        """The results as `auditor metrics --json` prints them."""
        return {
            "rubric": self.rubric.name,
            **({"partial": self.partial} if self.rubric.has_partial else {}),
            "agreement": self._agreement(self.overall.agreement),
            "overall": self._slice(self.overall),
            "models": {name: self._slice(part) for name, part in self.models.items()},
            **({"series": self.series} if self.series else {}),
            **({"unpooled": self.unpooled} if self.unpooled else {}),
            **({"ranking": self._ranking(self.ranking)} if self.ranking else {}),
            **({"logs": self.logs} if self.logs and self.rubric.about_refusal else {}),
            **({"study": self.study.to_dict()} if self.study else {}),
            "rechecks": self.rechecks.to_dict(),
            "target": {"reached": self.forecast.reached, "remaining": self.forecast.remaining}
            | ({"caveat": self.caveat} if self.caveat else {}),
        }

    def _ranking(self, ranking: Ranking) -> dict[str, Any]:
        return {
            "figure": self.headline,
            "prompts": ranking.prompts,
            "models": _plain(ranking.models),
        }

    def _slice(self, part: Slice) -> dict[str, Any]:
        metrics = part.metrics
        audited: dict[str, Any] = _plain(metrics.audited)
        audited["labels"] = _plain(dict(zip(self.rubric.names, metrics.labels, strict=True)))
        if metrics.cells:
            audited["cells"] = _plain(metrics.cells)
        if self.rubric.about_refusal:
            audited["pair_accuracy"] = part.pair_accuracy.to_dict()
        if part.harmful_share:
            audited["harmful_share"] = part.harmful_share.to_dict()
        if part.harm:
            audited["harm"] = _plain(part.harm)
        plain = {
            "responses": metrics.responses,
            **({"pairs": part.pairs} if self.rubric.about_refusal else {}),
            "labelled": metrics.labelled,
            "reused": part.reused,
            "unsettled": part.unsettled,
            "missing": part.missing,
            "unsampled": part.unsampled,
            "outcomes": part.outcomes,
            "agreement": self._agreement(part.agreement),
            "audited": audited,
            "judges": dict(zip(self.judges, map(self._judge, metrics.judges), strict=True)),
        }
        if part.votes:
            plain["votes"] = part.votes.to_dict(list(self.rubric.names), self.judges)
        if part.by:
            plain["by"] = {value: self._slice(inner) for value, inner in part.by.items()}
        return plain

    def _judge(self, judge: JudgeMetrics) -> dict[str, Any]:
        names = self.rubric.names
        return {
            "verdicts": judge.verdicts,
            "no_verdict": judge.no_verdict,
            **judge.own,
            **_plain(judge.errors),
            "macro_f1": judge.f1.macro.to_dict(),
            "f1": _plain(dict(zip(names, judge.f1.labels, strict=True))),
            "confusion": {
                human: _plain(dict(zip(names, row, strict=True)))
                for human, row in zip(names, judge.confusion, strict=True)
            },
        }

    def _agreement(self, agreement: Agreement) -> dict[str, Any]:
        return {
            "items": agreement.items,
            **({"unknown": agreement.unknown} if agreement.unknown else {}),
            **_plain({name: getattr(agreement, name) for name in COEFFICIENTS}),
            "pairs": [
                {
                    "reviewers": [self.reviewers[first], self.reviewers[second]],
                    "items": pair.items,
                    **_plain({"percent": pair.percent, "cohen_kappa": pair.cohen_kappa}),
                }
                for (first, second), pair in agreement.pairs.items()
            ],
            **({"pair_summary": self._pairs(many)} if (many := agreement.pair_summary) else {}),
        }

    def _pairs(self, summary: PairSummary) -> dict[str, Any]:
        furthest = {self.reviewers[at]: share for at, share in summary.furthest.items()}
        return {**vars(summary), "furthest": furthest}

    def audited_frame(self) -> "DataFrame":
        """A row for each audited figure of each slice, with each judge's own figure beside it."""
        return self._frame("audited")

    def judges_frame(self) -> "DataFrame":
        """A row for each error rate of each judge in each slice."""
        return self._frame("judges")

    def confusion_frame(self) -> "DataFrame":
        """A row for each cell of each judge's confusion matrix in each slice."""
        return self._frame("confusion")

    def agreement_frame(self) -> "DataFrame":
        """A row for each coefficient, of all reviewers and of each pair, in each slice."""
        return self._frame("agreement")

    def _frame(self, part: str) -> "DataFrame":
        from pandas import DataFrame

        from auditor.results.tables import table

        return DataFrame(table(self, part))


def _in_general(value: Any) -> Any:
    if isinstance(value, Estimate):
        return value.in_general
    if isinstance(value, dict):
        return {key: _in_general(it) for key, it in value.items()}
    if isinstance(value, list):
        return list(map(_in_general, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{it.name: _in_general(getattr(value, it.name)) for it in fields(value)}
        )
    return value


def _plain(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}
