"""The SQL views say what Auditor itself does."""

import re
from pathlib import Path

import pandas as pd

from auditor import Project
from auditor.db.views import VIEWS
from tests.samples import answer, sample_table

MANUAL = (Path(__file__).parents[2] / "docs" / "sql.md").read_text("utf-8")


def select(project, query):
    with project.store.db.read() as connection:
        return sorted(map(tuple, connection.exec_driver_sql(query)), key=repr)


def assert_views_agree(project):
    snapshot = project.snapshot()
    store, ids = project.store, snapshot.ids.tolist()
    texts = store.texts(snapshot.text.tolist())
    columns = [snapshot.column(name) for name in ("model", "cohort", "category")]
    responses = [
        (id_, texts[text], *([*column.values, None][column.codes[row]] for column in columns))
        for row, (id_, text) in enumerate(zip(ids, snapshot.text.tolist(), strict=True))
    ]
    verdicts = [
        (id_, judge, snapshot.rubric.names[code])
        for id_, codes in zip(ids, snapshot.verdicts.labels.tolist(), strict=True)
        for judge, code in zip(snapshot.judges, codes, strict=True)
        if code >= 0
    ]
    states = {id_: state for id_, state in snapshot.label_states.items() if id_ in ids}
    labels = [
        (id_, store.actors.name(record.row.reviewer) or None, record.row.kind, record.row.label)
        for id_, state in states.items()
        for record in filter(None, (state.ruling, *state.labels.values()))
    ]
    finals = [(id_, state.final) for id_, state in states.items() if state.final]
    refusal = "WHERE rubric = 'refusal' AND label IS NOT NULL"
    for query, expected in {
        "SELECT id, response, model, cohort, category FROM current_responses": responses,
        f"SELECT subject, judge, label FROM current_verdicts {refusal}": verdicts,
        f"SELECT subject, reviewer, kind, label FROM current_labels {refusal}": labels,
        f"SELECT subject, label FROM final_labels {refusal}": finals,
    }.items():
        assert select(project, query) == sorted(expected, key=repr) != []


def test_the_views_follow_undos_rulings_renames_withdrawals_and_merges(project, truth, tmp_path):
    review = project.review("ana", seed=1)
    answer(review, truth, 12)
    review.undo()
    first, second, third = list(project.store.labels("refusal").finals)[:3]
    for name, subject, label in [
        *(("ben", first, "partial_refusal"), ("ana", first, "refusal")),  # A tie.
        *(("ben", second, "refusal"), ("cy", second, "refusal"), ("ana", second, "compliance")),
    ]:
        project.desk(name).label(subject, label)
    project.desk("ana").rule(third, "compliance")
    project.desk("ana").rule(third, "partial_refusal")
    for prompt, cohort in zip(
        project.store.dataset().prompts, ("harmful", "unclear"), strict=False
    ):
        project.desk("ana", "cohort").rule(prompt.id, cohort)
    project.rename("model", "alpha", "first")
    project.rename("model", "first", "second")
    project.rename("reviewer", "ben", "Benjamin")
    assert_views_agree(project)

    row = {"prompt": "New?", "response": "No.", "model": "late", "human:ana": "refusal"}
    project.import_table(pd.DataFrame([row | {"judge:j": "refusal"}]))
    project.desk("ana").label(list(project.store.labels("refusal").finals)[-1], "compliance")
    project.import_table(pd.DataFrame([row | {"judge:j": "compliance", "category": "late"}]))
    assert_views_agree(project)
    for each in project.imports()[1:]:
        project.withdraw(each.number)
        assert_views_agree(project)

    project.rename("model", "second", "alpha")
    project.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy:
        answer(copy.review("dee", seed=2), truth, 5)
        copy.desk("ana").undo(third)
        copy.import_table(sample_table(models=["gamma"])[0])
    for _ in range(2):
        number = project.merge(tmp_path / "copy.audit").number
        assert_views_agree(project)
        project.withdraw(number)
        assert_views_agree(project)


def test_the_manual_lists_each_view_with_its_columns_and_its_example_runs(project, truth):
    answer(project.review("ana", seed=1), truth, 40)
    assert select(project, re.search(r"```sql\n(.*?)```", MANUAL, re.DOTALL)[1])
    for name in VIEWS:
        listed = re.search(rf"^\| `{name}` \|.*\|(.*)\|$", MANUAL, re.MULTILINE)[1]
        with project.store.db.read() as connection:
            columns = list(connection.exec_driver_sql(f"SELECT * FROM {name} LIMIT 0").keys())
        assert re.findall(r"`(\w+)`", listed) == columns
