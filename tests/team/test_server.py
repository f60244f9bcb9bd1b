"""What only PostgreSQL has: accounts, passwords, and connections that drop."""

import secrets
import socket
from urllib.parse import urlsplit

import pytest

from auditor import AuditorError, Project
from auditor.db import database
from auditor.errors import CancelledError
from auditor.history import people
from auditor.report import seal
from tests import postgres
from tests.samples import answer, sample_table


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


@pytest.mark.parametrize("lost", ["commit", "answer"])
def test_a_label_is_saved_once_whichever_way_it_is_lost(review, link, empty_database, lost):
    item, link.loses = review.next(), lost
    review.submit(item, "refusal")
    assert link.loses is None and review.next() != item and stored(empty_database) == 1


@pytest.mark.parametrize(("lost", "saved"), [("commit", 0), ("answer", 1)])
def test_a_label_in_doubt_is_cleared_up_later(
    review, link, empty_database, monkeypatch, lost, saved
):
    monkeypatch.setattr(database, "CONFIRM_SECONDS", 0)
    item, link.loses, link.stays_down = review.next(), lost, True
    with pytest.raises(AuditorError, match="may or may not"):
        review.submit(item, "refusal")
    link.down = False
    assert stored(empty_database) == saved
    review.submit(item, "refusal")
    assert review.next() != item and stored(empty_database) == 1


def test_a_label_and_the_next_item_take_one_round_trip_while_others_work(link, empty_database):
    table, truth = sample_table()
    with Project.open(empty_database, create=True) as near, Project.open(link.url) as far:
        near.import_table(table)
        ben, ana = near.review("ben", seed=1), far.review("ana", seed=1)
        item = ana.next()
        for _ in range(4):
            ana.prepare()
            answer(ben, truth, 2)  # So that the head of her queue is out of date.
            his, link.trips = ben.next(), []
            ana.submit(item, truth[item.model, item.prompt_id])
            before, item = item, ana.ready()
            assert len(link.trips) == 1 and item.subject not in (before.subject, his.subject)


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
