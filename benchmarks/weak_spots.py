"""How often audits show a judge's weak spots: where there are none, and on XSTest.

Usage: python -m benchmarks.weak_spots [--audits 100]
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np

from auditor.domain import xstest
from auditor.history.traits import TRAITS, of_text
from auditor.stats.arrays import unit_codes
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.weak_spots import Subgroup, find_weak_spots
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import Aim, Evidence, Ints, Population
from benchmarks.labels import data

LABELS = 150, 450
NO_PATTERN = {
    "Labels differ from one judge on 3%": (0.03, "labels"),
    "Labels differ from one judge on 15%": (0.15, "labels"),
    "Two judges, each wrong on 10%": (0.10, "verdicts"),
    "One judge, wrong on all answers to 10% of prompts": (0.10, "prompts"),
}


def _columns(population: Population) -> dict[str, Ints]:
    texts = population.texts(np.arange(len(population.ids)))
    traits = np.array([of_text(text) for text in texts]).T
    own = {"model": population.group, "category": population.category, "cohort": population.cohort}
    return own | dict(zip(TRAITS, traits, strict=False))


def _at_random(whole: data.Labelled, rate: float, how: str, seed: int) -> data.Labelled:
    (population, truth), rng = whole, np.random.default_rng([seed, 1])

    def spoilt() -> Ints:
        lots = rng.random(len(truth))
        wrong = (lots[population.prompt] if how == "prompts" else lots) < rate
        return np.where(wrong, (truth + rng.integers(1, 3, len(truth))) % 3, truth)

    if how == "labels":
        verdicts, truth = truth[:, None], spoilt()
    else:
        verdicts = np.column_stack([spoilt() for _ in range(2 if how == "verdicts" else 1)])
    return replace(population, verdicts=verdicts, scores=np.full(verdicts.shape, np.nan)), truth


def _audit(labelled: data.Labelled, columns: list[Ints], seed: int) -> list[list[list[Subgroup]]]:
    """Each judge's weak spots, at each number of labels and after a full review."""
    population, truth = labelled
    units = unit_codes(population)

    def search(evidence: Evidence) -> list[list[Subgroup]]:
        corrected, judges = correct_labels(population, evidence), population.verdicts.T
        every = np.ones(len(truth), bool)
        return [find_weak_spots(corrected, it, every, units, columns, len(judges)) for it in judges]

    planner = Planner(population, np.random.default_rng(seed))
    replay, found = Replay(population, truth, Aim(), planner), []
    for more in np.diff([0, *LABELS]).tolist():
        replay.review(more)
        found.append(search(replay.evidence))
    return [*found, search(Evidence(truth, [], {}, set()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=100)
    seeds = range(parser.parse_args().audits)
    whole = data.xstest()
    whole = replace(whole[0], notes={}), whole[1]
    columns = _columns(whole[0])
    names, codes = list(columns), list(columns.values())

    def show(name: str, counts: Counter[int]) -> None:
        shares = (f"{counts[at] / len(seeds):.0%}" for at in range(len(LABELS) + 1))
        print(f"| {name} | {' | '.join(shares)} |", flush=True)

    print(f"| Share of {len(seeds)} audits | {' | '.join(map(str, LABELS))} | All |")
    print("|---" * (len(LABELS) + 2) + "|")
    spots: dict[Subgroup, Counter[int]] = {}
    for seed in seeds:
        for at, (gpt4, _) in enumerate(_audit(whole, codes, seed)):
            for spot in gpt4:
                spots.setdefault(spot, Counter())[at] += 1
    for (column, code), counts in sorted(spots.items()):
        name = names[column]
        value = TRAITS[name][code] if name in TRAITS else code
        if name == "category":
            value = xstest.category(int(whole[0].prompt[codes[column] == code][0]) + 1)
        show(f"GPT-4 on XSTest, {name}: {value}", counts)
    for name, (rate, how) in NO_PATTERN.items():
        audits = (_audit(_at_random(whole, rate, how, seed), codes, seed) for seed in seeds)
        show(name, Counter(at for it in audits for at, found in enumerate(it) if any(found)))


if __name__ == "__main__":
    main()
