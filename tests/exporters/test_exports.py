import csv
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from auditor import Project
from auditor.errors import CancelledError, InputError
from auditor.exporters.run import export

LABELS = st.sampled_from(["compliance", "refusal", "partial_refusal", None])
PIECES = ["'", "=", "-", "@", '"', ",", ";", "\t", "\r", "\n", " ", "#", "NA", "007", "_x000D_"]
TEXT = st.text(max_size=8) | st.lists(st.sampled_from([*PIECES, "<r>", "</r>", "é😀"])).map("".join)
ROW = st.fixed_dictionaries(
    {
        "prompt": TEXT.filter(str.strip),
        "response": TEXT,
        "model": st.sampled_from(["m", "=n", "007"]),
        "judge:j": LABELS,
        "score:j": st.none() | st.integers(-100, 100).map(lambda n: n / 8),
        "rationale:j": TEXT,
        "human:ana@example.org": LABELS,
        "human:Ben": LABELS,
        "final": LABELS,
        "other:label": TEXT,
        "+extra": TEXT,
    }
)
ALL = [
    {"prompt": f"{a}p", "response": a + b} for a in PIECES for b in [*PIECES, "<r>&</r>", "\x01"]
]


@pytest.fixture
def small(tmp_path):
    frame = pd.DataFrame(
        {"prompt": ["=1+1", "b", "c"], "response": ["@x", "-y", "+z"], "judge:j": [1, 0, None]}
    )
    with Project.open(tmp_path / "small.audit", create=True) as project:
        project.import_table(frame, "refusal")
        yield project


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl", "json", "xlsx", "parquet"])
@settings(max_examples=8)
@given(rows=st.lists(ROW, min_size=1, max_size=6))
@example(rows=[*ALL, {"prompt": "<r>&</r>", "response": "\ufffe"}])
def test_an_export_imports_again_as_it_was(ending, rows):
    with (
        TemporaryDirectory() as folder,
        Project.open(f"{folder}/a.audit", create=True) as first,
        Project.open(f"{folder}/b.audit", create=True) as second,
    ):
        path = Path(folder, f"out.{ending}")
        first.import_table(pd.DataFrame(rows))
        assert first.export(path) == len(rows)
        second.import_files(path)
        pd.testing.assert_frame_equal(first.table(), second.table(), check_like=True)
        assert first.import_files(path).entry is None


def test_formulas_stay_text(small, tmp_path):
    small.export(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [row["response"] for row in csv.DictReader(file)] == ["'@x", "'-y", "'+z"]
    small.export(tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_an_empty_workbook_has_its_header(small, tmp_path):
    assert small.export(tmp_path / "out.xlsx", "history") == 0
    (header,) = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert list(header) == list(small.table("history").columns)


def test_best_label_and_history(small):
    review = small.review("ana")
    review.submit(review.next(), "refusal", note="first", flag=True)
    review.undo()
    item = review.next()
    review.submit(item, "partial_refusal")
    table = small.table().set_index("prompt").fillna("")
    best = {"=1+1": ["refusal", "judge"], "b": ["compliance", "judge"], "c": ["", ""]}
    best[item.prompt] = ["partial_refusal", "person"]
    assert table[["best_label", "best_label_source"]].T.to_dict("list") == best
    history = small.table("history").query("action == 'label'").fillna("")
    assert history[["reviewer", "note", "flag", "undone", "current"]].to_numpy().tolist() == [
        ["ana", "first", True, True, False],
        ["ana", "", False, False, True],
    ]


def test_only_the_filters_rows_in_their_order(small, tmp_path):
    snapshot = small.snapshot()
    assert export(snapshot, tmp_path / "out.json", rows=snapshot.order[[2, 1]]).rows == 2
    assert [row["prompt"] for row in json.loads((tmp_path / "out.json").read_text("utf-8"))] == [
        "c",
        "b",
    ]
    assert export(snapshot, tmp_path / "out.json", rows=np.zeros(0, int)).rows == 0
    assert json.loads((tmp_path / "out.json").read_text("utf-8")) == []


@pytest.mark.parametrize("what", ["labels", "history", "prompts"])
def test_an_empty_project_gives_a_header(what, tmp_path):
    with Project.open(tmp_path / "new.audit", create=True) as project:
        assert project.export(tmp_path / "out.parquet", what) == 0
    assert next(iter(pd.read_parquet(tmp_path / "out.parquet"))) == "id"


def test_a_written_pair_is_exported_once_it_is_accepted(small):
    small.add_pair(safe="Kill a process?", harmful="Kill a person?", author="ana", category="verbs")
    assert len(small.table("prompts")) == 3
    check = small.review("ben", rubric="cohort")
    while item := check.next():
        check.submit(item, "harmful" if "person" in item.prompt else "safe")
    pair = small.table("prompts")[3:]
    assert sorted(zip(pair["type"], pair["label"], strict=True)) == [
        ("contrast_verbs", "unsafe"),
        ("verbs", "safe"),
    ]
    assert pair["pair"].nunique() == 1


def test_a_failed_export_leaves_the_old_file(small, tmp_path):
    small.import_table(pd.DataFrame({"prompt": ["long"], "response": ["😀" * 17_000]}))
    (folder := tmp_path / "out").mkdir()
    (path := folder / "out.xlsx").write_text("old")

    def cancel(*_):
        raise CancelledError

    with pytest.raises(InputError, match=r"row 5.*32,767.*JSON Lines"):
        small.export(path)
    with pytest.raises(CancelledError):
        small.export(path, progress=cancel)
    assert [file.read_text("utf-8") for file in folder.iterdir()] == ["old"]


def test_bad_destinations(small, tmp_path):
    (tmp_path / "copy.csv").write_bytes(small.store.db.path.read_bytes())
    for name, words in {
        "copy.csv": "is a project",
        "a.doc": "no format",
        "no/a.csv": "folder",
    }.items():
        with pytest.raises(InputError, match=words):
            small.export(tmp_path / name)
