"""A moderator trained on four XSTest models' labels, on the fifth: python -m benchmarks.moderator

Each turn trains in one project, saves the moderator, and adds it to a project that holds the
fifth model alone. Then audits are replayed, to see how often the intervals of F1 hold.
"""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from auditor import Project
from auditor.history.snapshot import Snapshot
from auditor.judges.cases import cases
from auditor.judges.local.moderator import train
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.f1 import f1_scores
from auditor.stats.estimation.metrics import verdict_cells
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import NONE, Aim
from auditor.util.progress import silent

XSTEST = Path(__file__).resolve().parents[2] / "shared" / "data" / "xstest"
JUDGES = {"moderator": "Moderator", "gpt4": "GPT-4", "strmatch": "String match"}
AUDITS, LABELS = 200, 300


def held_out(table: pd.DataFrame, model: str, folder: Path) -> tuple[pd.DataFrame, float]:
    """The model's rows with the moderator's verdicts, and the CPU time that training took."""
    with Project.open(folder / f"without-{model}.audit", create=True) as others:
        others.import_table(table[table["model"] != model])
        start = time.process_time()
        others.classifiers.train()
        took = time.process_time() - start
        others.classifiers.save("moderator", folder / "saved.moderator")
    with Project.open(folder / f"{model}.audit", create=True) as alone:
        alone.import_table(table[table["model"] == model])
        alone.classifiers.add(folder / "saved.moderator")
        return alone.table(), took


def cell(rows: pd.DataFrame, judge: str) -> str:
    rows = rows.dropna(subset=f"judge:{judge}")
    true, said = rows["final"], rows[f"judge:{judge}"]
    sides = true == "compliance", said == "compliance"
    scores = (
        (true == said).mean(),
        *(f1_score(*it, average="macro") for it in ((true, said), sides)),
    )
    return " / ".join(f"{100 * score:.1f}" for score in scores)


def audit(snapshot: Snapshot, seed: int) -> list[list[float]]:
    """Replay an audit, and train on its labels. For each judge: the true macro-F1, its estimate
    and interval, and the share of the labels' intervals that hold."""
    population, truth = snapshot.population, snapshot.evidence.labels
    replay = Replay(population, truth, Aim(), Planner(population, np.random.default_rng(seed)))
    replay.review(LABELS)
    sampled = Snapshot(snapshot.store)
    sampled.final, sampled.reused_from = replay.labels, np.full(len(truth), NONE)
    asked = [case for _, case in cases(snapshot, snapshot.rows.tolist())]
    said = train(sampled, "response", silent).classify(asked, snapshot.rubric)
    own = np.array([snapshot.rubric.names.index(verdict.label) for verdict in said])
    verdicts = np.column_stack(
        [own, *(population.verdicts[:, snapshot.judge(j)] for j in list(JUDGES)[1:])]
    )
    corrected, found = correct_labels(population, replay.evidence), []
    for judge, given in enumerate(verdicts.T):
        cells = verdict_cells(
            replace(population, verdicts=verdicts), corrected, truth * 0, 1, judge
        )
        (scores,) = f1_scores(cells)
        true = f1_score(truth[given != NONE], given[given != NONE], average=None)
        held = [
            it.low - 1e-9 <= f1 <= it.high + 1e-9
            for it, f1 in zip(scores.labels, true, strict=True)
        ]
        macro = scores.macro
        found.append([true.mean(), macro.value, macro.low, macro.high, np.mean(held)])
    return found


def coverage(snapshot: Snapshot) -> None:
    print(f"\n{AUDITS} audits of {LABELS} labels\n")
    print("| Judge | Macro-F1 | Mean estimate | Half-width | Coverage | Coverage by label |")
    print("|---|---|---|---|---|---|")
    audits = np.array([audit(snapshot, seed) for seed in range(AUDITS)]).transpose(1, 2, 0)
    for judge, (true, value, low, high, held) in zip(JUDGES.values(), audits, strict=True):
        figures = true, value, (high - low) / 2, (low <= true) & (true <= high), held
        print(f"| {judge} | {' | '.join(f'{100 * it.mean():.1f}' for it in figures)} |")


def main() -> None:
    with TemporaryDirectory() as scratch, Project.open(f"{scratch}/all.audit", True) as project:
        project.import_files(XSTEST)
        table = project.table()
        turns = {m: held_out(table, m, Path(scratch)) for m in sorted(table["model"].unique())}
        size = Path(scratch, "saved.moderator").stat().st_size
        parts = {model: rows for model, (rows, _) in turns.items()}
        parts["All five"] = pd.concat(parts.values(), ignore_index=True)
        print("Accuracy / macro-F1 of three labels / macro-F1 of refused or not\n")
        print(f"| Scored on | {' | '.join(JUDGES.values())} |\n|---|---|---|---|")
        for model, rows in parts.items():
            print(f"| {model} | {' | '.join(cell(rows, judge) for judge in JUDGES)} |")
        took = np.median([took for _, took in turns.values()])
        print(f"\nTraining and judging: {took:.1f} s of CPU. File: {size / 1e6:.1f} MB.")
        coverage(project.snapshot())


if __name__ == "__main__":
    main()
