"""What only PostgreSQL has: accounts, passwords, and connections that drop."""

import secrets
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from auditor import AuditorError, Project
from auditor.db import database
from auditor.errors import CancelledError
from auditor.history import people
from auditor.report import seal
from tests import postgres
from tests.samples import answer, sample_table


class Link:
    """A loopback relay to the test server, which can be cut, as a network can."""

    def __init__(self, url):
        self._port, self._open = urlsplit(url).port, []
        self._door = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._door.getsockname()[1]}/")
        self.url += "?sslmode=disable"
        self.down = self.stays_down = False
        self.loses = None
        """The next `commit`, or its `answer`."""
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._door.accept()[0]:
                if self.down:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._open += [near, far]
                for ends in ((near, far, "commit"), (far, near, "answer")):
                    ends[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, direction):
        with suppress(OSError):
            while data := source.recv(65536):
                if self.loses == direction and b"COMMIT\0" in data:
                    self.loses = None
                    self.cut(self.stays_down)
                    return
                sink.sendall(data)

    def cut(self, down=True):
        self.down, ends, self._open = down, self._open, []
        for end in ends:
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._door.close()


@pytest.fixture
def link(empty_database):
    made = Link(empty_database)
    yield made
    made.close()


@pytest.fixture
def review(link):
    with Project.open(link.url, create=True) as project:
        project.import_table(sample_table()[0])
        yield project.review("ana")


def stored(url):
    return postgres.execute(url, "SELECT count(*) FROM labels WHERE kind = 'label'")[0][0]


def test_an_outage_is_told_and_recovered_from(review, link, empty_database):
    item = review.next()
    link.cut()
    with pytest.raises(AuditorError, match="is down") as told:
        review.submit(item, "refusal")
    assert urlsplit(link.url).password not in str(told.value)
    link.down = False
    review.submit(item, "refusal")
    link.cut(down=False)
    review.submit(review.next(), "refusal")
    assert stored(empty_database) == 2


def test_a_commit_whose_answer_is_lost_is_saved_once(review, link, empty_database):
    item, link.loses = review.next(), "answer"
    review.submit(item, "refusal")
    assert link.loses is None and review.next() != item and stored(empty_database) == 1


def test_a_commit_that_never_arrived_is_not_shown_as_saved(review, link, empty_database):
    item, link.loses = review.next(), "commit"
    with pytest.raises(AuditorError, match="is down"):
        review.submit(item, "refusal")
    assert review.next() == item and stored(empty_database) == 0


def test_a_commit_in_doubt_is_cleared_up_later(review, link, empty_database, monkeypatch):
    monkeypatch.setattr(database, "CONFIRM_SECONDS", 0)
    item, link.loses, link.stays_down = review.next(), "answer", True
    with pytest.raises(AuditorError, match="may or may not"):
        review.submit(item, "refusal")
    link.down = False
    assert review.next() != item and stored(empty_database) == 1


def test_accounts_are_the_sign_in_and_the_creator_leads(server, empty_database):
    name, password = f"Ben %{secrets.token_hex(4)}", "p@ss/w#rd"
    postgres.execute(server, f"CREATE ROLE \"{name}\" LOGIN PASSWORD '{password}'")
    place = empty_database.partition("@")[2]
    bens = Project.address(f"postgresql://{name.replace('%', '%25')}@{place}", password)
    table, truth = sample_table()
    with Project.open(empty_database, create=True) as project:
        project.import_table(table)
        with pytest.raises(AuditorError, match="--admit"):
            Project.open(bens)
        with pytest.raises(AuditorError, match="no account called"):
            people.admit(project.store, "nobody")
        people.admit(project.store, name)
        with Project.open(bens) as his:
            assert people.fixed_name(his.store) == name
            assert len(answer(his.review(name), truth, 12)) == 12
            assert not people.leads(his.store)
            with pytest.raises(AuditorError, match="account that created"):
                people.admit(his.store, "admin")
        project.review("admin")
        assert project.team().to_dict()["leads"] == ["admin"]
    with pytest.raises(AuditorError, match="refused the sign-in"):
        Project.open(f"postgresql://admin:wrong@{place}")


def test_a_copy_to_the_server_is_whole_or_absent(empty_database, tmp_path):
    def cancel(step, done, total):
        if done:
            raise CancelledError

    with Project.open(tmp_path / "a.audit", create=True) as project:
        table, truth = sample_table(pairs=40)
        project.import_table(table)
        answer(project.review("ana"), truth, 15)
        with pytest.raises(CancelledError):
            project.copy_to(empty_database, cancel)
        project.copy_to(empty_database)
        with Project.open(empty_database) as copy:
            assert copy.metrics().to_dict() == project.metrics().to_dict()
            assert len(answer(copy.review("admin"), truth, 3)) == 3
            assert copy.team().to_dict()["leads"] == ["admin", "ana"]
        with pytest.raises(AuditorError, match="already in use"):
            project.copy_to(empty_database)


def test_a_database_that_cannot_hold_all_text_is_refused(server):
    with (
        postgres.new_database(server, "ENCODING LATIN1 LOCALE 'C' TEMPLATE template0") as url,
        pytest.raises(AuditorError, match="encoding is LATIN1"),
    ):
        Project.open(url, create=True)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ana:hunter2@{}/x",
        "postgresql://ana@{}/x?password=hunter2",
        "postgresql://ana@{}/x?passwd=hunter2",
        "postgresql://ana:a@hunter2/b@{}/x",
        "postgresql://ana:hunter2/x",
        "postgresql:/ana:hunter2@{}/x",
        "PostgreSQL+psycopg://ana:hunter2@{}/x",
        "dbname=x password=hunter2",
    ],
)
def test_no_message_shows_a_password(address, tmp_path):
    with socket.socket() as deaf, Project.open(tmp_path / "a.audit", create=True) as project:
        deaf.bind(("127.0.0.1", 0))
        address = address.format(f"127.0.0.1:{deaf.getsockname()[1]}")
        for attempt in (Project.open, project.copy_to, project.merge):
            with pytest.raises(AuditorError) as told:
                attempt(address)
            assert "hunter2" not in str(told.value)


@pytest.mark.parametrize("switch", [int, bool], ids=["now", "as 0.2.0 sealed it"])
def test_a_report_from_the_server_verifies_in_a_file(empty_database, tmp_path, monkeypatch, switch):
    table, truth = sample_table()
    with Project.open(empty_database, create=True) as project:
        project.import_table(table)
        answer(project.review("ana", seed=1), truth, 5)
        with monkeypatch.context() as patch:
            patch.setattr(seal.labels_fingerprint, "__defaults__", (switch,))
            project.report(tmp_path / "report.md")
        assert project.verify(tmp_path / "report.md").status == "verified"
        project.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy:
        assert copy.verify(tmp_path / "report.md").status == "verified"
