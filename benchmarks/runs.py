"""How near a run comes to the ideal rate, and what it costs someone who reviews meanwhile.

The server, in a process of its own, takes 200 ms a call. Run: python -m benchmarks.runs
"""

import os
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from auditor import Project
from auditor.providers.endpoint import Endpoint
from auditor.review.session import Review
from auditor.runs.background import Order, run_apart
from benchmarks.server import DELAY, start_server
from tests.samples import sample_table

AT_ONCE, PAIRS = 32, 1600


def presses(review: Review, until: threading.Event) -> list[float]:
    """Milliseconds from a label to the next item, five times a second, as the window does it."""
    taken, refill = [], threading.Thread()
    item = review.next()
    while item and not until.wait(0.2):
        start = time.perf_counter()
        review.submit(item, "refusal")
        item = review.ready() or review.next()
        taken.append((time.perf_counter() - start) * 1000)
        if review.running_low() and not refill.is_alive():
            (refill := threading.Thread(target=review.prepare)).start()
    if refill.is_alive():
        refill.join()
    return taken


def measure(name: str, project: Project, review: Review, order: Order | None) -> None:
    """The rate counts from the first call, leaving out the start of the run's process."""
    over, begun, rate = threading.Event(), [], [""]

    def work() -> None:
        try:
            if order:
                run = run_apart(project.store, order, lambda *_: begun.append(time.perf_counter()))
                ideal = run.counts.total() * DELAY / AT_ONCE
                rate[0] = f"{ideal / (time.perf_counter() - begun[0]):.1%}"
            else:
                time.sleep(20)
        finally:
            over.set()

    threading.Thread(target=work).start()
    median, slow = np.percentile(presses(review, over), [50, 95])
    print(f"| {name} | {rate[0]} | {median:.1f} ms | {slow:.1f} ms |")


def main() -> None:
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    endpoint = Endpoint(start_server(), "bench", concurrency=AT_ONCE)
    with (
        tempfile.TemporaryDirectory() as folder,
        Project.open(Path(folder) / "bench.audit", create=True) as project,
    ):
        project.import_table(sample_table(PAIRS, ["alpha"])[0])
        project.worker.start()
        review = project.review("ana", seed=1)
        review.next()
        print("| | Share of the ideal rate | Label to next item, median | 95th percentile |")
        print("|---|---|---|---|")
        measure("No run", project, review, None)
        measure("A model", project, review, Order("run_model", endpoint=endpoint))
        measure("A judge", project, review, Order("judge", endpoint=endpoint, models=["bench"]))


if __name__ == "__main__":
    main()
