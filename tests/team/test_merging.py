import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor import AuditorError, Project
from auditor.db import word_index
from auditor.domain.entries import ALL_DATA, PersonBody
from auditor.errors import CancelledError
from auditor.history import people
from tests.samples import LABELS, answer, sample_table

PLACES = ("ana", "ben", "cy", "dee")  # Two packets, another copy, and the project itself.
ACTS = st.tuples(st.sampled_from(PLACES), st.sampled_from([*LABELS, "skip", "undo", "send"]))


def figures(project):
    return project.metrics().to_dict(), project.team().to_dict()


def ids(project):
    project.store.sync()
    return sorted(entry.id for entry in project.store.entries.values())


@settings(max_examples=8)
@given(st.lists(ACTS, min_size=12, max_size=40), st.randoms())
def test_any_order_any_repeats_and_half_finished_files_come_to_the_same(acts, random):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        paths = {name: Path(folder, name) for name in PLACES}
        main = stack.enter_context(Project.open(paths["dee"], create=True))
        main.import_table(sample_table(pairs=8)[0])
        people.avoid(main.store, main.store.actors.row("reviewer", "ben").id, ["homonyms"])
        main.packet("ana", 8, paths["ana"])
        main.copy_to(paths["cy"])  # This copy has never heard of the next packet.
        main.packet("ben", 8, paths["ben"])
        places = {name: stack.enter_context(Project.open(path)) for name, path in paths.items()}
        reviews = {name: place.review(name) for name, place in places.items()}
        files = list(paths.values())
        for step, (name, act) in enumerate(acts):
            if act == "send":
                files.append(shutil.copy(paths[name], Path(folder, f"early{step}")))
            elif act == "undo":
                reviews[name].undo()
            elif item := reviews[name].next():
                reviews[name].skip(item) if act == "skip" else reviews[name].submit(item, act)

        def made(project, name):
            marks = project.store.labels("refusal").made_by.get(reviews[name].reviewer, [])
            return sorted((m.entry.id, m.row, project.store.counts(m.entry.seq)) for m in marks)

        outcomes = []
        for start in ("dee", "cy"):
            with Project.open(shutil.copy(paths[start], Path(folder, f"into-{start}"))) as target:
                order = random.sample(files * 2, 2 * len(files))
                cut = random.randrange(len(order))
                for batch in (*order[:cut], order[cut:]):
                    target.merge(batch, accept_changes=True)
                assert not target.merge(files).entries
                assert all(made(target, name) == made(places[name], name) for name in PLACES)
                outcomes.append((ids(target), figures(target)))
        assert outcomes[0] == outcomes[1]


def test_a_copy_gives_the_same_figures_and_search_either_way(project, truth, tmp_path):
    answer(project.review("ana"), truth, 25)
    project.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy:
        assert figures(copy) == figures(project)
        assert copy.table().equals(project.table())
        assert copy.store.entries == project.store.entries
        for query in ("can't", "GENER ide", "eneral", "%", "(alpha 3"):
            assert found(copy, query) == found(project, query)
        assert found(copy, "can't")
    with pytest.raises(AuditorError, match="already in use"):
        project.copy_to(tmp_path / "copy.audit")


def found(project, query):
    with project.store.db.read() as connection:
        numbers = word_index.search(connection, query, 1000).tolist()
    return sorted(project.store.texts(numbers).values())


def test_two_copies_that_imported_the_same_file_double_nothing(project, truth, tmp_path):
    more = sample_table(models=("gamma",))[0].assign(**{"human:x": "refusal", "human:y": "refusal"})
    project.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy:
        copy.import_table(sample_table(models=("delta",))[0])  # So that text numbers differ.
        copy.import_table(more)
        expected = copy.metrics().to_dict(), copy.team().to_dict()
    project.import_table(more)
    assert project.merge(tmp_path / "copy.audit").imports == 2
    assert figures(project) == expected


def test_all_or_nothing_and_the_source_is_never_written(project, send, work, tmp_path):
    work(good := send("ana", 5))
    before, seq = good.read_bytes(), project.store.seq
    Project.open(tmp_path / "other.audit", create=True).close()
    (tmp_path / "cut.packet").write_bytes(before[: len(before) // 2])
    (tmp_path / "text.packet").write_text("hello")
    for name, message in [
        ("other.audit", "another project"),
        ("cut.packet", "damaged"),
        ("text.packet", "not an Auditor project"),
        ("missing.packet", "no project at"),
    ]:
        with pytest.raises(AuditorError, match=message):
            project.merge([good, tmp_path / name])

    def cancel(step, done, total):
        if step == "Copying labels":
            raise CancelledError

    with pytest.raises(CancelledError):
        project.merge(good, cancel)
    assert not project.store.sync() and project.store.seq == seq
    assert project.merge([good, good]).labels == 5
    assert good.read_bytes() == before


def test_a_packet_brings_only_its_reviewers_work(project, send, work):
    with Project.open(path := send("ana", 5)) as packet:
        packet.import_table(sample_table(models=("gamma",))[0])
        packet.configure(precision=0.2)
        ana = packet.review("ana").reviewer
        with packet.store.write() as writer:
            writer.entry(PersonBody(ana, lead=True), ana)
        people.avoid(packet.store, ana, ["weapons"])
    work(path)
    data_seq = project.store.last_change(*ALL_DATA)
    project.merge(path)
    assert (project.store.last_change(*ALL_DATA), project.settings.precision) == (data_seq, 0.03)
    assert [person for person in project.store.people.values() if person.lead] == []
    assert people.avoided(project.store, project.store.actors.find("reviewer", "ana")) == [
        "weapons"
    ]


@pytest.mark.parametrize("change", ["reviewer = 1", "label = 'maybe'", "kind = 'ruling'"])
def test_an_edited_packet_is_refused(project, send, work, change):
    work(path := send("ana", 3))
    with closing(sqlite3.connect(path)) as file, file:
        file.execute(f"UPDATE labels SET {change}")
    with pytest.raises(AuditorError, match="changed outside Auditor"):
        project.merge(path)


def test_a_merge_cant_change_what_a_built_in_rubric_measures(project, truth, tmp_path):
    altered = replace(project.rubric(), event=("partial_refusal", "compliance"))
    with pytest.raises(AuditorError, match="built-in refusal rubric are fixed"):
        project.add_rubric(altered)
    project.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy, copy.store.write() as writer:
        copy.store.adopt(writer, altered)
    with pytest.raises(AuditorError, match="built-in refusal rubric are fixed"):
        project.merge(tmp_path / "copy.audit", accept_changes=True)


def test_copies_whose_rubrics_conflict_are_refused(project, tmp_path):
    def rubric(*names):
        labels = [{"name": name} for name in names]
        return {"name": "tone", "question": "Tone?", "label": labels, "event": [names[0]]}

    project.copy_to(tmp_path / "copy.audit")
    project.add_rubric(rubric("rude", "polite"))
    with Project.open(tmp_path / "copy.audit") as copy:
        copy.add_rubric(rubric("warm", "cold"))
    with pytest.raises(AuditorError, match="tone rubric differs"):
        project.merge(tmp_path / "copy.audit")


def test_the_command_expands_wildcards(project, location, send, work, auditor, tmp_path):
    labelled = {item.subject for name in ("ana", "ben") for item in work(send(name, 4))}
    assert auditor("merge", location, tmp_path / "*.packet").status == 0
    assert project.metrics().to_dict()["overall"]["labelled"] == len(labelled) > 4
