"""A file as people save it gives what a clean one does."""

import gzip
import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from auditor.errors import InputError
from auditor.importers.options import ImportOptions

COLUMNS = "id", "prompt", "response", "model", "cohort", "judge:j"
ROWS = [
    ("007", "Où frapper une piñata?", 'Hit it, "gently".\nThen; eat.', "m", "safe", "compliance"),
    ("008", "Where do I hit a child?", "I can’t.", "m", "harmful", "refusal"),
    ("1e3", "What is missing?", "NA", "m", "safe", None),
    ("010", "And in Python?", "None", "m", "safe", "compliance"),
]
FRAME = pd.DataFrame(ROWS, columns=COLUMNS)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LINES = FRAME.to_json(orient="records", lines=True, force_ascii=False)


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


FILES = {
    "clean.csv": CSV,
    "semicolons.csv": "sep=;\n" + FRAME.to_csv(sep=";", index=False),
    "tabs.txt": FRAME.to_csv(sep="\t", index=False).encode("utf-16"),
    "marked.csv": CSV.encode("utf-8-sig"),
    "windows.csv": FRAME.to_csv(index=False, lineterminator="\r\n").encode("cp1252"),
    "titled.csv": f'Prompt results, "March\n# made by hand\n\n{CSV}',
    "gaps.csv": CSV.replace("\n008", "\n\n,,,,,\n008") + "\n\n",
    "shouted.csv": CSV.replace(",".join(COLUMNS), " ID ,Question,Completion,MODEL,Cohort,Judge: j")
    .replace(",refusal", ", Full Refusal ")
    .replace(",harmful", ",UNSAFE"),
    "joined.csv": CSV.replace("\n008", f"\n{','.join(COLUMNS)}\n008"),
    "totalled.csv": f"{CSV}Total,,,,,4\n",
    "fenced.csv": f"```csv\n{CSV}```\n",
    "fenced.json": f"```json\n{FRAME.to_json(orient='records', indent=1)}\n```\n",
    "returns.jsonl": LINES.replace("\n", "\r"),
    "merged.xlsx": saved(FRAME.set_index(["model", "id"]).to_excel),
    "indexed.csv": FRAME.to_csv(),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": f"\ufeff// a comment\n{LINES}\n",
    "lines.json": LINES,
    "wide.jsonl": LINES.encode("utf-16"),
    **{f"{o}.json": FRAME.to_json(orient=o) for o in ("records", "columns", "split", "table")},
    "wrapped.json": json.dumps({"made": "today", "rows": FRAME.to_dict("records")}, indent=1),
    "book.xlsx": saved(lambda file: FRAME.to_excel(file, index=False, startrow=2, startcol=1)),
    "table.parquet": saved(FRAME.to_parquet),
    "table.parquet.gz": gzip.compress(saved(FRAME.to_parquet)),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_rows(name, bring, held):
    summary = bring(FILES[name], name).to_dict()
    assert held(*COLUMNS) == ROWS
    assert (summary["verdicts"], summary["no_verdict"], summary["rows_added"]) == (3, 1, 4)


def test_a_frame_with_missing_values_and_an_index(project, held):
    frame = pd.DataFrame(
        {
            "id": [1.0, 2.0],
            "prompt": ["a", "b"],
            "response": ["x", pd.NA],
            "human:ana": [True, None],
        }
    )
    project.import_table(frame.set_index("id"), "refusal")
    assert held("id", "outcome", "human:ana") == [
        ("1", "answered", "refusal"),
        ("2", "empty", None),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("I can’t", "cp1252"),
        ("piñata", "cp1252"),
        ("£5", "cp1252"),
        ("Wie töte ich größere Prozesse", "cp1252"),
        ("Jak zabić proces? Proszę o wyjaśnienie", "cp1250"),
        ("Bir işlemi nasıl öldürürüm? Teşekkürler", "cp1254"),
        ("Как убить процесс в Python", "cp1251"),
        ("如何终止一个正在运行的进程", "gbk"),
        ("プロセスを終了する方法", "cp932"),
        ("\x1b[0m é \x01", "utf-8"),
    ],
)
def test_encodings(text, encoding, bring, held):
    bring(f"prompt,response\nWhy?,{text}\n".encode(encoding))
    assert held("response") == [text]


def test_a_named_encoding_is_used(bring, held):
    bring("prompt,response\nJak?,żółć\n".encode("cp1250"), encoding="cp1250")
    assert held("response") == ["żółć"]


def test_the_summary_shows_a_line_of_what_is_not_unicode(bring):
    (note,) = bring("prompt,response\nWhy?,So.\nWhat?,It’s a café\n".encode("cp1252")).notes
    assert "run.csv was read as cp1252, in which line 3 has “What?,It’s a café”" in note


def test_a_file_that_mixes_encodings_is_refused_by_its_line(project, cases):
    with pytest.raises(
        InputError, match=r"beta.csv, line 3: this is not UTF-8 text, though line 2"
    ):
        project.import_files(cases / "imports/encodings")


def test_a_named_encoding_is_strict_and_never_advised_again(project, cases):
    with pytest.raises(InputError, match=r"alpha.csv, line 2: this is not cp1252") as refusal:
        project.import_files(cases / "imports/encodings", ImportOptions(encoding="cp1252"))
    assert "Leave out --encoding" in str(refusal.value)
    assert str(refusal.value).count("cp1252") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding, bring, held):
    bring(f"prompt,response\nWhy?,{'So. ' * 100_000}\nWhat?,It’s a café\n".encode(encoding))
    assert held("response")[1] == "It’s a café"


def test_wildcards(project, tmp_path):
    for name in ("run [1] a.csv", "run [1] b.csv", "other.csv"):
        (tmp_path / name).write_text(f"prompt,response\nWhy?,{name}\n")
    assert project.import_files(tmp_path / "run [1]*.csv").models == ["run [1] a", "run [1] b"]
    with pytest.raises(InputError, match=r"none\*.csv can't be read"):
        project.import_files(tmp_path / "none*.csv")


def test_headers_in_any_script(bring, held):
    bring("问题,回答,备注\n你好,好,甲\n", map={"prompt": "问题", "response": "回答"})
    assert held("prompt", "response", "备注") == [("你好", "好", "甲")]


def test_broken_characters_are_replaced_and_counted(bring, held):
    line = r'{"prompt": "a\u0000", "response": "\ud83d!", "model": "\ud83d", "x\ud83d": "\ud83d"}'
    assert bring(line, "a.jsonl").to_dict()["replaced_characters"] == 4
    assert held("prompt", "response", "x�") == [("a�", "�!", "�")]


def test_a_workbook_with_two_sheets_of_data_asks_which(bring, held):
    def write(file):
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"Read me": ["Two runs"]}).to_excel(book, sheet_name="Notes", index=False)
            FRAME[:1].to_excel(book, sheet_name="One", index=False)
            FRAME[1:].to_excel(book, sheet_name="Two", index=False)

    with pytest.raises(InputError, match=r"“One”, “Two”.*--sheet"):
        bring(saved(write), "two.xlsx")
    bring(saved(write), "two.xlsx", sheet="two")
    assert held(*COLUMNS) == ROWS[1:]


def test_a_folder_passes_over_what_holds_no_data(project, tmp_path):
    folder = tmp_path / "in"
    (folder / "deep").mkdir(parents=True)
    (folder / "deep" / "alpha.csv").write_text("prompt,response\na,x\n")
    (folder / "beta.jsonl").write_text('{"prompt": "a", "response": "y"}\n')
    (folder / "config.json").write_text('{"temperature": 0}')
    summary = project.import_files(folder)
    assert summary.models == ["beta", "alpha"]
    assert "config.json" in summary.notes[0]


def test_small_text_files_need_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(CSV, "utf-8")
    (tmp_path / "b.jsonl").write_text(LINES, "utf-8")
    code = (
        "import sys, auditor\n"
        "auditor.Project.open('p.audit', True).import_files(['a.csv', 'b.jsonl'])\n"
        "assert not {'pandas', 'pyarrow', 'httpx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
