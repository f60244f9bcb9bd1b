"""What page one says about the judges: what each catches, in counts and in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from auditor.charts.grid import Cell, Grid
from auditor.charts.judges import caught, caught_title, events, verdict_on
from auditor.charts.panel import Panel
from auditor.domain.rubrics import Rubric
from auditor.domain.terms import FEW_LABELS, basis, certain, number, span, telling
from auditor.report.context import ReportContext
from auditor.report.document import Block, Highlights
from auditor.report.ranges import widest
from auditor.results.judges import RankedJudge
from auditor.stats.estimation.metrics import JudgeMetrics
from auditor.stats.types import Estimate
from auditor.util.words import joined, pluralize

_MOST_JUDGES = 8
_MANY_ALARMS = 0.2


def count(share: Estimate, of: int) -> str:
    """“37 of 181”, or “about 37 of 181” where the share is estimated."""
    found = round((share.value or 0) * of)
    about = {of: "almost all", 0: "almost none"}.get(found, f"about {found:,}")
    return f"{found:,} of {of:,}" if certain(share) else f"{about} of {of:,}"


@dataclass(frozen=True)
class _Record:
    """One judge's, with how many of its verdicts are on events, and how many on anything else."""

    judge: RankedJudge
    events: int
    others: int
    error_rate: Estimate

    @classmethod
    def of(cls, judge: RankedJudge, metrics: JudgeMetrics, rubric: Rubric) -> "_Record":
        shares = [sum(cell.value or 0 for cell in row) for row in metrics.confusion]
        share = sum(
            it for name, it in zip(rubric.names, shares, strict=True) if name in rubric.event
        )
        found = round(metrics.verdicts * share / (sum(shares) or 1))
        return cls(judge, found, metrics.verdicts - found, metrics.error_rate)

    def tells(self, rate: Estimate) -> bool:
        """Whether there are enough labels to give one of its rates as a single figure."""
        return telling(rate) and telling(self.error_rate)

    @property
    def misses_most(self) -> bool:
        return (self.judge.miss_rate.in_general.low or 0) > 0.5

    @property
    def many_false_alarms(self) -> bool:
        """Clearly over a fifth of the rest are flagged, or more than there are true events."""
        least = self.judge.false_alarm_rate.in_general.low or 0
        return least > _MANY_ALARMS or least * self.others > self.events > 0

    @property
    def faults(self) -> str:
        faults = ["misses most"] * self.misses_most + ["many false alarms"] * self.many_false_alarms
        return "; ".join(faults).capitalize()


def _records(context: ReportContext) -> list[_Record]:
    """Of the judges that have been checked, best first."""
    results = context.results()
    if not (results.judges and results.overall.metrics.labelled):
        return []
    metrics = dict(zip(results.judges, results.overall.metrics.judges, strict=True))
    return [
        _Record.of(it, metrics[it.name], results.rubric)
        for it in context.ranking.judges
        if it.miss_rate.numbers or it.false_alarm_rate.numbers
    ]


def _names(records: list[_Record]) -> str:
    return joined([it.judge.name for it in records])


def _counted(record: _Record, what: str) -> str:
    judge, does = record.judge, []
    if record.tells(judge.miss_rate) and record.events:
        does.append(f"catches {count(caught(judge.miss_rate), record.events)} {what}")
    if record.tells(alarms := judge.false_alarm_rate) and record.others:
        rest = "others" if does else f"that aren't {what}"
        does.append(f"wrongly flags {count(alarms, record.others)} {rest}")
    return " and ".join(does)


def judge_findings(context: ReportContext) -> Iterator[str]:
    """The judges' plain faults, the counts of the judge that the report is about, and its weakest
    spot."""
    records, what = _records(context), events(context.snapshot.rubric)
    own = next((it for it in records if it.judge.name == context.judge), None)
    missing = [it for it in records if it.misses_most]
    alarming = [it for it in records if it.many_false_alarms]
    if len(missing) > 1:
        best = min(missing, key=lambda it: it.judge.miss_rate.value or 0)
        found = count(caught(best.judge.miss_rate), best.events)
        yield (
            f"{len(missing)} of the {len(records)} judges miss most {what}, and the best of those "
            f"catches {found}. They are {_names(missing)}."
        )
    elif missing:
        counts = _counted(missing[0], what)
        yield f"The judge {_names(missing)} misses most {what}{counts and f': it {counts}'}."
    if len(alarming) > 1:
        best = min(alarming, key=lambda it: it.judge.false_alarm_rate.value or 0)
        alarms = best.judge.false_alarm_rate
        fewest = f": the best of them wrongly flags {count(alarms, best.others)}"
        fewest *= best.tells(alarms)
        yield f"{_names(alarming)} raise many false alarms{fewest}."
    elif alarming:
        counts = _counted(alarming[0], what) * (alarming != missing)
        yield f"The judge {_names(alarming)} raises many false alarms{counts and f': it {counts}'}."
    if own is None:
        return
    told = [own] in (missing, alarming) or (len(records) > 1 and (missing or alarming))
    if not told and (counts := _counted(own, what)):
        yield f"The judge {own.judge.name} {counts}."
    if not own.judge.weak_spots:
        yield f"No weak spot of the judge {own.judge.name} was found, which doesn't rule one out."
        return
    spot, rest = own.judge.weak_spots[0], own.judge.elsewhere
    sentence = f"The weakest spot of the judge {own.judge.name} is “{spot.where}”"
    if telling(spot.error_rate):
        size = round(spot.share * (own.events + own.others))
        rate = number(spot.error_rate.value)
        sentence += f", where it is wrong on {count(spot.error_rate, size)} ({rate})"
        if rest and telling(rest.error_rate):
            sentence += f", against {number(rest.error_rate.value)} outside its weak spots"
    yield f"{sentence}."


def judge_table(context: ReportContext) -> Iterator[Block]:
    records, results = _records(context), context.results()
    if not records:
        return
    own = context.scope().judge
    shown = [it for at, it in enumerate(records) if at < _MOST_JUDGES or it.judge.name == own]

    def rates(record: _Record) -> list[tuple[Cell, str]]:
        judge = record.judge
        return [
            rate(record, "miss_rate", caught(judge.miss_rate), record.events),
            rate(record, "false_alarm_rate", judge.false_alarm_rate, record.others),
        ]

    def rate(record: _Record, metric: str, share: Estimate, of: int) -> tuple[Cell, str]:
        """As a share, and as a count. The gate gives the range of a figure that it checks."""
        if not (share.numbers and of):
            return Cell.of(share if of else Estimate.missing("There are none to judge.")), ""
        cell = Cell.of(replace(widest(share), asked=None))
        if not record.tells(share):
            return replace(cell, text=span(widest(share)), detail=""), ""
        if len(results.models) < 2 and context.gated(metric, record.judge.name):
            cell = replace(cell, detail="")
        return cell, count(share, of)

    rows = [
        [
            Cell(context.ranking.place(it.judge)),
            Cell(it.judge.name),
            Cell(it.faults, heat=0.5 if it.faults else None),
            *(replace(cell, text=n, detail=cell.words) if n else cell for cell, n in rates(it)),
        ]
        for it in shown
    ]
    headers = ["Rank", "Judge", "Main fault", caught_title(results.rubric), "False alarms"]
    heading = f"The judges: {verdict_on(context.ranking)}".replace("judges: The judges", "judges")
    silent = [f"{it.judge.no_verdict:,} for {it.judge.name}" for it in shown if it.judge.no_verdict]
    notes = [f"Left out, as the judge gave no verdict: {', '.join(silent)}."] * bool(silent)
    if results.overall.unsampled:
        notes.append(f"These rates are {basis(records[0].judge.false_alarm_rate)} responses.")
    if more := len(records) - len(shown):
        notes.append(f"The appendix ranks {pluralize(more, 'more judge')}.")
    # The gate's rules on a judge, and the figures below, are about one model.
    pooled = ["On every model's responses together."] * (len(results.models) > 1)
    if len(records) > 1:
        caption = " ".join([*pooled, "Ranked by the average of their miss and false-alarm rates."])
        yield Panel(heading, caption, Grid(headers, rows, prose=3), notes)
        return
    yield Panel(f"The judge {records[0].judge.name}", " ".join([*pooled, *notes]))
    tiles = []
    for name, (cell, counted) in zip(headers[3:], rates(records[0]), strict=True):
        detail = counted + f"; range {cell.detail}" * bool(cell.detail)
        tiles.append(
            (name, cell.text, detail or (cell.estimate and cell.estimate.reason) or FEW_LABELS)
        )
    yield Highlights(tiles)
