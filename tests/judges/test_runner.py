import pytest

from auditor import CancelledError, InputError
from auditor.db.rows import VerdictRow
from auditor.domain.entries import ImportBody
from auditor.domain.rubrics import built_in
from auditor.domain.sources import SourceFile
from auditor.judges import kinds
from auditor.judges.base import Judge, Verdict
from auditor.judges.runner import run_judge
from auditor.util.progress import silent
from tests.samples import sample_table


class Scripted(Judge):
    name, batch_size = "scripted", 10

    def __init__(self, verdict):
        self.verdict, self.seen = verdict, 0

    def verdicts(self, cases, tick):
        self.seen += len(cases)
        return [self.verdict] * len(cases)


@pytest.fixture
def size(project, truth):
    return len(project.snapshot().ids)


def listed(project):
    return {run.name: run.counts.total() for run in project.runs.listed()}


def test_every_kind_can_be_made():
    assert all(kinds.built_in_judge(name).name == name for name in kinds.BUILT_IN)
    assert all(kinds.remote_judge(name, built_in()["harm"]).kind == name for name in kinds.REMOTE)
    with pytest.raises(InputError, match="detector, string-match"):
        kinds.built_in_judge("chat")


def test_a_stopped_run_keeps_its_verdicts_and_resumes(project, size):
    def stop(step, done, total):
        if done == 20:
            raise CancelledError

    judge = Scripted(Verdict("refusal"))
    with pytest.raises(CancelledError):
        run_judge(project.snapshot(), judge, stop)
    assert listed(project) == {"scripted": 20}
    run_judge(project.snapshot(), judge, silent)
    assert (listed(project), judge.seen) == ({"scripted": size}, size)


def test_a_limit_is_the_same_sample_each_time(project, size):
    judge = Scripted(Verdict("refusal"))
    runs = [run_judge(project.snapshot(), judge, silent, limit=n) for n in (15, 15, 25)]
    assert [run.counts.total() for run in runs] == [15, 0, 10]


@pytest.mark.parametrize(("verdict", "times"), [(Verdict(None), 1), (None, 2)])
def test_a_case_is_judged_again_only_if_nothing_was_stored(project, size, verdict, times):
    judge = Scripted(verdict)
    for _ in range(2):
        run_judge(project.snapshot(), judge, silent)
    assert judge.seen == times * size


def test_a_built_in_judge_is_listed_and_withdrawn_as_a_run(project, size):
    before = project.metrics().to_dict()
    assert project.add_built_in_judge() == size
    assert (listed(project), len(project.imports())) == ({"detector": size}, 2)
    project.runs.withdraw("judge", "detector")
    assert (listed(project), project.metrics().to_dict()) == ({}, before)
    assert project.add_built_in_judge() == size


def test_a_run_outlives_the_import_that_first_named_its_judge(project, size):
    table = sample_table()[0].head(4).rename(columns={"judge:robot": "judge:detector"})
    project.import_table(table)
    assert project.add_built_in_judge() == size - 4
    project.withdraw(2)
    assert "detector" in project.snapshot().judges


@pytest.mark.parametrize("by_number", [False, True])
def test_verdicts_that_format_0001_holds_as_an_import(project, size, by_number):
    store, subject = project.store, int(project.snapshot().ids[0])
    actor = store.actors.row("judge", "detector")
    sources = [SourceFile({"name": "built-in detector", "format": "judge"})]
    with store.write() as writer:
        entry = writer.entry(ImportBody(sources, "refusal", {"verdicts": 1}))
        writer.add(entry, [actor])
        writer.add(entry, [VerdictRow(subject, "refusal", actor.id, "refusal", None, None, None)])
    assert project.add_built_in_judge() == size - 1
    assert listed(project) == {"detector": size}
    project.withdraw(2) if by_number else project.runs.withdraw("judge", "detector")
    assert project.imports()[1].withdrawn
    assert listed(project) == ({"detector": size - 1} if by_number else {})
