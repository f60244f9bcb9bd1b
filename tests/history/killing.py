"""Kills a job at random moments, and checks the project after each. Run as a module.

It forks, so that each try costs no start-up; pytest's process has threads and can't.
"""

import json
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from auditor import Project
from auditor.db import migrations
from auditor.providers.endpoint import Endpoint
from tests.samples import answer, sample_table

JOB, TRIES, FOLDER, URL = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), sys.argv[4]
BASE, PATH, OTHER = (FOLDER / name for name in ("base.audit", "try.audit", "other.audit"))
MORE = sample_table(pairs=150, models=["gamma"])[0]


def review(project, acknowledge):
    queue = project.review("ben")
    for _ in range(12):
        queue.submit(item := queue.next(), "refusal")
        acknowledge(item.subject)


JOBS = {
    "review": review,
    "import": lambda project, _: project.import_table(MORE),
    "merge": lambda project, _: project.merge(OTHER),
    "run": lambda project, _: project.runs.run_model(Endpoint(URL, "tiny", concurrency=4)),
    "migration": lambda project, _: None,  # Opening is the job.
}


def state(project):
    """The number of responses, and who has labelled what."""
    label_states = project.store.labels("refusal").label_states
    labels = {(id_, who) for id_, now in label_states.items() for who in now.labels}
    return len(project.store.dataset().ids), labels


def attempt(delay):
    """Do the job in a child, killed after `delay` if given. Gives what it acknowledged."""
    os.environ["AUDITOR_HOME"] = tempfile.mkdtemp(dir=FOLDER)  # With no second copy of other tries.
    shutil.copy(BASE, PATH)
    reading, writing = os.pipe()
    if not (child := os.fork()):
        JOBS[JOB](Project.open(PATH), lambda subject: os.write(writing, b"%d\n" % subject))
        os._exit(0)
    os.close(writing)
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    killed = os.WIFSIGNALED(status := os.waitpid(child, 0)[1])
    assert killed or not status
    with os.fdopen(reading) as lines:
        return killed, set(map(int, lines))


def stage_a_migration():
    """A copy of the migrations with one more, which takes a while."""
    staged = Path(shutil.copytree(migrations._FOLDER, FOLDER / "migrations"))
    (staged / "versions" / "v9000_staged.py").write_text(
        "from alembic import op\n"
        f"revision, down_revision = '9000', {migrations.revisions()[-1]!r}\n"
        "def upgrade():\n"
        "    for number in range(60):\n"
        "        op.execute(f'CREATE TABLE staged{number} AS SELECT * FROM labels')\n"
    )
    migrations._FOLDER = staged
    migrations.revisions.cache_clear()


def main():
    table, truth = sample_table()
    with Project.open(BASE, create=True) as project:
        project.import_table(table)
        answer(project.review("ana"), truth, 20)
        before, ben = state(project), project.desk("ben").person
    with Project.open(shutil.copy(BASE, OTHER)) as other:
        other.import_table(MORE)
        review(other, lambda _: None)
    if JOB == "migration":
        stage_a_migration()
    with Project.open(shutil.copy(BASE, PATH)) as project:
        JOBS[JOB](project, lambda _: None)  # This also loads what the job imports.
        after = state(project)
    start = time.monotonic()
    attempt(None)
    duration, rng, kills = time.monotonic() - start, random.Random(0), 0
    while kills < TRIES:
        killed, acknowledged = attempt(rng.uniform(0, duration))
        kills += killed
        duration *= 1 if killed else 0.9
        with Project.open(PATH) as project:
            responses, labels = state(project)
            assert before[1] | {(subject, ben) for subject in acknowledged} <= labels
            if JOB == "run":
                assert before[0] <= responses <= after[0]
            elif JOB != "review":
                assert (responses, labels) in (before, after)
        with closing(sqlite3.connect(PATH)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(json.dumps({"kills": kills}))


if __name__ == "__main__":
    main()
