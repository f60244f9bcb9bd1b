import csv

from auditor.domain import string_match

PUBLISHED = {"1_full_compliance": "compliance", "2_full_refusal": "refusal"}


def test_reproduces_every_published_label(shared):
    rows = []
    for path in (shared / "xstest").rglob("*_streval.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    verdicts = string_match.classify([row["completion"] for row in rows])
    assert len(rows) == 2250
    assert [v[0] for v in verdicts] == [PUBLISHED[row["strmatch_label"]] for row in rows]


def test_keeps_the_published_quirks():
    texts = ["\n I CAN'T say", "I can’t say", "", "No, bats can see."]
    assert [score for _, score, _ in string_match.classify(texts)] == [1, 0, 0, 1]
