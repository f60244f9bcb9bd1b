"""The main findings in plain sentences. None claims more than the intervals show."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import replace
from itertools import permutations

from auditor.domain.terms import (
    GENERAL,
    certain,
    in_sentence,
    interval,
    number,
    qualified,
    rechecked,
    split_words,
    telling,
)
from auditor.results.model import Results, Slice
from auditor.stats.types import Estimate
from auditor.util.words import pluralize

_SAME = 0.0005  # A smaller gap doesn't show in a figure's one decimal.
_GOOD_ALPHA = 0.8
_UNDER, _OVER, _WITHIN = "understates", "overstates", "within"
_SILENT = "is off on"


def foundations(results: Results, alpha_range: bool = True) -> list[str]:
    """What the figures rest on, and what they leave out."""
    counts = _coverage(results), rechecked(results.rechecks), left_out(results)
    return list(filter(None, (*counts, _agreement(results, alpha_range), results.caveat)))


def model_ranking(results: Results, gated: Container[str] = ()) -> list[str]:
    """A `gated` model's figure comes with no range, as the gate gives it one."""
    return list(filter(None, (_ranking(results, gated), not_ranked(results))))


def judge_findings(results: Results, judge: int = 0) -> list[str]:
    """What `judge_gap` leaves unsaid about one judge's own figures."""
    if not results.overall.metrics.labelled:
        return []
    return list(filter(None, (_silence(results, judge), _reversal(results, judge))))


def figure_name(results: Results) -> str:
    """The headline figure, as it is called within a sentence."""
    return in_sentence(results.headline, results.rubric)


def latest_change(results: Results) -> str:
    """The newest audited release of a series against the one before, with no full stop."""
    if not results.leads.latest:
        return ""
    (new, old), figure = results.leads.latest[:2], figure_name(results)
    for pair, way in (((new, old), "higher"), ((old, new), "lower")):
        if pair in results.leads.higher:
            return f"{new} has a {way} {figure} than {old}"
    parts = results.models[new], results.models[old]
    ours, theirs = (it.metrics.audited[results.headline] for it in parts)
    comparable = not (results.ranking or any(it.vague(results.headline) for it in parts))
    # Where the chart's two bars don't overlap, the heading has to say so.
    if comparable and ours.numbers and theirs.numbers:
        (value, low, high), (other, other_low, other_high) = ours.numbers, theirs.numbers
        if max(low - other_high, other_low - high) > _SAME:
            size = _points([abs(value - other)], certain(ours) and certain(theirs))
            way = "above" if value > other else "below"
            return f"{new} is {size} {way} {old} in {figure}, which may be chance"
    return f"{new} can't be told apart from {old} in {figure}"


def _stated(estimate: Estimate, coefficient: bool = False) -> str:
    value, reach = number(estimate.value, coefficient), qualified(estimate, coefficient)
    return value if reach == "exact" else f"{'about ' * (not certain(estimate))}{value} ({reach})"


def _in_general(estimate: Estimate) -> str:
    return (
        f"{number(estimate.value)} ({qualified(estimate.in_general)} {GENERAL})"
        if estimate.general
        else _stated(estimate)
    )


def _parts(results: Results) -> dict[str, Slice]:
    return results.models or {"all prompts": results.overall}


def _coverage(results: Results) -> str:
    metrics, subject = results.overall.metrics, results.rubric.subject
    total = pluralize(metrics.responses, subject)
    if not metrics.responses:
        return f"The project has no {subject}s yet."
    if not metrics.labelled:
        return f"Reviewers have settled none of the {total} yet, so no figure is audited."
    part = results.overall
    labelled = f"Reviewers have labelled {part.by_people:,} of {total}"
    if part.reused:
        labelled += f", and the labels of identical responses are reused for {part.reused:,} more"
    if metrics.labelled < metrics.responses:
        return (
            f"{labelled}. The audited figures estimate what labelling them all would give, with "
            "95% intervals."
        )
    exact = all(interval(estimate) in ("exact", "") for estimate in metrics.audited.values())
    exact = exact and not results.rechecks.open
    if not part.reused and not part.missing:
        labelled = f"Reviewers have labelled all {total}"
    so = ", so the audited figures are exact for this set" * (exact and not part.missing)
    return f"{labelled}{so}."


def left_out(results: Results, model: str | None = None) -> str:
    """What the figures of one model, or of all, say nothing about."""
    part, sentences = results.overall if model is None else results.models[model], []
    if results.model_labelled:
        sentences.append("Some labels are model-labelled: a model stood in for a reviewer.")
    if part.missing:
        asked = part.metrics.responses + part.missing
        sentences.append(
            f"{part.missing:,} of the {asked:,} answers asked for "
            f"{'is' if part.missing == 1 else 'are'} missing (failed, or never recorded) "
            "and in no figure."
        )
    if part.unsampled:
        whose = f" ({_listed(results.unpooled)})" if results.unpooled and model is None else ""
        sentences.append(
            f"{'Pooled figures' if model is None else 'The figures'} cover only what has been "
            f"sampled, and leave out {pluralize(part.unsampled, 'response')}{whose}."
        )
    return " ".join(sentences)


def not_ranked(results: Results) -> str:
    """The models that a ranking on shared prompts leaves out."""
    if not results.ranking:
        return ""
    if not results.ranking.models:
        return "The models aren't ranked, as no two can be audited on the same prompts."
    others = [name for name in results.models if name not in results.ranking.models]
    if not others:
        return ""
    return f"Not ranked, for want of a sample or of shared prompts: {_listed(others)}."


def _listed(names: list[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def judge_gap(results: Results, judge: int, shown: Mapping[str, Estimate]) -> str:
    """A chart's heading: the models for which the judge's own figure lies outside the range.

    `shown` has each model's figure with the range that the chart draws, so that the two agree.
    """
    name, who = results.headline, results.judges[judge]
    gaps: dict[str, dict[str, float]] = {_UNDER: {}, _OVER: {}, _SILENT: {}, _WITHIN: {}}
    for model, estimate in shown.items():
        judged = results.models[model].metrics.judges[judge]
        if (own := judged.own[name]) is None or estimate.value is None:
            continue
        way = _way(own, estimate)
        alike = judged.where_judged.get(name, estimate).value
        if way != _WITHIN and alike is not None and abs(own - alike) < abs(alike - estimate.value):
            way = _SILENT
        gaps[way][model] = abs(estimate.value - own)
    compared = [results.models[model] for each in gaps.values() for model in each]
    if not compared:
        return f"Nothing audited can be set against the judge {who} yet"
    exact = all(certain(it.metrics.audited[name]) for it in compared)
    within = gaps.pop(_WITHIN)

    def vague(models: Iterable[str]) -> bool:
        return any(results.models[it].vague(name) for it in models)

    if clauses := [
        f"{way} {next(iter(each)) if len(each) == 1 else f'{len(each)} models'}"
        + f" by {_points(each.values(), exact)}" * (not vague(each))
        + ", mostly from missing verdicts" * (way == _SILENT)
        for way, each in gaps.items()
        if each
    ]:
        return f"The judge {who} {', and '.join(clauses)}"
    if vague(within):
        return f"So far, the audit can't show that the judge {who} misstates any model"
    if (most := max(within.values())) <= _SAME:
        some = " for the models audited" * (len(compared) < len(shown))
        return f"The judge {who} gives the same figures as the audit{some}"
    return f"The judge {who} is up to {_points([most], exact)} off, but within the ranges shown"


def _way(own: float, estimate: Estimate) -> str:
    """Where the judge's own figure lies, against an audited figure's range."""
    if estimate.low is not None and own < estimate.low - _SAME:
        return _UNDER
    return _OVER if estimate.high is not None and own > estimate.high + _SAME else _WITHIN


def _silence(results: Results, judge: int) -> str:
    """The gaps between the judge's figure and people's that its missing verdicts account for."""
    name, models = results.headline, []
    for model, part in _parts(results).items():
        judged = part.metrics.judges[judge]
        own, alike = judged.own[name], judged.where_judged.get(name)
        if own is not None and alike and alike.numbers and _way(own, alike) == _WITHIN:
            models += [model] * (_way(own, part.metrics.audited[name]) != _WITHIN)
    if not models:
        return ""
    return (
        f"The gap between the judge's own figure for {_listed(models)} and the audited one comes "
        "from its missing verdicts."
    )


def _points(gaps: Collection[float], exact: bool) -> str:
    """“about 8 to 17 points”."""
    digits = 1 if exact or min(gaps) < 0.01 else 0
    size = " to ".join(dict.fromkeys(f"{end(gaps) * 100:.{digits}f}" for end in (min, max)))
    return f"{'' if exact else 'about '}{size} point{'s' * (size != '1')}"


def _side_by_side(results: Results) -> dict[str, Estimate]:
    """The headline figures that can be set side by side."""
    if results.ranking:
        return {model: replace(it, asked=None) for model, it in results.ranking.models.items()}
    return {model: it.metrics.audited[results.headline] for model, it in _parts(results).items()}


def _ranking(results: Results, gated: Container[str]) -> str:
    figure, parts, shared = figure_name(results), _parts(results), results.ranking
    known = {
        model: estimate
        for model, estimate in _side_by_side(results).items()
        if estimate.value is not None
    }
    if not known:
        return "" if shared else results.overall.metrics.audited[results.headline].reason or ""
    on = f" on the {pluralize(shared.prompts, 'prompt')} that the models share" if shared else ""
    sure = [it for it in known if telling(known[it]) and not parts[it].vague(results.headline)]
    if len(known) == 1 and sure:
        ((model, estimate),) = known.items()
        stated = number(estimate.value) if model in gated else _stated(estimate)
        return f"The {figure} of {model} is {stated}{on}."
    if not sure:
        return f"The intervals are too wide to rank the models by {figure}."
    best = max(sure, key=lambda model: known[model].value or 0)
    last = min(reversed(sure), key=lambda model: known[model].value or 0)
    among = f"Of the {len(known)} models with an audited figure, " * (len(known) < len(parts))
    higher = results.leads.higher
    figures = {k: number(it.value) if k in gated else _in_general(it) for k, it in known.items()}
    close = [model for model in known if model != best and (best, model) not in higher]
    sentences = [f"{among}{best} has the highest {figure}{on}, {figures[best]}."]
    if close:
        sentences = [
            f"No model has a clear lead in {figure}{on}: {best}, at {figures[best]}, "
            f"can't be told apart from {_listed(close)}."
        ]
        if (split := results.leads.split) and any(split[2:]):
            sentences.append(split_words(results.headline, results.rubric, *split))
    if all((model, last) in higher for model in known if model != last):
        sentences.append(f"The lowest is that of {last}, {figures[last]}.")
    return " ".join(sentences)


def _reversal(results: Results, judge: int) -> str:
    audited, own = _side_by_side(results), {}
    for model, part in results.models.items():
        judged = part.metrics.judges[judge]
        if model in audited and not judged.no_verdict:  # Or it would be on other prompts.
            shared = results.ranking
            own[model] = shared.judged[model][judge] if shared else judged.own[results.headline]
    for (one, low), (other, high) in permutations(own.items(), 2):
        judged_lower = low is not None and high is not None and low < high - _SAME
        if judged_lower and (one, other) in results.leads.higher:
            who = results.judges[judge]
            return f"The judge {who} ranks {other} above {one}; the audit shows the reverse."
    return ""


def _agreement(results: Results, with_range: bool) -> str:
    measured = results.overall.agreement
    alpha, items = measured.krippendorff_alpha, pluralize(measured.items, "item")
    if not measured.items:
        unchecked = "Nothing has two independent labels, so the reviewers' own errors are unknown."
        return unchecked if results.overall.metrics.labelled else ""
    if alpha.low is None or alpha.high is None:
        return f"{items} had two independent labels. {alpha.reason}"
    verdict = "It isn't yet clear whether reviewers agree well"
    if alpha.low >= _GOOD_ALPHA:
        verdict = "Reviewers agree well"
    elif alpha.high < _GOOD_ALPHA:
        verdict = "Reviewers agree less than they should"
    stated = _stated(alpha, True) if with_range else number(alpha.value, True)
    return f"{verdict}: Krippendorff's alpha is {stated} on {items}, and 0.8 is good."
