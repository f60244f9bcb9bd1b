"""Whatever people do, in two copies of a project, the figures follow from the history alone."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from auditor import Project
from tests.samples import LABELS, sample_table

copies = st.sampled_from([0, 1])
names = st.sampled_from(["ana", "ben", "cy"])
labels = st.sampled_from(LABELS)
places = st.integers(0, 5)


def finals_by_sql(path):
    """The final labels, worked out from the tables without any of Auditor's code.

    The subjects that were re-checked come second. `tests/review/test_rechecks.py` covers those.
    """
    query = """
        SELECT subject, reviewer, labels.kind, label, source FROM labels JOIN entries ON entry = seq
        WHERE entries.id NOT IN (SELECT target FROM entries WHERE target IS NOT NULL)
        ORDER BY clock, entries.id
    """
    given, rulings, rechecked = {}, {}, set()
    with closing(sqlite3.connect(path)) as connection:
        for subject, reviewer, kind, label, source in connection.execute(query):
            if source in ("recheck", "third_look"):
                rechecked.add(subject)
            if kind == "ruling":
                rulings[subject] = label
            elif kind == "label":
                given.setdefault(subject, {})[reviewer] = label
    votes = {id_: Counter(of.values()).most_common() for id_, of in given.items()}
    clear = {id_: v[0][0] for id_, v in votes.items() if len(v) == 1 or v[0][1] > v[1][1]}
    return clear | rulings, rechecked - rulings.keys()


class TwoCopies(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.paths = [self.folder / "first.audit", self.folder / "second.audit"]
        with Project.open(self.paths[0], create=True) as project:
            project.import_table(sample_table(pairs=5, models=["alpha"])[0])
            project.configure(second_share=0.5)
            project.desk("ana")
        shutil.copy(*self.paths)
        self.projects = [Project.open(path) for path in self.paths]
        self.queues, self.touched = {}, set()

    def queue(self, copy, name):
        self.touched.add(copy)
        if (copy, name) not in self.queues:
            self.queues[copy, name] = self.projects[copy].review(name, seed=copy)
        return self.queues[copy, name]

    def project(self, copy):
        self.touched.add(copy)
        return self.projects[copy]

    def subject(self, copy, place):
        return int(self.projects[copy].snapshot().ids[place])

    @rule(copy=copies, name=names, answers=st.lists(st.none() | labels, min_size=1, max_size=4))
    def label_or_skip(self, copy, name, answers):
        queue = self.queue(copy, name)
        for label in answers:
            if item := queue.next():
                queue.submit(item, label) if label else queue.skip(item)

    @rule(copy=copies, name=names, place=places, label=labels)
    def label_by_choice(self, copy, name, place, label):
        self.project(copy).desk(name).label(self.subject(copy, place), label)

    @rule(copy=copies, name=names)
    def undo(self, copy, name):
        self.queue(copy, name).undo()

    @rule(copy=copies, place=places, label=labels)
    def make_a_ruling(self, copy, place, label):
        self.project(copy).desk("ana").rule(self.subject(copy, place), label)

    @rule(copy=copies, model=st.sampled_from(["beta", "gamma"]))
    def import_a_model(self, copy, model):
        self.project(copy).import_table(sample_table(pairs=5, models=[model])[0])

    @rule(copy=copies)
    def withdraw(self, copy):
        for found in [it for it in self.projects[copy].imports() if it.kind == "import"][1:][-1:]:
            if not found.withdrawn:
                self.project(copy).withdraw(found.number)

    @rule(copy=copies)
    def merge(self, copy):
        self.project(copy).merge(self.paths[1 - copy], accept_changes=True)

    @invariant()
    def figures_equal_a_recomputation(self):
        while self.touched:
            project, path = self.projects[copy := self.touched.pop()], self.paths[copy]
            finals, (expected, rechecked) = (
                project.store.labels("refusal").finals,
                finals_by_sql(path),
            )
            assert {id_ for id_, _ in finals.items() ^ expected.items()} <= rechecked
            with Project.open(path) as afresh:
                assert project.metrics().to_dict() == afresh.metrics().to_dict()

    def teardown(self):
        for copy in (0, 1):
            self.merge(copy)
        first, second = (project.metrics().to_dict() for project in self.projects)
        for project in self.projects:
            project.close()
        shutil.rmtree(self.folder)
        assert first == second


TestTwoCopies = TwoCopies.TestCase
TestTwoCopies.settings = settings(max_examples=12, stateful_step_count=25)
