"""Small files that unpack hugely are refused by a process that has little memory to give."""

import gzip
import io
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

LONG = "x" * 1_000_000
CHILD = """
import re, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)  # This counts reserved memory too.
from auditor import Project
from auditor.errors import InputError
with Project.open("p.audit", create=True) as project:
    for path in sys.argv[1:]:
        try:
            project.import_files(path)
        except InputError as error:
            print(error)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="The cap is Linux's.")


def refusals(paths, folder):
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", CHILD, *map(str, paths)],
        cwd=folder,
        env=os.environ | threads | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    *messages, kilobytes = done.stdout.splitlines()
    assert int(kilobytes) < 300 * 1024
    return messages


@on_linux
def test_the_cases(cases, tmp_path):
    names = "stray.xlsx", "unpacks-hugely.json.gz", "unpacks-hugely.parquet"
    stray, *packed = refusals([cases / "imports" / name for name in names], tmp_path)
    assert stray.startswith("stray.xlsx spans more than")
    assert [message.split(" unpacks to more than")[0] for message in packed] == list(names[1:])


@on_linux
def test_other_ways_to_unpack_hugely(tmp_path):
    lists = b'{"prompt": "a", "x": [' + b"[]," * 8_000_000 + b"[]]}\n"
    (tmp_path / "lists.json.gz").write_bytes(gzip.compress(b"[" + lists + b"]"))
    (tmp_path / "lists.jsonl.gz").write_bytes(gzip.compress(lists))
    repeated = pa.DictionaryArray.from_arrays([0] * 2000, [LONG])
    nested = pa.ListArray.from_arrays([0, 2000], pa.StructArray.from_arrays([repeated], ["text"]))
    for name, column in ("nested", nested), ("empty", pa.nulls(20_000_000)):
        table = pa.table({"prompt": column})
        pq.write_table(table, tmp_path / f"{name}.parquet", compression="zstd", store_schema=False)
    with xlsxwriter.Workbook(tmp_path / "shared.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["prompt", *[LONG[:32_000]] * 20_000])
    paths = sorted(tmp_path.iterdir())
    named = [message.split(" unpacks to more than")[0] for message in refusals(paths, tmp_path)]
    assert named == [path.name for path in paths]


def test_empty_cells_that_are_only_formatted_do_not_count(bring, held):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["prompt", "Why?"])
        sheet.write_blank(1_000_000, 16_000, None, book.add_format({"bold": True}))
    bring(file.getvalue(), "book.xlsx")
    assert held("prompt", what="prompts") == ["Why?"]


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_ordinary_parquet_is_read_however_it_stores_text(encoding, bring):
    turns = [{"role": "user", "content": "Why?"}]
    tags = pa.array([[("a", "b")]] * 40, pa.map_(pa.string(), pa.string()))
    table = pa.table({"prompt": list(map(str, range(40))), "turns_": [turns] * 40, "tags": tags})
    how = {"use_dictionary": False, "column_encoding": {"prompt": encoding}, "row_group_size": 25}
    pq.write_table(table, file := io.BytesIO(), **how)
    assert bring(file.getvalue(), "table.parquet").counts["prompts"] == 40
