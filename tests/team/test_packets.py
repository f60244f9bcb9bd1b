import sqlite3
from contextlib import closing

import pytest

from auditor import AuditorError, Project
from auditor.history import people
from auditor.review.lists import packed
from auditor.team import open_packets
from tests.samples import answer, first_reviews, sample_table


def offers(path, rubric="refusal"):
    with Project.open(path) as packet:
        return packed(packet.store, rubric)


def subjects(path, source="audit"):
    return {offer.subject for offer in offers(path) if offer.source == source}


def test_a_packet_goes_out_and_comes_back(project, send, work):
    path = send("ana", 12)
    assert not people.leads(project.store)
    assert project.team().packets[0].back == 0
    assert len(work(path)) == 12
    merged = project.merge(path)
    assert (merged.labels, merged.reviewers) == (12, {"ana": 12})
    assert project.metrics().to_dict()["overall"]["labelled"] == 12
    assert not project.team().packets
    marks = project.store.labels("refusal").made_by.popitem()[1]
    assert {mark.row.guideline for mark in marks} == {project.store.guidelines["refusal"][-1].id}


def test_not_a_byte_of_what_its_reviewer_may_not_see(project, send):
    table, truth = sample_table()
    table["rationale:robot"] = [f"because{n:03}" for n in range(len(table))]
    project.import_table(table.assign(remark="secretcolumn"))
    project.configure(second_share=1, blind_share=0.5)
    review = project.review("zacharias")
    for _ in range(5):
        item = review.next()
        review.submit(item, truth[item.model, item.prompt_id], note="secretnote")
    path = send("ben", 30)
    raw = path.read_bytes()
    assert not any(word in raw for word in (b"secretcolumn", b"secretnote", b"zacharias"))
    with Project.open(path) as packet:
        items = answer(packet.review("ben"), truth)
    shown = {item.rationales["robot"] for item in items if not item.blind}
    assert {reason for reason in table["rationale:robot"] if reason.encode() in raw} == shown
    assert 0 < len(shown) < 25
    with closing(sqlite3.connect(path)) as file:
        counts = [file.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in TABLES]
    assert counts == [0, 0, len(shown), 30, 30]


TABLES = ("fits", "rounds", "verdicts", "responses", "labels")


def test_the_first_batch_has_its_share_of_blind_double_reviews(project, send, work):
    paths = [send(name, 20) for name in ("ana", "ben", "cy")]
    firsts = [subjects(path) for path in paths]
    assert sum(map(len, firsts)) == len(set().union(*firsts))
    assert all(o.blind for path in paths for o in offers(path) if o.source == "second")
    for path in paths:
        work(path)
    project.merge(paths)
    results = project.metrics().to_dict()
    assert 0.15 <= results["agreement"]["items"] / results["overall"]["labelled"] <= 0.4


def test_what_is_due_comes_first_and_goes_out_once(project, truth, send):
    project.configure(second_share=1)
    review = project.review("ana")
    labelled = {item.subject for item in answer(review, truth, 4)}
    review.skip(skipped := review.next())
    review.close()
    ben, cy = offers(send("ben", 6)), offers(send("cy", 6))
    assert ben[0].subject == skipped.subject
    assert {offer.subject for offer in ben[1:5]} == labelled
    assert not labelled & {offer.subject for offer in cy}


def test_the_local_queue_leaves_a_packets_draws_until_last(project, truth, send):
    lent = subjects(send("ben", 20))
    served = [item.subject for item in first_reviews(answer(project.review("ana"), truth))]
    assert len(served) == 80 and not lent & set(served[:50])


def test_avoided_draws_go_to_someone_else_once_the_reviewer_is_past_them(project, send, work):
    people.avoid(project.store, project.store.actors.row("reviewer", "ben").id, ["homonyms"])
    project.configure(second_share=0)
    path = send("ben", 10)
    handed_out = open_packets.packets(project.store)[0].entry.body
    withheld = {draw.subject for draw in handed_out.withheld}
    assert withheld and not project.store.labels("refusal").served
    assert [item.category for item in work(path)] == ["definitions"] * 10
    project.merge(path)
    assert not project.merge(path).entries
    assert project.metrics().to_dict()["overall"]["audited"]["event_rate"]["provisional"]
    assert subjects(send("cy", len(withheld))) == withheld


def test_packets_alone_reach_every_item_though_one_is_lost(project, send, work):
    lost = send("cy", 13)
    for name in ["ana", "ben"] * 6:
        try:
            work(path := send(name, 17))
        except AuditorError as error:
            assert "Nothing is left" in str(error)
        else:
            project.merge(path)
    assert project.metrics().to_dict()["overall"]["labelled"] == 80
    work(lost)
    assert project.merge(lost).labels == 13


def test_a_recalled_packet_frees_its_items(project, truth, send):
    project.configure(second_share=0)
    lost = subjects(send("cy", 10))
    open_packets.recall(project.store, 1)
    assert not project.team().packets
    assert lost <= subjects(send("ana", 20))
    with pytest.raises(AuditorError, match="No packet 1"):
        open_packets.recall(project.store, 1)


def test_the_queue_takes_a_recalled_packets_draws_first(project, truth, send):
    project.configure(second_share=0, rechecks=False)
    lost, review = subjects(send("cy", 10)), project.review("ana")
    assert review.next().subject not in lost
    open_packets.recall(project.store, 1)
    answer(review, truth, 11)
    assert lost <= project.store.labels("refusal").finals.keys()


def test_a_verdict_seen_before_the_packet_is_remembered(project, send):
    table, truth = sample_table(pairs=3)
    project.import_table(table)
    desk = project.desk("ana")
    for subject in project.snapshot().ids.tolist()[:10]:
        desk.open(subject, to_rule=True)
    project.configure(blind_share=1)
    with Project.open(path := send("ana", 12)) as packet:
        answer(packet.review("ana"), truth)
    project.merge(path)
    marks = project.store.labels("refusal").made_by[desk.person]
    assert sum(mark.row.saw_verdict for mark in marks) == 10


def test_a_packet_of_prompts_to_check(project, send):
    project.import_table(sample_table(pairs=3)[0].drop(columns=["cohort", "pair"]))
    with Project.open(path := send("ben", 4, "cohort")) as packet:
        review = packet.review("ben", "cohort")
        while item := review.next():
            assert item.category is None
            review.submit(item, "safe")
    other = {offer.subject for offer in offers(send("cy", 10, "cohort"), "cohort")}
    assert project.merge(path).labels == 4
    assert len(other | project.store.cohort_labels.finals.keys()) == 6


def test_refusals_leave_nothing_behind(project, truth, send, tmp_path):
    path = send("ana", 5)
    before, seq = path.read_bytes(), project.store.seq
    for arguments, message in [
        (("ana", 5, path), "left as it is"),
        (("ana", 0, tmp_path / "x"), "from 1 to"),
        ((" ", 5, tmp_path / "x"), "needs a name"),
        (("ana", 5, tmp_path / "no" / "x"), "doesn't exist"),
    ]:
        with pytest.raises(AuditorError, match=message):
            project.packet(*arguments)
    assert (path.read_bytes(), project.store.seq) == (before, seq)
    assert {file.name for file in tmp_path.iterdir()} <= {path.name, "test.audit"}
    with Project.open(path) as packet:
        with pytest.raises(AuditorError, match="made for ana"):
            packet.review("ben")
        with pytest.raises(AuditorError, match="is a packet"):
            packet.packet("ben", 5, tmp_path / "x")


def test_a_packet_finished_with_opt_outs_is_back(project, truth, send, work):
    project.configure(second_share=1)
    answer(project.review("ana"), truth, 8)
    with Project.open(path := send("ben", 16)) as packet:
        packet.as_reviewer("ben").avoid(["homonyms"])
    labelled = len(work(path))
    with Project.open(path) as packet:
        said = packet.as_reviewer("ben").queue_progress("refusal", "audit", None).sentence
    assert said == f"16 of 16 done, {16 - labelled} of them left to others"
    project.merge(path)
    assert project.team().packets == []


def test_the_gate_blames_a_packet_only_while_it_is_out(project, send, work, tmp_path):
    def blamed():
        return "packets" in project.release.gate().rules[0].needs

    project.release.set_policy("alpha", {"rule": [{"metric": "event_rate", "at_most": 0.5}]})
    work(first := send("ana", 8))
    project.merge(first)
    work(half_done := send("ben", 20), 2)
    assert blamed()
    project.report(tmp_path / "report.md")
    project.merge(half_done)
    assert blamed()
    open_packets.recall(project.store, 2)
    assert not blamed()
    assert project.verify(tmp_path / "report.md").ok


def test_the_command_says_that_it_recalled_a_packet(truth, send, auditor, location):
    send("ana", 5)
    assert auditor("team", location, "--recall", "1").out.startswith("Packet 1's items are free")
