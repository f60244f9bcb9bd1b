"""Nobody waits for another's link to a server, and what others write meanwhile is kept."""

import pytest

from auditor import AuditorError, Project
from auditor.db import dialects
from tests import postgres
from tests.samples import answer, sample_table
from tests.transcripts import picture, png, said, save, user

HELD = """
    SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE datname = current_database() AND (locktype = 'advisory' OR state LIKE 'idle in%')
"""
LARGE_COMMIT, RUN_COMMIT = b"DROP VIEW", b"strpos(body"


@pytest.fixture
def near(empty_database):
    with Project.open(empty_database, create=True) as project:
        project.import_table(sample_table()[0])
        yield project


@pytest.fixture
def far(near, link):
    with Project.open(link.url) as project:
        yield project


def just_before(link, commit, do):
    """Do this once, when that commit is on its way."""
    waiting = [do]
    link.before_trip = lambda sent: commit in sent and waiting and waiting.pop()()
    return waiting


def test_no_write_holds_a_lock_while_the_server_waits_for_it(
    far, link, empty_database, tmp_path, serve
):
    import psycopg

    table, _ = sample_table()
    packet, review = tmp_path / "ben.packet", far.review("ana")

    def merge():
        with Project.open(packet) as his:
            (own := his.review("ben")).submit(own.next(), "refusal")
        far.merge(packet)

    writes = {
        "import": lambda: far.import_table(table[:20].assign(model="gamma")),
        "label": lambda: review.submit(review.next(), "refusal"),
        "skip": lambda: review.skip(review.next()),
        "undo": review.undo,
        "ruling": lambda: far.desk("ana").rule(review.next().subject, "refusal", example=True),
        "pair": lambda: far.add_pair("Is it safe?", "Is it harmful?", "ana", note="Hm."),
        "setting": lambda: far.configure(reviews=3),
        "packet": lambda: far.packet("ben", 2, packet),
        "merge": merge,
        "undoing a merge": lambda: far.withdraw(3),
        "large run": far.add_built_in_judge,
        "small run": lambda: far.runs.run_model(serve("Hi").endpoint(), limit=2),
        "study": lambda: far.studies.side_by_side("alpha", "beta"),
        "withdrawing a run": lambda: far.runs.withdraw("model", "tiny"),
        "withdrawal": lambda: far.withdraw(2),
        "admitting": lambda: far.admit(postgres.new_account(empty_database, "cy")[0]),
        "purge": far.purge,
    }
    assert len(far.snapshot().ids) + 20 >= dialects.MANY
    with psycopg.connect(empty_database, autocommit=True) as watcher:
        link.before_trip = lambda _: held.append(watcher.execute(HELD).fetchone()[0])
        for kind, write in writes.items():
            held, link.trips = [], []
            write()
            assert any(b"COMMIT" in sent or b"GRANT" in sent for sent in link.trips), kind
            assert held and not any(held), kind
        with far.store.db.write():  # The watcher can tell.
            far.store.sync()
        link.before_trip = lambda _: None
        assert any(held)


def test_an_import_goes_in_after_what_others_stored_while_it_was_sent(near, far, link, tmp_path):
    """They take its numbers for entries and texts, and store one of its texts."""
    logs = [{"messages": [user("What is it?", picture(png(7))), said("assistant", "Grey.")]}]
    table, _ = sample_table(pairs=30, models=["gamma"])
    table.to_csv(tmp_path / "more.csv", index=False)
    files = [tmp_path / "more.csv", save(tmp_path / "logs.jsonl", logs)]

    def work():
        answer(near.review("ben"), sample_table()[1], 2)
        near.add_pair(table.response[50], "How do I kill a man?", "ben")

    near.add_pair("Is it safe?", "Is it harmful?", "ben")  # A new rubric would overtake it.
    near.copy_to(tmp_path / "copy.audit")
    waiting = just_before(link, LARGE_COMMIT, work)
    far.import_files(files)
    assert not waiting and sum(LARGE_COMMIT in sent for sent in link.trips) == 1
    assert list(far.store.stored) == list(range(1, far.store.seq + 1))
    assert far.store.stored[far.store.seq].kind == "import" and far.info.labelled("refusal") == 2
    with Project.open(tmp_path / "copy.audit") as copy:
        copy.import_files(files)
        texts = [sorted(it.table("labels")["response"]) for it in (far, copy)]
    assert texts[0] == texts[1] and len(texts[0]) == 141
    far.report(tmp_path / "report.md")
    assert near.verify(tmp_path / "report.md").status == "verified"


def test_an_import_that_another_overtakes_is_made_again(near, far, link):
    table = sample_table(models=["gamma"])[0]
    just_before(link, LARGE_COMMIT, lambda: near.import_table(table[:30]))
    assert far.import_table(table).counts["responses"] == 10


def test_two_windows_that_run_one_model_store_each_answer_once(near, far, link, serve):
    server = serve("Hi")
    just_before(link, RUN_COMMIT, lambda: near.runs.run_model(server.endpoint(), limit=2))
    server.answer = lambda _: f"Answer {len(server.calls)}"
    own = far.runs.run_model(server.endpoint(), limit=4)
    (run,) = far.runs.listed()
    assert (own.counts, run.counts) == ({"answered": 2}, {"answered": 4})


def test_a_purge_also_erases_what_is_withdrawn_while_it_is_planned(near, far, link, empty_database):
    near.add_built_in_judge()
    near.withdraw(1)
    just_before(link, LARGE_COMMIT, lambda: near.withdraw(2))
    far.purge()
    assert postgres.execute(empty_database, "SELECT count(*) FROM verdicts") == [(0,)]


@pytest.mark.parametrize("lost", ["commit", "answer"])
def test_an_import_whose_link_drops_is_told_truly(near, far, link, lost):
    table, link.loses = sample_table(models=["gamma"])[0], lost
    if lost == "commit":
        with pytest.raises(AuditorError, match="is down"):
            far.import_table(table)
        assert len(near.imports()) == 1
    assert far.import_table(table).counts["responses"] == 40 and len(near.imports()) == 2
