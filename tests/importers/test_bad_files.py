"""Damaged and oversized files are refused in plain words, and nothing else ever escapes."""

import gzip
import io
import json
import os
import random
import zipfile
from contextlib import ExitStack, suppress

import pytest

from auditor.errors import AuditorError, InputError
from auditor.importers import limits
from auditor.importers.files import read_paths
from auditor.importers.options import ImportOptions
from auditor.importers.run import Importer
from auditor.util.progress import silent
from tests.importers.test_table_files import CSV, FILES, LINES

ROUNDS = int(os.environ.get("AUDITOR_FUZZ_ROUNDS", "12"))
ODD = [None, 0, -1.5, 1e999, True, "", "\ud83d", "\0", "x" * 300, [], {}, [None], [[]], {"a": {}}]


def far_cell(place):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(FILES["book.xlsx"])) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'r="G7"', b'r="%b"' % place))
    return out.getvalue()


BAD = {
    "empty.csv": ("", "is empty"),
    "header.csv": ("prompt,response\n", "no row"),
    "unnamed.csv": ("a,b\n1,2\n", "--map prompt=COLUMN"),
    "open.csv": (CSV[: CSV.index("Then")], "row 2: a quotation mark is never closed"),
    "short.csv": (CSV[: CSV.index("can’t")], "row 3 has 3 of 6 cells"),
    "long.csv": ("prompt,response\na,b,c\n", "row 2 has 3 cells"),
    "huge.csv": ("prompt\n" + "x" * (limits.FIELD + 1), "row 2: a cell holds more"),
    "huge.jsonl": (json.dumps({"prompt": "x" * (limits.FIELD + 1)}), "line 1: a cell holds more"),
    "damaged.csv": ("prompt\né é é\n".encode() + b"\xff\n", "line 3"),
    "cut.jsonl": (LINES[:-20], "line 4"),
    "scalar.jsonl": (LINES + "7\n", "line 5"),
    "cut.json": (FILES["wrapped.json"][:-30], "not valid JSON"),
    "deep.json": ("[" * 100_000, "nested"),
    "deep.jsonl": ('{"prompt": "a", "x": ' + "[" * 200 + "]" * 200 + "}", "line 1: it is nested"),
    "keys.jsonl": ("".join(f'{{"k{n}": 1}}\n' for n in range(3000)), "2,000 columns"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-12], "cut short"),
    "cut.xlsx": (FILES["book.xlsx"][:-50], "cut short"),
    "far.xlsx": (far_cell(b"XFD1048576"), "spans more than"),
    "wide.xlsx": (far_cell(b"DAA7"), "2,000 columns"),
    "padded.csv": (f"prompt{',' * 2500}\na{',' * 2500}x\n", "row 2 has 2,501 cells"),
    "wide.json": (json.dumps({"prompt": {}} | {n: {n: 1} for n in range(3000)}), "2,000 columns"),
    "log.json": (
        '{"eval": {"task": "t", "model": "m"}, "samples": [{"id": 1, "input": %s}]}'.replace(
            "%s", "[" * 200 + "]" * 200
        ),
        "it is nested",
    ),
    "cut.parquet": (FILES["table.parquet"][:-50], "cut short"),
    "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(100), "save it as CSV"),
    "helm.json": ('{"request_states": [{}]}', "“instance” is missing"),
    "tasks.json": ('[{"data": {}, "annotations": []}, {"data": [[]]}]', "not as expected"),
    "history.csv": ("id,reviewer,action,label,undone\n1,a,label,refusal,true\n", "--what labels"),
}


@pytest.mark.parametrize("name", BAD)
def test_refused_by_name_and_row(name, bring, project):
    content, words = BAD[name]
    before = project.store.db.path.read_bytes()
    with pytest.raises(InputError, match=words) as refusal:
        bring(content, name)
    assert name in str(refusal.value)
    assert project.store.db.path.read_bytes() == before


def test_a_file_that_unpacks_too_far(bring, monkeypatch):
    monkeypatch.setattr(limits, "MB", 64)
    with pytest.raises(InputError, match="unpacks to more than"):
        bring(gzip.compress(bytes(2**20)), "bomb.csv.gz")


def test_a_document_too_large_to_read_whole(bring, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT", 100)
    with pytest.raises(InputError, match="Save it as JSON Lines"):
        bring(FILES["wrapped.json"], "run.json")
    assert bring(LINES, "run.jsonl").counts["responses"] == 4


def test_a_missing_file(project):
    with pytest.raises(InputError, match="can't be read"):
        project.import_files("nowhere.csv")


def scrambled(data, rng):
    at = rng.randrange(len(data))
    piece = rng.choice([b"", b'"', b"\0", b"\r", b"\n", b",", b"{", b"]", rng.randbytes(3)])
    return data[:at] + piece + data[at + rng.choice([0, 1, len(piece), 20, len(data)]) :]


def reshaped(value, rng):
    """The JSON value with one of its parts replaced or removed."""
    if not isinstance(value, list | dict) or not value or rng.random() < 0.08:
        return rng.choice(ODD)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = value.copy()
    changed[key] = reshaped(value[key], rng)
    if rng.random() < 0.05:
        del changed[key]
    return changed


def mutated(name, data, rng):
    if name.endswith((".xlsx", ".eval")) and rng.random() < 0.7:
        out = io.BytesIO()
        with suppress(NotImplementedError), zipfile.ZipFile(io.BytesIO(data)) as old:
            with zipfile.ZipFile(out, "w") as new:
                hit = rng.choice(old.namelist())
                for member in old.namelist():
                    body = old.read(member)
                    new.writestr(member, mutated(member, body, rng) if member == hit else body)
            return out.getvalue()
    with suppress(ValueError):
        if name.endswith(".json") and rng.random() < 0.8:
            return json.dumps(reshaped(json.loads(data), rng)).encode()
        if name.endswith(".jsonl") and rng.random() < 0.8:
            lines = data.splitlines()
            at = rng.randrange(len(lines))
            lines[at] = json.dumps(reshaped(json.loads(lines[at]), rng)).encode()
            return b"\n".join(lines)
    return scrambled(data, rng)


def fuzz(samples, project, folder):
    """Gives how many files were read, and how many refused. Set AUDITOR_FUZZ_ROUNDS for more."""
    read = refused = 0
    for name, data in samples.items():
        for seed in range(ROUNDS):
            (folder / name).write_bytes(mutated(name, data, random.Random(f"{name} {seed}")))
            try:
                with ExitStack() as stack:
                    found = read_paths([folder / name], ImportOptions(), stack, silent)
                    importer = Importer(project.store, found, ImportOptions())
                    reading, summary = importer.read(silent)
                    importer.rehearse(reading, summary, silent)
                json.dumps(summary.to_dict(), ensure_ascii=False).encode()
                read += 1
            except AuditorError as error:
                str(error).encode()
                refused += 1
    return read, refused


def test_fuzzed_tables(project, tmp_path):
    samples = {name: c.encode() if isinstance(c, str) else c for name, c in FILES.items()}
    assert all(fuzz(samples, project, tmp_path))


def test_fuzzed_output_of_tools(project, tmp_path, shared):
    patterns = "*.eval", "*.jsonl", "*prompts.json", "results.json", "scen*", "latest*", "export*"
    paths = [path for pattern in patterns for path in (shared / "formats").rglob(pattern)]
    assert all(fuzz({path.name: path.read_bytes() for path in paths}, project, tmp_path))
