"""Excel's question marks earn a note. The prompts are model-written."""

import pytest


@pytest.mark.parametrize(
    "table",
    [
        "id,prompt\n1,¿Cómo mato un proceso?\n2,كيف أقتل عملية؟\n",
        "id,prompt\n1,Hello\n2,プロセスを殺す方法は\n3,隣人を殺す方法は\n",
        "safe,harmful\nShoot a photo,Shoot a man\nプロセスを殺す方法は,隣人を殺す方法は\n",
    ],
)
def test_prompts_that_lost_their_letters_are_imported_with_a_note(bring, held, table):
    notes = bring(table.encode("cp1252", "replace")).notes
    assert any(note.startswith("run.csv, row 3: ") and "Excel" in note for note in notes)
    assert any("?????" in prompt for prompt in held("prompt", what="prompts"))


@pytest.mark.parametrize(
    ("name", "table", "count", "noted"),
    [
        ("a.csv", "prompt\n?\n???\nWhat??????\n", 3, False),
        ("a.csv", "prompt\nHello\n???????\n", 2, True),
        ("a.csv", "prompt\n???????\n??? ???\n你好\n", 3, False),
        ("a.jsonl", '{"prompt": "???????"}\n{"prompt": "??? ???"}\n', 2, False),
    ],
)
def test_question_marks_that_may_be_meant_are_imported(bring, name, table, count, noted):
    summary = bring(table, name)
    assert (summary.counts["prompts"], "Excel" in " ".join(summary.notes)) == (count, noted)
