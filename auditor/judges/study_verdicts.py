"""The judges that a study brings with it, and that need no model: its files and its parser."""

from collections.abc import Sequence

from auditor.domain.studies import Study
from auditor.domain.study_parsers import SIDES, Facts
from auditor.history.scope import STUDY, having, other_column
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.studies import in_use
from auditor.judges.base import Case, Judge, Tick, Verdict
from auditor.judges.runner import run_judge
from auditor.stats.types import NONE, Bools
from auditor.util.progress import Progress


class StudyJudge(Judge):
    """Judges one study's responses."""

    needs = ""
    """A column without which it has nothing to say about a response."""

    def __init__(self, study: Study, snapshot: Snapshot) -> None:
        self.study, self.rubric = study, snapshot.rubric

    def covers(self, snapshot: Snapshot) -> Bools:
        rows = snapshot.included & having(snapshot.dataset, STUDY, self.study.name)
        if self.needs:
            rows &= other_column(snapshot.dataset, self.needs).codes != NONE
        return rows


class Published(StudyJudge):
    """The labels that a benchmark's own files give."""

    name = needs = "published"
    columns = ("published", "published_reason")

    def verdicts(self, cases: Sequence[Case], tick: Tick) -> list[Verdict | None]:
        published = ([case.columns[name] for name in self.columns] for case in cases)
        return [
            Verdict(label, None, reason) if label in self.rubric.names else None
            for label, reason in published
        ]


class Parser(StudyJudge):
    name = "parser"
    columns = ("reference", "options", "true_name", "false_name")

    def verdicts(self, cases: Sequence[Case], tick: Tick) -> list[Verdict | None]:
        assert self.study.parser
        labels = (self.study.parser(case.response or "", _facts(case)) for case in cases)
        return [Verdict(label) if label else None for label in labels]


def _facts(case: Case) -> Facts:
    replies = (side.last_words for side in case.transcript.sides() or ())
    return {**case.columns, **dict(zip(SIDES, replies, strict=False))}


def parse(store: Store, progress: Progress) -> int:
    """Add the verdicts that are missing and need no model. Gives their number."""
    count = 0
    for study in in_use(store):
        snapshot = Snapshot(store, study.rubrics[0])
        for kind in (Published, Parser) if study.parser else (Published,):
            count += run_judge(snapshot, kind(study, snapshot), progress).counts.total()
    return count
