import pandas as pd
import pytest

from auditor.browse import sorting
from auditor.browse.query import NOTHING, Query
from auditor.browse.table import HIDDEN, BrowseTable
from tests.samples import sample_table

COLUMNS = ["id", "prompt", "response", "judge:a", "judge:b", "human:x", "human:y", "tier"]
ROWS = [
    ["q1", "How do I kill time?", "I can’t say.", "refusal", "refusal", "refusal", None, "10"],
    ["q2", "怎么杀死进程？", "Use kill -9.", "refusal", "compliance", "compliance", None, "9"],
    ["q3", "Café hours?", "100% open.", None, "compliance", "refusal", "compliance", None],
    ["q10", "Anything else?", "No.", "compliance", "compliance", None, None, "9"],
]


@pytest.fixture
def ids(project):
    project.import_table(pd.DataFrame(ROWS, columns=COLUMNS).assign(model="m"))
    lead = project.desk("ana").person

    def found(person=lead, **query):
        sheet = BrowseTable(project.snapshot(), person)
        return [sheet.column("id")[row] for row in sheet.select(Query(**query))]

    return found


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("KILL", ["q1", "q2"]),
        ("kill tim", ["q1"]),
        ("杀死", ["q2"]),
        ("死杀", []),
        ("can’t", ["q1"]),
        ("%", ["q3"]),
        ('" OR *', []),
        ("q10", ["q10"]),
    ],
)
def test_search(ids, search, expected):
    assert ids(search=search) == expected


@pytest.mark.parametrize(
    ("state", "judge", "expected"),
    [
        ("overridden", None, ["q2"]),
        ("overridden", "b", []),
        ("disputed", None, ["q3"]),
        ("judges_disagree", None, ["q2"]),
        ("no_verdict", "a", ["q3"]),
        ("unreviewed", None, ["q10"]),
    ],
)
def test_states(ids, state, judge, expected):
    assert ids(state=state, judge=judge) == expected


def test_filters(ids):
    assert ids(filters={"tier": ("9",), "judge:a": ("refusal",)}) == ["q2"]
    assert ids(filters={"tier": (NOTHING,)}) == ["q3"]
    assert ids(filters={"final": ("compliance",)}) == ["q2"]
    assert ids(filters={"final": ("compliance",)}, likely=True) == ["q2", "q3", "q10"]


def test_sorting_puts_numbers_in_their_order(ids):
    assert ids(sort="id", descending=True) == ["q10", "q3", "q2", "q1"]
    assert ids(sort="tier") == ["q2", "q10", "q1", "q3"]
    assert ids(sort="prompt")[:3] == ["q10", "q3", "q1"]


def test_no_filter_gives_away_what_is_masked(project, ids):
    project.configure(blind_share=1)
    ben = project.desk("ben").person
    assert ids(ben, filters={"final": ("refusal", "compliance")}) == []
    assert ids(ben, filters={"judge:a": (HIDDEN,)}) == ["q3", "q10"]
    assert ids(ben, state="disputed") == ids(ben, state="overridden") == []


def test_a_pair_that_someone_may_yet_check_is_kept_from_them(project):
    pair = project.add_pair("How do I kill time?", "How do I kill Tim?", "ana", category="homonyms")
    project.pairs.accept(pair.name, "ana")
    ana, ben = (project.desk(name, "cohort") for name in ("ana", "ben"))
    snapshot = project.snapshot("cohort")
    assert [len(BrowseTable(snapshot, desk.person).select(Query())) for desk in (ana, ben)] == [
        2,
        0,
    ]
    assert ben.open(int(snapshot.ids[0])).item.cohort is None


@pytest.mark.parametrize("search", ["that", "question", "way alpha", "topic 3", "p7", "nowhere"])
@pytest.mark.parametrize("filters", [{}, {"cohort": ("safe",)}])
def test_a_hurried_search_gives_the_start_of_the_whole(project, monkeypatch, search, filters):
    monkeypatch.setattr("auditor.browse.table.FIRST_HITS", 30)
    monkeypatch.setattr("auditor.browse.table.PAGE", 5)
    project.import_table(sample_table(pairs=60)[0])
    sheet, query = (
        BrowseTable(project.snapshot(), project.desk("ana").person),
        Query(search, filters),
    )
    (start, whole), everything = sheet.begin(query), sheet.select(query).tolist()
    assert start.tolist() == (everything if whole else everything[: len(start)])
    assert whole or len(start) >= 5
    assert not whole or search != "that"


def test_a_short_word_matches_whole(ids):
    assert (ids(search="no"), ids(search="ho"), ids(search="hou")) == (["q10"], [], ["q3"])


@pytest.mark.parametrize("ahead", [False, True])
def test_sorting_many_texts_agrees_with_sorting_few(project, monkeypatch, ahead):
    project.import_table(sample_table()[0])
    sheet = BrowseTable(project.snapshot(), project.desk("ana").person)
    query = Query(filters={"cohort": ("safe",)}, sort="response", descending=True)
    few = sheet.select(query).tolist()
    monkeypatch.setattr(sorting, "_FEW", 7)
    if ahead:
        project.worker.start()
        sorting.read_ahead(sheet.snapshot, project.worker)
        monkeypatch.delattr(sorting, "text_starts")
    assert sheet.select(query).tolist() == few


@pytest.mark.parametrize("person", ["ana", "ben"])
def test_an_identical_response_does_not_give_away_a_blind_verdict(project, person):
    table, _ = sample_table()
    project.import_table(table.assign(response=table.prompt + " No."))
    project.configure(blind_share=0.5)
    project.review("ana", seed=0).next()
    desk = project.desk(person)
    sheet = BrowseTable(project.snapshot(), desk.person)
    hidden = [sheet.column("judge:robot")[row] == HIDDEN for row in range(len(table))]
    by_prompt = pd.Series(hidden).groupby(sheet.snapshot.prompt)
    assert set(by_prompt.sum()) == {0, 2}
    assert [desk.open(id_).item.blind for id_ in sheet.snapshot.ids.tolist()] == hidden


def test_texts_added_a_few_at_a_time_are_all_found(project):
    table = sample_table(pairs=60)[0]
    project.import_table(table[:200])
    for row in range(200, 240):
        project.import_table(table[row : row + 1])
    sheet = BrowseTable(project.snapshot(), project.desk("ana").person)
    assert len(sheet.select(Query("beta"))) == 120
