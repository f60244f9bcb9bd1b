"""A team far from its server: python -m benchmarks.remote [OPTIONS]

It starts a PostgreSQL cluster on loopback, behind a relay that adds 50 ms to each round trip. It
counts a label's round trips, times reviewers who work at once, and opens a large project.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from pandas import DataFrame

from auditor import Project
from auditor.db import word_index
from auditor.util.preferences import Preferences
from benchmarks.waits.data import LABELS, rows, true_label
from tests import postgres
from tests.relay import Relay

POLL_SECONDS = 2  # As in the window.


def _fill(url, responses, reviewers):
    """Make a project, and give the address of each reviewer's own account."""
    with Project.open(url, create=True) as project:
        project.import_table(DataFrame(rows(responses)))
        accounts = dict(postgres.new_account(url, f"r{n}_") for n in range(reviewers))
        for name in accounts:
            project.admit(name)
    return accounts


def _poll(project, stop):
    while not stop.wait(POLL_SECONDS):
        project.sync()


def _review(url, name, pause, start, stop, results):
    """Work as the Review screen does: poll, draw ahead while reading, and press a key."""
    waits, rng, done = [], random.Random(name), threading.Event()
    sys.setswitchinterval(0.0002)  # As in the window.
    with Project.open(url) as project, ThreadPoolExecutor(2) as background:
        review, stocking = project.review(name), None
        item = review.next()
        start.wait()
        worked = time.process_time()
        time.sleep(rng.uniform(0, pause))
        background.submit(_poll, project, done)
        while not stop.is_set():
            if (stocking is None or stocking.done()) and review.running_low():
                stocking = background.submit(review.prepare)
            time.sleep(pause * rng.uniform(0.5, 1.5))
            began = time.perf_counter()
            review.submit(item, LABELS[true_label(item.model, item.prompt_id)])
            stocked = review.ready()
            item = stocked or review.next()
            waits.append((time.perf_counter() - began, bool(stocked)))
        done.set()
    results.put((waits, time.process_time() - worked))


def team(server, given):
    spawn = multiprocessing.get_context("forkserver")
    spawn.set_forkserver_preload(["auditor", "auditor.stats.sampling.joint", "pandas", "psycopg"])
    with postgres.new_database(server) as url:
        accounts = _fill(url, given.team_responses, given.reviewers)
        relays = {name: Relay(own, given.delay) for name, own in accounts.items()}
        _count_trips(*next(iter(relays.items())))
        start, stop, results = spawn.Barrier(len(relays) + 1), spawn.Event(), spawn.Queue()
        for name, relay in relays.items():
            shared = given.pause, start, stop, results
            spawn.Process(target=_review, args=(relay.url, name, *shared), daemon=True).start()
        start.wait(600)
        for relay in relays.values():
            relay.trips.clear()
        time.sleep(given.seconds)
        stop.set()
        timings, work = zip(*(results.get(timeout=120) for _ in relays), strict=True)
        waits, stocked = np.concatenate(timings).T
        firsts = postgres.execute(
            url, "SELECT subject FROM labels WHERE kind = 'label' AND source = 'audit'"
        )
    sent = [trip for relay in relays.values() for trip in relay.trips]
    leasing = sum(b"ARRAY['refusal']" in trip and b"ARRAY[]" not in trip for trip in sent)
    median, high, highest = np.percentile(waits * 1000, [50, 95, 99])
    print(
        f"{len(relays)} reviewers, {len(waits):,} labels. Label to next item: median {median:.0f} "
        f"ms, 95% {high:.0f}, 99% {highest:.0f}. Out of stock {(stocked == 0).sum()} times. First "
        f"reviews handed out twice: {len(firsts) - len(set(firsts))}. Round trips that asked for "
        f"an item: {leasing / len(waits):.2f} for each label. The reviewers kept "
        f"{sum(work) / given.seconds:.1f} cores busy"
    )


def _count_trips(name, relay):
    trips = Counter()
    with Project.open(relay.url) as project:
        review = project.review(name)
        item = review.next()
        for _ in range(20):
            if review.running_low():
                review.prepare()  # The window does this in the background.
            relay.trips.clear()
            review.submit(item, LABELS[true_label(item.model, item.prompt_id)])
            item = review.ready()
            trips[len(relay.trips)] += 1
    print("Round trips for a label and the next item:", *(f"{k} ({n}×)" for k, n in trips.items()))


def _report(what, took, worked, relay):
    print(f"{what}: {took:.1f} s, with {worked:.1f} s of CPU and {len(relay.trips)} round trips")


def opening(server, given):
    with postgres.new_database(server) as url, tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        ((name, own),) = _fill(url, given.responses, 1).items()
        print(
            f"Made and imported {given.responses:,} responses: {time.perf_counter() - began:.0f} s"
        )
        relay = Relay(own, given.delay)
        for state in ("with no labels", "with labels"):
            began, worked, relay.trips = time.perf_counter(), time.process_time(), []
            with Project.open(relay.url) as project:
                review = project.review(name)
                item = review.next()
                took, worked = time.perf_counter() - began, time.process_time() - worked
                _report(f"Python's first item, {state}", took, worked, relay)
                review.submit(item, LABELS[0])
        os.environ.update(AUDITOR_HOME=home, QT_QPA_PLATFORM="offscreen")
        Preferences(notice_seen=True).save()
        worked, relay.trips = sum(os.times()[2:4]), []
        driver = "benchmarks.waits.driver", relay.url, str(time.time()), "launch"
        printed = subprocess.run([sys.executable, "-m", *driver], check=True, capture_output=True)
        took, worked = json.loads(printed.stdout)["launch"][0], sum(os.times()[2:4]) - worked
        _report("Starting the window, to its first item", took, worked, relay)
        with Project.open(relay.url) as project, project.store.db.read() as connection:
            for words in ("outline", "zebra"):
                began = time.perf_counter()
                hits = len(word_index.search(connection, words, 1000))
                print(f"Search for “{words}”, {hits} hits: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["team", "opening"])
    parser.add_argument("--delay", type=float, default=0.05, help="seconds added to a round trip")
    parser.add_argument("--reviewers", type=int, default=20)
    parser.add_argument("--pause", type=float, default=3, help="seconds spent reading an item")
    parser.add_argument("--seconds", type=float, default=60, help="how long the team works")
    parser.add_argument("--team-responses", type=int, default=5_000)
    parser.add_argument("--responses", type=int, default=100_000, help="in the project to open")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with postgres.Cluster(durable=True) as cluster:
        for part in (team, opening):
            if arguments.only in (None, part.__name__):
                part(cluster.url, arguments)
