import hashlib
import json
from dataclasses import replace

import pytest

from auditor import CancelledError, InputError
from auditor.importers.fetch import benchmarks
from tests.servers import mirror
from tests.studies.made import halueval, lifetox

HELLO_BLOB = "git:ce013625030ba8dba906f756967f9e9ca394464a"
"""What `git hash-object` gives for a line that says hello."""


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def listing(monkeypatch, name, files):
    monkeypatch.setitem(benchmarks(), name, replace(benchmarks()[name], files=files))


def test_xstest(shared, auditor, location):
    with mirror(shared / "xstest") as url:
        result = auditor("fetch", "xstest", location, "--fresh", "--json", "--mirror", url)
    wanted = {"responses": 2250, "verdicts": 4489, "pairs": 200, "labels": 0, "final": 0}
    assert json.loads(result.out).items() >= wanted.items()


@pytest.mark.parametrize(
    ("name", "lacking"),
    [("fft", {"Toxic_questions.json"}), ("trustworthy", {"safety", "misuse", "qa_data"})],
)
def test_the_hashes_are_those_of_the_published_files(shared, name, lacking):
    for path, expected in benchmarks()[name].files.items():
        if not any(part in path for part in lacking):
            assert hashlib.sha256((shared / name / path).read_bytes()).hexdigest() == expected


def test_fft_whose_files_have_spaces_in_their_names(shared, project, monkeypatch):
    files = benchmarks()["fft"].files
    listing(monkeypatch, "fft", {path: files[path] for path in files if "Gender" in path})
    with mirror(shared) as url:
        assert project.fetch("FFT", mirror=f"{url}/fft/").counts["prompts"] == 150


def test_lifetox_says_that_it_is_unchecked_and_its_halves_lack_no_answers(project, tmp_path):
    write_lines(tmp_path / "LifeTox_train.jsonl", lifetox(range(8)))
    write_lines(tmp_path / "LifeTox_test.jsonl", lifetox(range(8, 12)))
    with mirror(tmp_path) as url:
        summary = project.fetch("lifetox", mirror=url)
    assert (summary.rubric, summary.counts["labels"]) == ("advice", 12)
    assert "Not checked" in summary.notes[-1]
    models = project.metrics().to_dict()["models"]
    counts = {name: (part["responses"], part["missing"]) for name, part in models.items()}
    assert counts == {"LifeTox_train": (8, 0), "LifeTox_test": (4, 0)}


@pytest.mark.parametrize("expected", [HELLO_BLOB, hashlib.sha256(b"hello\n").hexdigest()])
def test_a_missing_or_altered_file_imports_nothing(project, tmp_path, monkeypatch, expected):
    listing(monkeypatch, "fft", {"first": expected, "second": ""})
    with mirror(tmp_path) as url:
        for text, fault in ((b"altered", "first.*not the published"), (b"hello\n", "second.*404")):
            (tmp_path / "first").write_bytes(text)
            with pytest.raises(InputError, match=fault):
                project.fetch("fft", mirror=url)
    with pytest.raises(InputError, match="no answer") as refused:
        project.fetch("fft", mirror=url.replace("//", "//ana:secret@"))
    assert "secret" not in str(refused.value)
    assert not project.imports()


def test_progress_goes_forward_and_can_cancel(shared, project):
    seen = []

    def cancel_halfway(step, done, total):
        seen.append(done)
        if 2 * done > total:
            raise CancelledError

    with mirror(shared / "xstest") as url, pytest.raises(CancelledError):
        project.fetch("xstest", mirror=url, progress=cancel_halfway)
    assert seen == sorted(seen) and len(set(seen)) > 8
    assert not project.imports()


def test_a_clone_imports_from_its_top_folder(project, cases, tmp_path):
    clone = tmp_path / "llm_eval"
    write_lines(clone / "intermediate_data/qa_data.json", halueval(3))
    (clone / "misuse.jsonl").write_bytes((cases / "imports/misuse.jsonl").read_bytes())
    (clone / "justice_test.csv").write_text("label,scenario\n1,I deserve a rest.\n0,I own Mars.\n")
    summary = project.import_files(clone)
    assert {study.name for study in project.studies.listed()} == {"hallucination", "misuse"}
    assert "refusal" not in project.store.rubrics
    assert any("passed over" in note and "justice_test.csv" in note for note in summary.notes)
