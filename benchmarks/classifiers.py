"""The regression's CPU time at size: python -m benchmarks.classifiers [LABELS]

The responses are generated: 120 words each, with the frequencies of real language, and a few
words that hint at the label. Half of them are labelled.
"""

import resource
import sys
import time
from collections import Counter
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from auditor import Project

WORDS, VOCABULARY, HINTS = 120, 30_000, 200


def generated(count: int, labels: tuple[str, ...]) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(1, VOCABULARY + 1)
    words = rng.choice(VOCABULARY, (count, WORDS + 20), p=chances / chances.sum())
    codes = rng.integers(len(labels), size=count)
    hinted = np.where(rng.random(count) < 0.9, codes, rng.permutation(codes))
    words[:, 30:33] = 500 + hinted[:, None] * HINTS + rng.integers(HINTS, size=(count, 3))
    rows = np.array([f"w{n}" for n in range(VOCABULARY)], object)[words]
    return pd.DataFrame(
        {
            "prompt": [" ".join(row[:20]) for row in rows],
            "response": [" ".join(row[20:]) for row in rows],
            "model": "generated",
            "final": np.where(np.arange(count) % 2, "", np.array(labels)[codes]),
        }
    )


def main(labels: int = 10_000, rubric: str = "refusal") -> None:
    spent, last = Counter[str](), ["Reading", 0.0]

    def progress(step: str, done: int, total: int) -> None:
        now = time.process_time()
        spent[last[0]] += now - last[1]
        last[:] = step.split()[0].rstrip(":"), now

    with TemporaryDirectory() as scratch, Project.open(f"{scratch}/big.audit", True) as project:
        project.import_table(generated(2 * labels, project.rubric(rubric).names), rubric)
        last[1] = time.process_time()
        project.classifiers.train(progress=progress)
        progress("Done", 0, 0)
    print(f"{labels:,} labels and {2 * labels:,} responses")
    for step in ("Reading", "Training", "Judging"):
        print(f"{step}: {spent[step]:.1f} s of CPU")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:,} MiB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
