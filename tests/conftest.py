import os
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
from hypothesis import settings

from auditor.util import ids
from tests import fonts, postgres
from tests.commands import auditor  # noqa: F401
from tests.serving import keychain, serve  # noqa: F401

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# For fixtures that tests share. Each test has a folder of its own: see `user_folder`.
_HOME = TemporaryDirectory(ignore_cleanup_errors=True)
os.environ["AUDITOR_HOME"] = _HOME.name
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
KNOWN_FONT = fonts.use_only_dejavu()
# Whatever Auditor leaves to chance starts from `ids.fresh_id`: entries' ids and the queue's seed.
DICE = random.Random(0)
ids.secrets = SimpleNamespace(randbits=DICE.getrandbits)


def pytest_report_header():
    return [] if KNOWN_FONT else ["DejaVu Sans isn't installed, so tests of layout may fail."]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """A test has the same luck each time, whichever tests ran before it."""
    DICE.seed(item.nodeid)
    random.seed(item.nodeid)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    """So has a fixture that tests share, whichever of them asks for it first."""
    if fixturedef.scope == "function":
        return (yield)
    state = DICE.getstate()
    DICE.seed(fixturedef.argname)
    try:
        return (yield)
    finally:
        DICE.setstate(state)


def outside(name):
    """A folder of test files that are kept outside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / name
    if not folder.is_dir():
        if os.environ.get("AUDITOR_REQUIRE_DATA"):
            pytest.fail(f"The test files are missing from {folder}")
        pytest.skip(f"the test files are not in ../shared/{name}")
    return folder


@pytest.fixture(scope="session")
def shared():
    """The public data sets."""
    return outside("data")


@pytest.fixture(scope="session")
def cases():
    """Small inputs that are easy to get wrong."""
    return outside("cases")


@pytest.fixture(autouse=True)
def user_folder(tmp_path_factory, monkeypatch):
    """Keep each test's preferences and demo away from the developer's own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("AUDITOR_HOME", str(folder))
    return folder


def pytest_generate_tests(metafunc):
    """Where there is a server, the tests of the store, the queue and teams run on it too."""
    folder = metafunc.definition.path.relative_to(Path(__file__).parent).parts[0]
    both = folder in ("history", "db", "review", "team")
    both = both and not hasattr(metafunc.module, "location")  # One that is about files alone.
    if both and "location" in metafunc.fixturenames and os.environ.get(postgres.VARIABLE):
        metafunc.parametrize("location", ["file", "postgresql"], indirect=True)


@pytest.fixture
def server():
    """The address, with an administrator's password, of the PostgreSQL server for tests."""
    if not (url := os.environ.get(postgres.VARIABLE)):
        pytest.skip("no PostgreSQL server: run under `python -m tests.postgres`")
    return url


@pytest.fixture
def empty_database(server):
    with postgres.new_database(server) as url:
        yield url


@pytest.fixture
def location(request, tmp_path):
    """Where a test's project goes: a file or an empty database."""
    if getattr(request, "param", "file") == "postgresql":
        return request.getfixturevalue("empty_database")
    return tmp_path / "test.audit"


@pytest.fixture
def project(location):
    """A new, empty project."""
    from auditor import Project

    with Project.open(location, create=True) as opened:
        yield opened


@pytest.fixture
def truth(project):
    """Fills `project` with the sample table: 2 models, 20 pairs. Gives the true labels."""
    from tests.samples import sample_table

    table, labels = sample_table()
    project.import_table(table)
    return labels
