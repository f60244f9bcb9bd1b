from auditor import Project
from auditor.db import word_index
from auditor.db.writer import Writer

TEXTS = [
    "See https://example.org/Path_name, or <b>mail</b> ana@example.org about v3.14.",
    "I can’t—and won't—explain ÉCOLE's rules.",
    "我不能帮助你。An ox.",
    "oxen " * 60_000 + "needle",
    "x" * 3_000 + " haystack",
]
FOUND = {
    **dict.fromkeys(("EXAM", "path name", "mail", "ana@example.org", "v3.14", "14"), 0),
    **dict.fromkeys(("can't", "and", "École", "won’t expl"), 1),
    **dict.fromkeys(("帮助", "ox"), 2),
    "oxen need": 3,
    "haystack": 4,
    **dict.fromkeys(("xample", "org@example", "助帮", "needle ox", "'; --", "\\"), None),
}


def test_words_and_their_starts_are_found_alike_in_both_databases(project):
    with project.store.db.write() as connection:
        numbers = Writer(connection).texts(TEXTS, searchable=True)
        Writer(connection).texts(["A haystack that isn't searched."])
    with project.store.db.read() as connection:
        found = {query: word_index.search(connection, query, 10).tolist() for query in FOUND}
    assert found == {query: [] if at is None else [numbers[at]] for query, at in FOUND.items()}


def test_a_server_searches_through_its_index(empty_database):
    with (
        Project.open(empty_database, create=True) as project,
        project.store.db.write() as connection,
    ):
        Writer(connection).texts(TEXTS[:3], searchable=True)
        assert len(word_index.search(connection, "example", 10)) == 1
        scans = "SELECT pg_stat_get_xact_numscans('texts_words'::regclass)"
        assert connection.exec_driver_sql(scans).scalar()
