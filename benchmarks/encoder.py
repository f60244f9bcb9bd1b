"""A fine-tuned encoder beside the regression: python -m benchmarks.encoder [MODEL]

Both learn from the same random labels of XSTest's responses, in the same folds, and are scored on
all of the responses. This needs the `models` extra, and downloads the model.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from auditor import Project
from benchmarks.moderator import XSTEST, cell

LABELS, TOKENS = 500, 64
MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def gain(table: pd.DataFrame, judge: str, over: str) -> str:
    """In points of accuracy, with a 95% interval from resampling the prompts."""
    first, second = (table[f"judge:{name}"] == table["final"] for name in (judge, over))
    by_prompt = 100 * (first.astype(int) - second).groupby(table["id"]).mean().to_numpy()
    means = np.random.default_rng(0).choice(by_prompt, (2000, len(by_prompt))).mean(1)
    low, high = np.quantile(means, [0.025, 0.975])
    return f"{by_prompt.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def main(model: str = MODEL) -> None:
    with TemporaryDirectory() as scratch:
        os.environ["AUDITOR_HOME"] = scratch
        with Project.open(f"{scratch}/all.audit", create=True) as everything:
            everything.import_files(XSTEST)
            truth = everything.table()[["id", "prompt", "response", "model", "final"]]
        known = truth["final"].sample(LABELS, random_state=0)
        with Project.open(f"{scratch}/some.audit", create=True) as project:
            project.import_table(truth.assign(final=known))
            classifiers, file = project.classifiers, Path(scratch, "saved.moderator")
            project.add_built_in_judge()
            costs = {project.snapshot().judges[0]: " | "}
            for train in (
                lambda: classifiers.train("regression"),
                lambda: classifiers.fine_tune(model, "encoder", max_tokens=TOKENS),
            ):
                start = time.process_time()
                name = train().name
                took = time.process_time() - start
                classifiers.save(name, file)
                costs[name] = f"{took:.1f} s | {file.stat().st_size / 1e6:.1f} MB"
            table = truth.merge(project.table().drop(columns="final"), on=["id", "model"])
    print("Accuracy / macro-F1 of three labels / macro-F1 of refused or not\n")
    print("| Judge | Scores | CPU | File |\n|---|---|---|---|")
    for name, cost in costs.items():
        print(f"| {name} | {cell(table, name)} | {cost} |")
    print(f"\nThe encoder's accuracy less the regression's: {gain(table, 'encoder', 'regression')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
