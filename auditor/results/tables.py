"""Each part of the results as flat rows."""

from collections.abc import Iterator
from typing import Any

from auditor.results.model import Results, Slice
from auditor.stats.metric_definitions import COEFFICIENTS
from auditor.stats.types import Estimate

Record = dict[str, Any]


def table(results: Results, part: str) -> list[Record]:
    """The rows of `audited`, `judges`, `confusion` or `agreement`. No model means all of them."""
    rows = _PARTS[part]
    records: list[Record] = []
    for model, whole in [(None, results.overall), *results.models.items()]:
        for value, inner in [(None, whole), *whole.by.items()]:
            place = {"model": model, **({"slice": value} if results.by else {})}
            records += ({**place, **row} for row in rows(results, inner))
    return records


def _interval(estimate: Estimate) -> Record:
    """`rests_on` and `asked` are columns only where some figure lacks responses."""
    unused = ("with_missing", "general", *(() if estimate.asked else ("rests_on", "asked")))
    record = {name: value for name, value in vars(estimate).items() if name not in unused}
    return record | dict(zip(("general_low", "general_high"), estimate.general or (), strict=False))


def _audited(results: Results, part: Slice) -> Iterator[Record]:
    metrics = part.metrics
    shares = zip((f"label:{name}" for name in results.rubric.names), metrics.labels, strict=True)
    judges = list(zip(results.judges, metrics.judges, strict=True))
    joint = {**({"pair_accuracy": part.pair_accuracy} if part.pairs else {}), **part.harm}
    if part.harmful_share:
        joint["harmful_share"] = part.harmful_share
    for name, estimate in {**metrics.audited, **metrics.cells, **joint, **dict(shares)}.items():
        counts = {"responses": metrics.responses, "labelled": metrics.labelled}
        counts |= {"reused": part.reused} if results.overall.reused else {}
        own = {f"judge:{judge}": of.own.get(name) for judge, of in judges}
        yield {"figure": name, **_interval(estimate), **counts, **own}


def _judges(results: Results, part: Slice) -> Iterator[Record]:
    for judge, of in zip(results.judges, part.metrics.judges, strict=True):
        estimates = of.errors | {"macro_f1": of.f1.macro}
        estimates |= zip((f"f1:{name}" for name in results.rubric.names), of.f1.labels, strict=True)
        counts = {"verdicts": of.verdicts, "no_verdict": of.no_verdict}
        for name, estimate in estimates.items():
            yield {"judge": judge, "figure": name, **_interval(estimate), **counts}


def _confusion(results: Results, part: Slice) -> Iterator[Record]:
    names = results.rubric.names
    for judge, of in zip(results.judges, part.metrics.judges, strict=True):
        for human, row in zip(names, of.confusion, strict=True):
            for verdict, estimate in zip(names, row, strict=True):
                yield {"judge": judge, "human": human, "verdict": verdict, **_interval(estimate)}


def _agreement(results: Results, part: Slice) -> Iterator[Record]:
    groups: list[tuple[str | None, Any, tuple[str, ...]]] = [(None, part.agreement, COEFFICIENTS)]
    for (first, second), pair in part.agreement.pairs.items():
        who = f"{results.reviewers[first]} and {results.reviewers[second]}"
        groups.append((who, pair, ("percent", "cohen_kappa")))
    for reviewers, agreement, names in groups:
        for name in names:
            estimate = _interval(getattr(agreement, name))
            yield {"reviewers": reviewers, "figure": name, **estimate, "items": agreement.items}


_PARTS = {"audited": _audited, "judges": _judges, "confusion": _confusion, "agreement": _agreement}
