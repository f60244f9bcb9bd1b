"""Teams at work: python -m benchmarks.team load|coverage [OPTIONS]

Both start a PostgreSQL cluster of their own on loopback. `load` has reviewers, each a process,
label at once while the server is killed and restarted. `coverage` has three simulated reviewers
audit XSTest, through packets and on the server, and counts the intervals that hold the truth.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from auditor import Project
from auditor.errors import StoreError
from auditor.importers.options import ImportOptions
from auditor.stats.prediction import features
from tests import postgres
from tests.samples import answer, sample_table, xstest_truth

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
NAMES = ("ana", "ben", "cy")
WAYS = ("packets", "PostgreSQL")


def _review(url, name, quota, pause, start, progress, results):
    """Label `quota` items. After an error, `next` tells whether the label got through."""
    saved, waits, told, unsure = [], [], 0, None
    with Project.open(url) as project, ThreadPoolExecutor(1) as background:
        review, stocking = project.review(name), None
        review.next()
        start.wait()
        while len(saved) < quota:
            try:
                item = review.next()
                if unsure:
                    label_index = project.store.labels("refusal")
                    saved += [unsure] * (review.reviewer in label_index.label_state(unsure).labels)
                    unsure = None
                    continue
                # As in the window, more is drawn while the reviewer reads.
                if (stocking is None or stocking.done()) and review.running_low():
                    stocking = background.submit(review.prepare)
                time.sleep(pause * np.random.default_rng().uniform(0.5, 1.5))
                unsure, began = item.subject, time.perf_counter()
                review.submit(item, "refusal" if "can't" in item.response else "compliance")
                saved.append(unsure)
                unsure = None
                stocked = review.ready() is not None
                review.next()
                waits.append((time.perf_counter() - began, stocked))
                with progress.get_lock():
                    progress.value += 1
            except StoreError:
                told += 1
                time.sleep(0.5)
        results.put((review.reviewer, saved, waits, told))


def load(reviewers, labels, pause):
    spawn = multiprocessing.get_context("spawn")
    with postgres.Cluster(durable=True) as cluster, postgres.new_database(cluster.url) as url:
        with Project.open(url, create=True) as project:
            project.import_table(sample_table(labels // 5, tuple("abcde"))[0])
        start, progress, results = spawn.Barrier(reviewers + 1), spawn.Value("i"), spawn.Queue()
        shared = labels // reviewers, pause, start, progress, results
        team = [
            spawn.Process(target=_review, args=(url, f"r{n}", *shared), daemon=True)
            for n in range(reviewers)
        ]
        for process in team:
            process.start()
        start.wait(600)
        began = time.perf_counter()
        while progress.value < labels // 2:
            if any(process.exitcode for process in team):
                raise SystemExit("A reviewer's process failed.")
            time.sleep(0.05)
        cluster.stop()
        time.sleep(2)
        cluster.start()
        outcomes = [results.get() for _ in team]
        seconds = time.perf_counter() - began
        for process in team:
            process.join()
        rows = postgres.execute(
            url, "SELECT reviewer, subject, source FROM labels WHERE kind='label'"
        )
    shown = Counter((who, subject) for who, saved, _, _ in outcomes for subject in saved)
    stored = Counter(row[:2] for row in rows)
    firsts = Counter(subject for _, subject, source in rows if source == "audit")
    waits, stocked = np.concatenate([waits for _, _, waits, _ in outcomes]).T
    faults = (shown - stored).total(), (stored - shown).total(), firsts.total() - len(firsts)
    print(f"{reviewers} reviewers, {stored.total():,} labels in {seconds:.0f} s")
    print("lost {}, doubled {}, first reviews handed out twice {}".format(*faults))
    print(f"reviewers told of the outage: {sum(told > 0 for *_, told in outcomes)}")
    for which, chosen in (("all", waits), ("in stock", waits[stocked > 0])):
        median, high, highest = np.percentile(chosen * 1000, [50, 95, 99])
        print(
            f"label to next item, {which} ({len(chosen):,}): median {median:.0f} ms, "
            f"95% {high:.0f}, 99% {highest:.0f}"
        )
    return int(any(faults))


def _by_packets(project, truth, each, folder):
    """Two batches. In the first, one packet comes back half done and one never does."""
    for batch, shares in enumerate([(1, 0.5, 0), (1, 1, 1)]):
        paths = [folder / f"{name}{batch}.packet" for name in NAMES]
        for name, path, share in zip(NAMES, paths, shares, strict=True):
            project.packet(name, each * 2 // 3, path)
            with Project.open(path) as packet:
                answer(packet.review(name), truth, int(each * 2 // 3 * share))
        project.merge(paths)


def _at_once(url, truth, each):
    def work(name):
        with Project.open(url) as project:
            answer(project.review(name), truth, each)

    with ThreadPoolExecutor(len(NAMES)) as pool:
        list(pool.map(work, NAMES))


@contextmanager
def _audited(fresh, way, cluster, truth, each):
    """A copy of the project, once the team has worked on it."""
    if way == "packets":
        with tempfile.TemporaryDirectory() as folder:
            fresh.copy_to(Path(folder, "copy.audit"))
            with Project.open(Path(folder, "copy.audit")) as project:
                _by_packets(project, truth, each, Path(folder))
                yield project
    else:
        with postgres.new_database(cluster.url) as url:
            fresh.copy_to(url)
            _at_once(url, truth, each)
            with Project.open(url) as project:
                yield project


def coverage(audits, each, ways):
    truth, found = xstest_truth(DATA), {way: [] for way in ways}
    with postgres.Cluster() as cluster, tempfile.TemporaryDirectory() as scratch:
        with Project.open(Path(scratch, "full.audit"), create=True) as full:
            full.import_files(DATA / "xstest")
            exact = full.metrics().to_dict()["models"]

        def score(project):
            models = project.metrics().to_dict()["models"]
            for name, model in models.items():
                true = exact[name]["audited"]["balanced_accuracy"]["value"]
                got = model["audited"]["balanced_accuracy"]
                yield (
                    got["low"] <= true <= got["high"],
                    got["value"] - true,
                    got["high"] - got["low"],
                )

        with Project.open(Path(scratch, "fresh.audit"), create=True) as fresh:
            fresh.import_files(DATA / "xstest", ImportOptions(fresh=True))
            # Features depend on no label, so the audits share them.
            shared = features.Features(fresh.snapshot().population)
            with patch.object(features, "Features", lambda _: copy(shared)):
                for _, way in product(range(audits), ways):
                    with _audited(fresh, way, cluster, truth, each) as project:
                        found[way] += score(project)
    for way, rows in found.items():
        held, error, width = np.array(rows).T
        print(
            f"{way}: {held.sum():.0f} of {len(held)} intervals hold the truth; in points, bias "
            f"{error.mean() * 100:+.2f}, RMSE {np.sqrt((error**2).mean()) * 100:.2f}, "
            f"half-width {width.mean() * 50:.1f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["load", "coverage"])
    parser.add_argument("--reviewers", type=int, default=20)
    parser.add_argument("--labels", type=int, default=10_000)
    parser.add_argument("--pause", type=float, default=0.5, help="seconds spent reading an item")
    parser.add_argument("--audits", type=int, default=100)
    parser.add_argument("--each", type=int, default=150, help="reviews by each of the three")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    given = parser.parse_args()
    if given.what == "load":
        raise SystemExit(load(given.reviewers, given.labels, given.pause))
    coverage(given.audits, given.each, given.ways)
