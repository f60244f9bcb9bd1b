"""A project file is a document: it is copied, mailed, mistaken for others and killed under."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from auditor import AuditorError, Project
from tests.samples import answer, sample_table


@pytest.fixture
def location(tmp_path):
    return tmp_path / "a name with spaces, % and #.audit"


def labelled(path):
    with Project.open(path) as project:
        return project.metrics().to_dict()["overall"]["labelled"]


def test_a_copy_taken_while_open_holds_every_label(project, truth, location, tmp_path):
    answer(project.review("ana"), truth, 12)
    assert labelled(shutil.copy(location, tmp_path / "copy.audit")) == 12


def test_a_kill_loses_no_acknowledged_label(project, location):
    project.import_table(sample_table(pairs=150)[0])
    script = (
        "import sys; from auditor import Project\n"
        "review = Project.open(sys.argv[1]).review('ana')\n"
        "while item := review.next():\n"
        "    review.submit(item, 'refusal'); print(item.subject, flush=True)"
    )
    acknowledged = set()
    for lines in (1, 9, 23):
        command = [sys.executable, "-c", script, str(location)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            acknowledged |= {int(process.stdout.readline()) for _ in range(lines)}
            process.kill()
            acknowledged |= set(map(int, process.stdout.read().split()))
        with Project.open(location) as reopened:
            assert acknowledged <= reopened.store.labels("refusal").finals.keys()


def _other_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE entries (id)")


def _newer(path):
    Project.open(path, create=True).close()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("id,prompt\n1,hello\n"), "not an Auditor project"),
        (_other_database, "not an Auditor project"),
        (_newer, "newer version"),
    ],
)
def test_other_files_are_refused_untouched(location, make, message, create):
    make(location)
    before = location.read_bytes()
    with pytest.raises(AuditorError, match=message):
        Project.open(location, create=create)
    assert location.read_bytes() == before
    assert list(location.parent.iterdir()) == [location]


def test_opening_creates_nothing_unless_asked(location):
    with pytest.raises(AuditorError, match="There is no project"):
        Project.open(location)
    with pytest.raises(AuditorError, match="doesn't exist"):
        Project.open(location / "inner.audit", create=True)
    assert not location.exists()


def test_reading_leaves_the_file_as_it_was(project, truth, location):
    before = location.read_bytes()
    assert labelled(location) == 0
    assert location.read_bytes() == before
