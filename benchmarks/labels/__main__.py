"""python -m benchmarks.labels [--audits N] [--only TEXT] [--peers PYTHON] [--results FOLDER]"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from auditor.stats.arrays import members
from auditor.stats.sampling import aims
from auditor.stats.types import NONE
from benchmarks.labels.measure import CHECKPOINTS, CURVE, measure, summary, worlds
from benchmarks.labels.reviewers import Reviewer
from benchmarks.labels.scenarios import SCENARIOS, Scenario
from benchmarks.labels.tables import tables

BATCH = 50


def peers(python: str, scenario: Scenario, audits: range, seed: int) -> Any:
    """The peers' results on the same truths, with the judges' verdicts as their predictions."""
    cases = []
    for (population, truth), _ in worlds(scenario, audits, seed):
        for rows in members(population).values():
            influence = aims.coefficients(population, rows, scenario.aim) > 0
            verdicts, at = population.verdicts[rows], np.arange(len(rows))
            # In halves, so that no verdict lies between the event and its absence.
            said = np.where(verdicts == NONE, 1, 2 * influence[at[:, None], verdicts])
            columns = [population.cohort[rows], influence[at, truth[rows]], said]
            cases.append(np.column_stack(columns).astype(np.int8))
    sizes = CURVE if scenario.name == "XSTest" else CHECKPOINTS
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cases.npz"
        np.savez(path, *cases)
        command = [python, "-P", Path(__file__).with_name("peers.py"), path, *map(str, sizes)]
        return json.loads(subprocess.check_output(command))


def job(name: str, audits: range, python: str | None, seed: int, folder: Path | None) -> Any:
    """One batch of our audits, or of the peers' if given their interpreter."""
    stem = re.sub(
        r"\W+", "-", f"{name} {seed} {audits.start} {audits.stop} {'peers' if python else 'own'}"
    )
    kept = folder / f"{stem}.json" if folder else None
    if kept and kept.exists():
        return json.loads(kept.read_text())
    scenario = SCENARIOS[name]
    found = peers(python, scenario, audits, seed) if python else measure(scenario, audits, seed)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(found))
    print(stem, file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the labels that audits need.")
    parser.add_argument("--audits", type=int, default=200, help="in each scenario")
    parser.add_argument("--only", default="", help="a pattern that scenarios' names must match")
    parser.add_argument("--peers", help="a Python 3.12 with ppi-python and glide-py installed")
    parser.add_argument("--results", type=Path, help="keep results here, and reuse those that are")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="processes to use")
    options = parser.parse_args()
    chosen = {name: it for name, it in SCENARIOS.items() if re.search(options.only, name)}
    with ProcessPoolExecutor(options.jobs) as pool:

        def start(name: str, audits: range, python: str | None = None) -> Any:
            return pool.submit(job, name, audits, python, options.seed, options.results)

        audits = range(options.audits)
        ours = {
            name: [start(name, audits[at : at + BATCH]) for at in audits[::BATCH]]
            for name in chosen
        }
        # The peers have no counterpart of a disturbed review, or of the other aim.
        theirs = {
            name: start(name, audits, options.peers)
            for name, it in chosen.items()
            if options.peers and it.reviewer is Reviewer and it.aim.metric is None
        }
        results = {
            name: summary([batch.result() for batch in ours[name]])
            | {"audits": options.audits}
            | ({"peers": theirs[name].result()} if name in theirs else {})
            for name in chosen
        }
    print(tables(results))


if __name__ == "__main__":
    main()
