import numpy as np
import pytest

from auditor.db import columns, reads
from auditor.db.rows import VerdictRow
from auditor.db.writer import Writer
from auditor.domain.entries import ImportBody


@pytest.mark.parametrize("chunk", [1, 3, 100])
def test_columns_that_hold_one_value_for_a_while_are_read_whole(project, monkeypatch, chunk):
    labels = ["a"] * 7 + [None] * 7 + ["b", "a"] * 3
    rows = [
        VerdictRow(at, "other" if 8 <= at < 13 else "mine", 5, label, rationale={4: 9}.get(at))
        for at, label in enumerate(labels)
    ]
    with project.store.write() as writer:
        writer.add(writer.entry(ImportBody()), rows)
    monkeypatch.setattr(columns, "CHUNK", chunk)
    with project.store.db.read() as connection:
        numbers, words = ["subject", "judge", "rationale"], {"label": ("a", "b")}
        found = columns.read(connection, VerdictRow, reads.EVERYTHING, numbers, words, "mine")
    assert np.stack([found[name] for name in (*numbers, "label")], 1).tolist() == [
        [row.subject, 5, row.rationale or 0, {"a": 0, "b": 1, None: -1}[row.label]]
        for row in rows
        if row.rubric == "mine"
    ]


@pytest.mark.parametrize("step", [1, 3])
def test_the_starts_of_texts_come_in_order_however_far_apart(project, step):
    with project.store.db.write() as connection:
        numbers = Writer(connection).texts([f"{at} é and more" for at in range(10)])
    with project.store.db.read() as connection:
        starts = list(columns.text_starts(connection, np.array(numbers[::step]), 3))
        assert columns.longest_text(connection) == len("0 é and more".encode())
    assert starts == [f"{at} é" for at in range(0, 10, step)]
