"""Working out a comparison of two models, or of two judges."""

from dataclasses import replace

import numpy as np

from auditor.domain.policy import pick
from auditor.errors import InputError
from auditor.history.categorical import Categorical
from auditor.history.snapshot import Snapshot
from auditor.release import flips
from auditor.release.comparison import Comparison, Difference
from auditor.release.gate import model_named
from auditor.results.compute import MAX_VALUES
from auditor.results.judges import BALANCED, with_balanced
from auditor.results.leads import split
from auditor.results.shared_prompts import answers_per_prompt, on_shared_prompts
from auditor.results.slicer import Slicer
from auditor.stats.estimation import general_figures
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.differences import difference, judge_gaps, label_steps
from auditor.stats.estimation.general import Units
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.metric_definitions import JUDGE_ERRORS, METRICS
from auditor.stats.types import NONE, Bools, Estimate, Ints
from auditor.util.words import pluralize


def categories(snapshot: Snapshot) -> Categorical:
    """Each row's category, unless there are too many to list."""
    column = snapshot.column("category")
    return column if len(column.values) <= MAX_VALUES else Categorical(column.codes * 0 + NONE, [])


def _different(kind: str, a: str, b: str) -> None:
    if a == b:
        raise InputError(f"That compares “{a}” with itself. Choose two different {kind}s.")


def _by_slice(
    slicer: Slicer, first: Bools, second: Bools, codes: Ints, count: int
) -> list[dict[str, Difference]]:
    """Each slice's differences; none where either model has no response."""
    snapshot = slicer.snapshot
    sides = np.where((first | second) & (codes != NONE), 2 * codes.astype(np.int64) + second, NONE)
    parts = slicer.metrics(sides, 2 * count)
    with_pairs = count and snapshot.rubric.about_refusal
    pairs = slicer.pair_accuracy(sides[snapshot.rows], 2 * count) if with_pairs else []
    steps = label_steps(
        slicer.estimator.population, slicer.corrected, sides[snapshot.rows], 2 * count
    )
    differences: list[dict[str, Difference]] = [{} for _ in range(count)]
    for at, into in enumerate(differences):
        a, b = parts[2 * at : 2 * at + 2]
        if not (a.responses and b.responses):
            continue
        for name in sorted(a.audited, key=lambda name: name == "event_rate"):
            judged = {}
            for judge, one, other in zip(snapshot.judges, a.judges, b.judges, strict=True):
                x, y = one.own.get(name), other.own.get(name)
                judged[judge] = None if x is None or y is None else x - y
            ends = a.audited[name], b.audited[name]
            label_step = max(side[name] for side in steps[2 * at : 2 * at + 2])
            into[name] = Difference(*ends, difference(*ends, label_step=label_step), judged)
        if not with_pairs:
            continue
        (twins, first_pairs), (more, second_pairs) = pairs[2 * at : 2 * at + 2]
        if twins and more:
            gap = difference(first_pairs, second_pairs, label_step=1 / min(twins, more))
            into["pair_accuracy"] = Difference(first_pairs, second_pairs, gap)
    gaps, unknown = _gaps(differences), slicer.estimator.cohort_unknown
    if unknown is not None and unknown[sides[snapshot.rows] != NONE].any():
        # Rates by cohort come from a sample of cohorts then, and aren't paired.
        gaps = [{k: it for k, it in part.items() if not METRICS[k].cohorts} for part in gaps]
    gaps = general_figures.between_models(
        snapshot.population, slicer.units, sides[snapshot.rows], gaps
    )
    return _with_gaps(differences, gaps)


def _gaps(differences: list[dict[str, Difference]]) -> list[dict[str, Estimate]]:
    return [{name: it.difference for name, it in part.items()} for part in differences]


def _with_gaps(
    differences: list[dict[str, Difference]], gaps: list[dict[str, Estimate]]
) -> list[dict[str, Difference]]:
    """With the paired intervals in general. Where there is none, the two margins add up."""

    def gap(it: Difference, paired: Estimate | None) -> Estimate:
        if paired and paired.general:
            return paired
        ends = difference(it.a.in_general, it.b.in_general, related=True).numbers
        return replace(it.difference, general=ends[1:] if ends and it.difference.numbers else None)

    return [
        {name: replace(it, difference=gap(it, own.get(name))) for name, it in part.items()}
        for part, own in zip(differences, gaps, strict=True)
    ]


def _slicer(snapshot: Snapshot, rows: Bools) -> Slicer:
    return Slicer(snapshot.keeping(np.flatnonzero(rows & snapshot.included), None)).per_prompt()


def on_shared(snapshot: Snapshot, a: str, b: str) -> dict[str, Difference]:
    """Two models' differences on the prompts that they share. Quicker than `compare_models`."""
    ids = [snapshot.actors.find("model", name) for name in (a, b)]
    shared, whole = on_shared_prompts(snapshot, ids), np.zeros(len(snapshot.ids), np.int8)
    if not shared.any():
        return {}
    first, second = (snapshot.model == id_ for id_ in ids)
    return _by_slice(_slicer(snapshot, first | second), first & shared, second & shared, whole, 1)[
        0
    ]


def compare_models(snapshot: Snapshot, a: str, b: str, person: int | None = None) -> Comparison:
    """With a `person`, the flips leave out what is still blind for them."""
    a, b = model_named(snapshot, a), model_named(snapshot, b)
    _different("model", a, b)
    ids = [snapshot.actors.find("model", name) for name in (a, b)]
    first, second = (snapshot.model == id_ for id_ in ids)
    prompts = [np.unique(snapshot.prompt[side & snapshot.included]) for side in (first, second)]
    for name, answered in zip((a, b), prompts, strict=True):
        if not len(answered):
            raise InputError(f"“{name}” has no response to compare. Run it again.")
    slicer = _slicer(snapshot, first | second)
    shared = on_shared_prompts(snapshot, ids)
    paired = bool(shared.any())
    if paired:  # With no prompt in common, as between a benchmark and logs, each stands whole.
        first, second = first & shared, second & shared
    whole = _by_slice(slicer, first, second, np.zeros(len(snapshot.ids), np.int8), 1)[0]
    by = categories(snapshot)
    parts = _by_slice(slicer, first, second, by.codes, len(by.values))
    main = whole.get("balanced_accuracy")
    balanced = main and (main.difference.value is not None or set(main.judged.values()) - {None})
    notes, extent = [], ""
    if alone := len(np.setxor1d(prompts[0], prompts[1])):
        cover = "only the prompts that both answered" if paired else "each model's own prompts"
        notes.append(
            f"{a} answered {pluralize(len(prompts[0]), 'prompt')}, and {b} {len(prompts[1]):,}. "
            f"The figures cover {cover}."
        )
        both = len(np.intersect1d(prompts[0], prompts[1]))
        extent = f" over the {both:,} of {both + alone:,} prompts that both answered" * paired
    if (answers_per_prompt(snapshot)[first | second] > 1).any():
        notes.append("Each prompt weighs the same, however many times a model answered it.")
    if reused := np.count_nonzero((snapshot.reused_from != NONE) & (first | second)):
        notes.append(f"Labels reused from identical responses: {reused:,}.")
    headline = "balanced_accuracy" if balanced else "event_rate"
    sides = (np.flatnonzero(side & snapshot.included) for side in (first, second))
    return Comparison(
        "model",
        a,
        b,
        snapshot.rubric,
        headline,
        whole,
        {name: part for name, part in zip(by.values, parts, strict=True) if part},
        flips.between_models(snapshot, first, second, person),
        notes,
        extent,
        split(snapshot, next(sides), next(sides), headline),
    )


def compare_judges(snapshot: Snapshot, a: str, b: str, person: int | None = None) -> Comparison:
    """Their error rates, over the responses that both gave a verdict on."""
    a, b = pick("judge", a, snapshot.judges), pick("judge", b, snapshot.judges)
    _different("judge", a, b)
    first, second = snapshot.judge(a), snapshot.judge(b)
    corrected = correct_labels(snapshot.population, snapshot.evidence)
    population = replace(
        snapshot.population, verdicts=snapshot.population.verdicts[:, [first, second]]
    )
    given = (population.verdicts != NONE).sum(1)
    units = Units.of(population, corrected)

    def by_slice(codes: Ints, count: int) -> list[dict[str, Difference]]:
        if not count:
            return []
        slices, differences = np.where(given == 2, codes[snapshot.rows], NONE), []
        parts = estimate_metrics(population, corrected, slices, count)
        parts = general_figures.of_metrics(population, units, slices, parts)
        gaps = judge_gaps(population, corrected, slices, count, 0, 1)
        each = ([part.judges[at].errors for part in parts] for at in (0, 1))
        balanced = zip(
            *(with_balanced(population, units, slices, it, at) for at, it in enumerate(each)),
            with_balanced(population, units, slices, gaps, 0, 1),
            strict=True,
        )
        for part, gap in zip(parts, gaps, strict=True):
            into = {}
            for name in JUDGE_ERRORS if part.responses else ():
                x, y = (judge.errors[name] for judge in part.judges)
                paired = gap.get(name) if None not in (x.value, y.value) else None
                into[name] = Difference(x, y, paired or difference(x, y, related=True))
            differences.append(into)
        gaps = general_figures.between_judges(population, units, slices, 0, 1, _gaps(differences))
        return [
            part and {BALANCED: Difference(a[BALANCED], b[BALANCED], gap[BALANCED])} | part
            for part, (a, b, gap) in zip(_with_gaps(differences, gaps), balanced, strict=True)
        ]

    if not (given == 2).any():
        raise InputError(f"“{a}” and “{b}” have judged nothing in common. Run both on one model.")
    by, alone = categories(snapshot), int(np.count_nonzero(given == 1))
    parts = by_slice(by.codes, len(by.values))
    whole = by_slice(np.zeros(len(snapshot.ids), np.int8), 1)[0]
    if kappa := whole.get("cohen_kappa"):
        widened = general_figures.of_kappas(population, units, kappa.a, kappa.b, kappa.difference)
        whole["cohen_kappa"] = Difference(*widened)
    checked = (given == 2) & (corrected.labels != NONE)
    said, truth = population.verdicts[checked], corrected.labels[checked, None]
    # As in the ranking, unless the labels have no events yet, or nothing else.
    headline = BALANCED if whole[BALANCED].difference.numbers else "error_rate"
    wrong = snapshot.event[said] != snapshot.event[truth] if headline == BALANCED else said != truth
    only = wrong & ~wrong[:, ::-1]
    only_first, only_second = only.sum(0).tolist()
    first_misses, second_misses = (only & snapshot.event[truth]).sum(0).tolist()
    return Comparison(
        "judge",
        a,
        b,
        snapshot.rubric,
        headline,
        whole,
        {name: part for name, part in zip(by.values, parts, strict=True) if part},
        flips.between_judges(snapshot, first, second, person),
        [f"Left out, as only one of the two gave a verdict: {pluralize(alone, 'response')}."]
        * bool(alone),
        split=(only_first, only_second),
        misses=(first_misses, second_misses) if headline == BALANCED else (0, 0),
    )
