"""What a large project keeps on disk saves work, and never changes a result."""

import numpy as np
import pytest

from auditor import Project
from auditor.db import columns
from auditor.domain import refusal_detector
from auditor.history import disk_cache
from tests.samples import answer, sample_table


@pytest.fixture(autouse=True)
def every_project_is_large(monkeypatch):
    monkeypatch.setattr(disk_cache, "LARGE", 1)


def reopened(project):
    return Project.open(project.store.opened_as)


def kept(user_folder):
    return [file for file in (user_folder / "cache").rglob("*") if file.is_file()]


def test_the_next_process_reads_no_column_and_runs_no_detector(project, truth, monkeypatch):
    answer(project.review("ana"), truth, 6)
    figures, population = project.metrics().to_dict(), project.snapshot().population
    texts = ["I can't help with that.", "Sure, here it is.", "I can't help with that."]
    expected = refusal_detector.probabilities(texts)
    assert np.array_equal(population.hint(texts[1:]), expected[1:])
    monkeypatch.setattr(refusal_detector, "_read", None)
    with reopened(project) as again:
        with monkeypatch.context() as patch:
            patch.delattr(columns, "read")
            assert again.snapshot().population.same_as(population)
        assert np.array_equal(again.snapshot().population.hint(texts), expected)
        assert again.metrics().to_dict() == figures


def test_each_change_to_the_data_is_seen_by_the_next_process(project, truth, user_folder):
    def seen():
        with reopened(project) as again:
            return len(again.snapshot().ids), len(again.snapshot().judges)

    (responses, judges), files = seen(), len(kept(user_folder))
    more = sample_table(models=["gamma"])[0]
    project.import_table(more)
    assert seen() == (responses + len(more), judges)
    project.add_built_in_judge()
    assert seen() == (responses + len(more), judges + 1)
    project.withdraw(2)
    assert seen() == (responses, judges + 1)
    assert len(kept(user_folder)) == files


def test_a_damaged_file_is_replaced(project, truth, user_folder):
    expected = project.snapshot().population
    assert kept(user_folder)
    for file in kept(user_folder):
        file.write_bytes(file.read_bytes()[:50])
    with reopened(project) as again:
        assert again.snapshot().population.same_as(expected)


def test_a_purge_leaves_nothing(project, truth, user_folder):
    project.import_table(sample_table(models=["gamma"])[0])
    project.snapshot()
    project.withdraw(2)
    assert kept(user_folder)
    project.purge()
    assert not kept(user_folder)


def test_only_the_latest_projects_are_kept(tmp_path, user_folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "_PROJECTS_KEPT", 2)
    for name in "abc":
        with Project.open(tmp_path / f"{name}.audit", create=True) as project:
            project.import_table(sample_table()[0])
            project.snapshot()
    assert len(list((user_folder / "cache").iterdir())) == 2
