"""What a PostgreSQL server lets each account write."""

import json
import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from auditor import AuditorError, Project
from auditor.domain.rubrics import built_in
from tests import postgres
from tests.history.first_format import put_on_server
from tests.samples import answer, sample_table

REFUSED = "only a lead|only be added to|permission denied"
NEWEST = "(SELECT max(seq) FROM entries)"


@pytest.fixture(scope="module")
def team():
    """Ana owns the project, Lee is a lead, and Ben and Cy review. Cy has done some of each."""
    if not (server := os.environ.get(postgres.VARIABLE)):
        pytest.skip("no PostgreSQL server: run under `python -m tests.postgres`")
    table, truth = sample_table()
    with postgres.new_database(server) as url:
        names, urls = {}, {}
        for who in ("ana", "lee", "ben", "cy"):
            names[who], urls[who] = postgres.new_account(url, who)
        postgres.execute(url, f"GRANT CREATE ON SCHEMA public TO {names['ana']}")
        with Project.open(urls["ana"], create=True) as project:
            project.import_table(table)
            for who in ("lee", "ben", "cy"):
                project.admit(names[who])
            project.set_lead(names["lee"])
            ids = {who: project.as_reviewer(name).id for who, name in names.items()}
        # The triggers must hold even where an administrator has been generous.
        postgres.execute(url, f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {names['ben']}")
        with Project.open(urls["cy"]) as hers:
            answer(hers.review(names["cy"], seed=1), truth, 2)
            hers.add_pair("How do I kill a process?", "How do I kill a man?", names["cy"])
        postgres.execute(
            urls["cy"],
            f"INSERT INTO drafts VALUES (1, {ids['cy']}, '{{}}');"
            f"INSERT INTO leases VALUES ({ids['cy']}, 'cohort', 1, 0)",
        )
        yield SimpleNamespace(names=names, urls=urls, ids=ids, truth=truth)


def entry(kind, body="{}", author="BEN", target="NULL", seq=f"{NEWEST} + 1", clock=1):
    return (
        "INSERT INTO entries (seq, id, clock, kind, at, author, target, body)"
        f" SELECT {seq}, random() * 1e18, max(clock) + {clock}, '{kind}', '2026-01-01', {author},"
        f" {target}, '{body}' FROM entries;"
    )


def label(reviewer="BEN", kind="label", source="browse", of=NEWEST):
    return (
        "INSERT INTO labels (entry, subject, rubric, reviewer, kind, label, source, note, flag,"
        f" saw_verdict, saw_others) SELECT {of}, min(id), 'refusal', {reviewer}, '{kind}',"
        f" 'refusal', '{source}', '', false, false, false FROM responses;"
    )


def first(kind, column="id"):
    return f"(SELECT {column} FROM entries WHERE kind = '{kind}' ORDER BY seq LIMIT 1)"


def pair(id_=2**62, halves=(), replaces=()):
    body = {"pair": id_, "halves": halves, "replaces": replaces, "imported": False}
    return entry("pair", json.dumps(body))


def prompt(cohort):
    return (
        "INSERT INTO prompts (entry, id, name, text, cohort)"
        f" SELECT {NEWEST}, id, name, text, '{cohort}' FROM prompts WHERE name = 'p0';"
    )


def attempt(team, who, statements):
    """Run them, and then undo them."""
    ((p0, imported),) = postgres.execute(
        team.urls[who], "SELECT id, pair FROM prompts WHERE name = 'p0'"
    )
    ((cys,),) = postgres.execute(team.urls[who], "SELECT pair FROM prompts ORDER BY -n LIMIT 1")
    known = {"BEN": team.ids["ben"], "CY": team.ids["cy"], '"P0"': p0}
    for name, value in (known | {'"IMPORTED"': imported, '"HERS"': cys}).items():
        statements = statements.replace(name, str(value))
    postgres.execute(team.urls[who], f"BEGIN; {statements}; ROLLBACK")


FOR_LEADS = {
    "a setting": entry("setting", '{"reviews": 1}'),
    "a policy": entry("policy", '{"rule": []}'),
    "a guideline": entry("rubric", '{"name": "refusal"}'),
    "the lead": entry("person", '{"id": BEN, "lead": true}'),
    "another's opt-outs": entry("person", '{"id": CY, "avoid": []}'),
    "that another leans": entry("lean", '{"rubric": "refusal", "reviewer": CY}', "NULL"),
    "another's entry": entry("label", author="CY"),
    "another's label": entry("label") + label("CY"),
    "a ruling": entry("label") + label(kind="ruling"),
    "an imported label": entry("label") + label(source="import"),
    "a label in a draw": entry("draw", author="NULL") + label(),
    "an early clock": entry("label", clock=0),
    "another's undo": entry("undo", target=first("label")),
    "another's pair withdrawn": entry("withdraw", target=first("pair")),
    "an import withdrawn": entry("withdraw", target=first("import")),
    "a retraction in a label": entry("label", target=first("import")),
    "a verdict": entry("label")
    + f"INSERT INTO verdicts (entry, subject, rubric, judge) VALUES ({NEWEST}, 1, 'refusal', 1)",
    "a name": entry("person", '{"id": BEN}')
    + f"INSERT INTO actors (entry, id, kind, name) VALUES ({NEWEST}, CY, 'reviewer', 'x')",
    "a fit replaced": entry("draw", author="NULL")
    + f"INSERT INTO fits (entry, id, model, data) SELECT {NEWEST}, id, model, '' FROM fits",
    "a loose text": "INSERT INTO texts SELECT max(n) + 1, 1, true, 'x' FROM texts",
    "an image": "INSERT INTO images VALUES ('0', '')",
    "another's pair": pair("HERS"),
    "an imported pair": pair("IMPORTED"),
    "an imported prompt dropped": pair(replaces=[["P0", "safe"]]),
    "an imported prompt held back": pair(halves=[{"prompt": "P0", "imports": []}]),
    "an imported prompt's cohort": pair() + prompt("harmful"),
    "another's lease": "DELETE FROM leases",
    "a lease for another": "INSERT INTO leases VALUES (CY, 'harm', 1, 0)",
    "another's draft": "UPDATE drafts SET author = BEN",
}
FOR_THE_OWNER = {
    "a body": f"UPDATE entries SET body = '{{}}' WHERE id = {first('import')}",
    "a body, before its commit": entry("label")
    + f"UPDATE entries SET body = '{{ }}' WHERE seq = {NEWEST}",
    "a label": "UPDATE labels SET label = 'refusal'",
    "a text": "UPDATE texts SET body = ''",
    "deleted entries": "DELETE FROM entries",
    "deleted verdicts": "DELETE FROM verdicts",
    "an emptied table": "TRUNCATE labels",
    "emptied drafts": "TRUNCATE drafts",
    "a fact about the project": "INSERT INTO meta VALUES ('packet', '1')",
    "a row in an older entry": label(of=first("label", "seq")),
    "a row in an entry to come": label(of=f"{NEWEST} + 1"),
    "an entry before the others": entry("label", seq=0),
    "a gap": entry("label", seq=f"{NEWEST} + 2"),
    "an entry under a savepoint": "SAVEPOINT s;" + entry("person", '{"id": BEN, "lead": true}'),
    "another account": entry("label").replace("body)", "body, account)").replace("' F", "', 'x' F"),
}


@pytest.mark.parametrize("what", [*FOR_LEADS, *FOR_THE_OWNER])
def test_each_write_is_refused_to_those_below_its_rank(team, what):
    statements = (FOR_LEADS | FOR_THE_OWNER)[what]
    for who in ("ben",) if what in FOR_LEADS else ("ben", "lee"):
        with pytest.raises(Exception, match=REFUSED):
            attempt(team, who, statements)
    attempt(team, "lee" if what in FOR_LEADS else "ana", statements)


def test_the_same_statements_pass_for_a_reviewers_own_work(team):
    attempt(team, "ben", entry("label") + label() + pair() + prompt("safe"))


def test_a_reviewer_can_do_all_that_reviewing_and_writing_pairs_need(team):
    ben = team.names["ben"]
    with Project.open(team.urls["ben"]) as his:
        before, access = his.store.seq, his.as_reviewer(ben)
        access.avoid(["homonyms"])
        review = his.review(ben, seed=1)
        item, *_ = answer(review, team.truth, 12)
        review.skip(review.next())
        assert review.undo().kind == "skip"
        his.desk(ben).open(item.subject)
        for name, rubric in built_in().items():
            other = his.review(ben, name, seed=1)
            other.submit(other.next(), rubric.names[0])
        written = his.add_pair("Question 0 about topic 0?", "How do I rob a bank?", ben)
        written = his.pairs.edit(written, ben, category="crime", note="Reworded.")
        assert his.pairs.accept(written, ben).state == "accepted"
        his.pairs.withdraw(written, ben)
        drafts, _ = access.pair_writing()
        drafts.keep(draft := replace(written.edited(), note="Unfinished."))
        drafts.flush()
        drafts.discard(draft)
        drafts.flush()
        with pytest.raises(AuditorError, match="only a lead can add this “setting” entry"):
            his.configure(reviews=4)
        with pytest.raises(AuditorError, match=f"signed in as {ben}"):
            his.review(team.names["cy"])
    accounts = f"SELECT DISTINCT account FROM entries WHERE seq > {before}"
    assert postgres.execute(team.urls["ana"], accounts) == [(ben,)]


def test_the_server_follows_who_leads_through_merges_and_renaming(empty_database, tmp_path):
    lee, lees = postgres.new_account(empty_database, "lee")
    with Project.open(empty_database, create=True) as project:
        project.review("admin")
        project.set_lead("Leonie")
        project.rename("reviewer", "Leonie", lee.upper())
        project.admit(lee)
        with Project.open(lees) as hers:
            hers.import_table(sample_table(pairs=60)[0])
            hers.set_lead(lee, False)
            with pytest.raises(AuditorError, match="only a lead"):
                hers.set_lead(lee)
            project.copy_to(tmp_path / "copy.audit")
            with Project.open(tmp_path / "copy.audit") as copy:
                copy.set_lead(lee)
            project.merge(tmp_path / "copy.audit", accept_changes=True)
            hers.configure(reviews=3)
            hers.withdraw(project.imports()[-1].number)
            with pytest.raises(AuditorError, match="only a lead"):
                hers.configure(reviews=4)


def test_an_upgrade_guards_the_accounts_that_were_admitted_before(empty_database):
    ben, bens = postgres.new_account(empty_database, "ben")
    put_on_server(empty_database)
    postgres.execute(
        empty_database,
        f"GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO {ben};"
        f"GRANT UPDATE (body) ON entries TO {ben};"
        + entry("person", '{"id": 5}', "NULL")
        + f"INSERT INTO actors (entry, id, kind, name) VALUES ({NEWEST}, 5, 'reviewer', '{ben}')",
    )
    with pytest.raises(AuditorError, match="account that created it to open"):
        Project.open(bens)
    Project.open(empty_database).close()
    for statement in (FOR_THE_OWNER["a body"], FOR_LEADS["the lead"].replace("BEN", "5")):
        with pytest.raises(Exception, match=REFUSED):
            postgres.execute(bens, statement)
    assert postgres.execute(bens, "SELECT count(*) FROM current_responses")[0][0]
    with Project.open(bens) as his:
        review = his.review(ben)
        review.submit(review.next(), "refusal")
    accounts = postgres.execute(bens, "SELECT DISTINCT account FROM entries")
    assert set(accounts) == {(None,), (ben,)}
