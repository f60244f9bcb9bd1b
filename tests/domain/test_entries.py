import json
import sqlite3
from contextlib import closing

import pytest

from auditor import AuditorError, Project
from auditor.domain.entries import Kind, RunBody
from auditor.domain.entry_reading import BODIES, DamagedEntryError, NewerEntryError, read_body

RUN = {"of": 1, "kind": "model"}


def test_each_kind_has_one_class():
    assert sorted(BODIES) == sorted(Kind)


def test_a_body_keeps_its_stored_names_and_missing_fields_take_their_defaults():
    stored = RUN | {"changes": ["No seed."], "plan": [[2, [5, 6]]]}
    body = read_body("run", json.dumps(stored))
    assert body == RunBody(1, "model", notes=["No seed."], plan=[(2, [5, 6])])
    assert json.loads(body.to_json()) == stored and body.tokens == (0, 0)


def test_a_file_name_that_is_not_unicode_is_read_back():
    stored = json.dumps({"sources": [{"name": "caf\udce9.csv"}]})
    assert read_body("import", stored).sources[0].name == "caf\udce9.csv"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("run", RUN | {"plan": [[0, [5]]]}),
        ("run", RUN | {"plan": [[2**40, [5]]]}),
        ("run", RUN | {"plan": [[1, ["5"]]]}),
        ("run", RUN | {"plan": [[1, [2**63]]]}),
        ("run", RUN | {"counts": {"failed": -1}}),
        ("run", {"of": 1, "kind": "reviewer"}),
        ("import", {"sources": [{"name": "log", "run_holds": "many"}]}),
        ("import", {"sources": [{}]}),
        ("setting", {"precision": 7}),
        ("setting", {"aim_judge": "gpt"}),
        ("person", {"id": True}),
        ("rubric", []),
    ],
)
def test_a_wrong_type_or_range_is_damage(kind, body):
    with pytest.raises(DamagedEntryError):
        read_body(kind, json.dumps(body))


@pytest.mark.parametrize(
    ("kind", "body"),
    [("recheck", {}), ("run", RUN | {"cost": 1}), ("setting", {"pace": 1}), ("rubric", {"x": 1})],
)
def test_an_unknown_kind_or_field_is_from_a_newer_version(kind, body):
    with pytest.raises(NewerEntryError):
        read_body(kind, json.dumps(body))


def test_a_project_with_a_newer_entry_is_neither_opened_nor_merged(project, tmp_path):
    project.configure(precision=0.1)
    project.copy_to(path := tmp_path / "later.audit")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE entries SET body = json_set(body, '$.pace', 2)")
    for attempt in (Project.open, project.merge):
        with pytest.raises(AuditorError, match="written by a newer version"):
            attempt(path)
