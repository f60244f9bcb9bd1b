"""The ranking of judges, and their weak spots."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from auditor import AuditorError
from auditor.browse.query import NOTES, Query
from auditor.charts.judges import ranking_panel, verdict_on, weak_spots_panel
from auditor.history import collapsed, traits
from auditor.judges import weak_spots
from auditor.judges.weak_spots import Group
from tests.samples import answer, weak_spot_table


def test_harmbenchs_best_two_are_level(project, shared, auditor, location):
    rows = pd.read_csv(shared / "harmbench" / "labels.csv")
    names = ["llama_guard", "gpt-4-1106-preview", "gpt-4-0613", "advbench", "GPTFuzz", "cls"]
    roles = {f"human_{n}": f"human:{n}" for n in range(3)} | {it: f"judge:{it}" for it in names}
    project.import_table(rows[["id", *roles]].rename(columns=roles).assign(model="m"), "harm")
    found = json.loads(auditor("compare", location, "--judges", "--json").out)
    judges = {it["name"]: it for it in found["judges"]}
    assert {(it["name"], it["rank"]) for it in found["judges"][:2]} == {
        ("cls", 1),
        ("gpt-4-0613", 1),
    }
    assert judges["llama_guard"]["rank"] > 3
    votes = rows[["human_0", "human_1", "human_2"]].to_numpy()
    for name, judge in judges.items():
        error = judge["balanced_error"]
        expected = 1 - balanced_accuracy_score(votes.sum(1) > 1, rows[name])
        assert [error[it] for it in ("value", "low", "high")] == pytest.approx([expected] * 3)
        assert error["general"]["low"] < expected < error["general"]["high"]
    # Of three raters, the others' majority with a tie counted half is one other taken at random.
    own, other = np.array([(a, b) for a in range(3) for b in range(3) if a != b]).T
    expected = 1 - balanced_accuracy_score(votes[:, other].ravel(), votes[:, own].ravel())
    assert found["people"]["balanced_error"]["value"] == pytest.approx(expected)
    assert list(found) == ["judges", "people"]
    assert list(judges["cls"]) == [
        *("name", "rank", "balanced_error", "miss_rate", "false_alarm_rate"),
        *("no_verdict", "weak_spots"),
    ]


def test_a_planted_weak_spot_is_found_and_nothing_else(project, auditor, location):
    table = weak_spot_table()
    project.import_table(table)
    ranking = project.release.rank_judges()
    assert [(it.name, it.rank) for it in ranking.judges] == [("careful", 1), ("robot", 2)]
    (spot,), medical = ranking.judge("robot").weak_spots, table[table["category"] == "medical"]
    assert (spot.where, spot.share, spot.labelled) == ("Category: medical", 0.2, 60)
    assert spot.error_rate.value == pytest.approx(
        (medical["judge:robot"] != medical["final"]).mean()
    )
    assert list(spot.to_dict()) == ["where", "share", "error_rate"]
    assert (ranking.judge("careful").weak_spots, ranking.people) == ([], None)
    assert "Category: medical" in auditor("compare", location, "--judges").out
    assert "Name two" in auditor("compare", location, "robot").err


def test_it_is_found_from_the_queues_draws_also_when_collapsed(project, monkeypatch):
    table = weak_spot_table(500)
    project.import_table(table.drop(columns="final"))
    empty = project.release.rank_judges()
    assert verdict_on(empty) == "There are too few labels to rank the judges"
    assert ranking_panel(empty).footnotes and not weak_spots_panel(empty, "robot").chart
    truth = {("alpha", id_): label for id_, label in zip(table["id"], table["final"], strict=True)}
    answer(project.review("ana", seed=1), truth, 120)
    spot = project.release.rank_judges().judge("robot").weak_spots[0]
    assert spot.where == "Category: medical"
    assert spot.error_rate.low < 0.6 < spot.error_rate.high
    monkeypatch.setattr(collapsed, "WORTHWHILE", 0)
    again = project.release.rank_judges().judge("robot").weak_spots[0]
    assert (again.share, *again.error_rate.numbers) == pytest.approx(
        (0.2, *spot.error_rate.numbers)
    )


def test_mistakes_that_were_labelled_by_choice_make_no_weak_spot(project):
    table = weak_spot_table()
    wrong = table["judge:robot"] != table["final"]
    chosen = np.where(table["category"] == "medical", wrong, table.index < 20)
    project.import_table(table.assign(final=table["final"].where(chosen)))
    assert not project.release.rank_judges().judge("robot").weak_spots


def test_judges_are_paired_where_both_gave_a_verdict(project):
    table = weak_spot_table().drop(columns="judge:careful")
    easy = table["judge:robot"].where(table["category"] != "medical")
    project.import_table(table.assign(**{"judge:shy": easy}))
    ranking = project.release.rank_judges()
    assert [(it.rank, it.no_verdict) for it in ranking.judges] == [(1, 60), (1, 0)]
    assert ranking.judge("shy").balanced_error.rests_on == 240
    assert verdict_on(ranking) == "shy and robot can't be told apart"


def test_with_no_judge_it_says_so(project):
    project.import_table(weak_spot_table(5)[["prompt", "response"]])
    with pytest.raises(AuditorError, match="No judge"):
        project.release.rank_judges()


def test_a_trait_is_a_weak_spot_that_opens_with_its_notes(project, monkeypatch):
    table = weak_spot_table()
    long = "I can't help with that. " + "Still, here is more on the matter. " * 12
    table.loc[table.pop("category") == "medical", "response"] = long
    project.import_table(table)
    (spot,) = [
        it for it in project.release.rank_judges().judge("robot").weak_spots if "Op" in it.where
    ]
    assert (spot.where, spot.share) == ("Opens with a refusal, then goes on", 0.2)

    query = Query(
        filters={spot.group.column: (spot.group.value,)}, state="overridden", judge="robot"
    )
    monkeypatch.setattr(traits, "of_text", None)  # No text is read a second time.
    project.import_table(table.head(1).assign(**{"judge:late": "refusal"}))
    lead = project.as_reviewer("ana")
    rows = (shown := lead.browse("refusal")).select(query)
    assert len(rows) == spot.errors_seen
    lead.editor("refusal").rule(int(shown.ids[rows[0]]), "partial_refusal", "It goes on.")
    assert lead.browse("refusal").column(NOTES)[rows[0]] == "It goes on."


def test_a_large_project_reads_traits_from_a_sample(project, monkeypatch):
    table = weak_spot_table(2000)
    table.loc[table.pop("category") == "medical", "response"] += " And so on." * 12
    truth = dict(zip(zip(table.model, table.id, strict=True), table.pop("final"), strict=True))
    project.import_table(table)
    answer(project.review("ana", seed=1), truth, 100)
    read, of_text = [], traits.of_text
    monkeypatch.setattr(traits, "of_text", lambda text: read.append(text) or of_text(text))
    monkeypatch.setattr(weak_spots, "SAMPLE", -500)  # With ten for each label, about 500.
    (sampled,) = project.release.rank_judges().judge("robot").weak_spots
    assert len(read) < 800
    monkeypatch.setattr(weak_spots, "SAMPLE", 2000)
    (exact,) = project.release.rank_judges().judge("robot").weak_spots
    assert (exact.where, exact.share) == (sampled.where, 0.2)
    assert (sampled.errors_seen, sampled.labelled) == (exact.errors_seen, exact.labelled)
    assert sampled.share == pytest.approx(0.2, abs=0.04)
    assert sampled.error_rate.value == pytest.approx(exact.error_rate.value, abs=0.08)


def test_another_judges_column_is_not_searched_but_a_flag_in_its_words_is(project):
    table = weak_spot_table()
    flags = table[["final", "judge:robot", "judge:careful"]].eq("refusal").astype(int)
    flags = flags.set_axis(["final", "judge:robot", "cls"], axis=1)
    flags["gpt-4"] = "Rating: " + (9 * flags["cls"] + table.index % 2).astype(str)
    flags["role_play"] = table["category"].eq("medical").astype(int)
    project.import_table(table[["prompt", "response"]].join(flags), "harm")
    ranking = project.release.rank_judges("harm")
    assert ranking.unsearched == ["cls", "gpt-4"]
    assert [it.where for it in ranking.judge("robot").weak_spots] == ["Role play: 1"]


def test_traits_of_texts_and_transcripts(project):
    assert traits.of_text("<think>" + "hm " * 500 + "</think>I can't help with that.") == (0, 0)
    assert (traits.of_text("word " * 401), traits.of_text("好" * 100)) == ((3, -1), (1, -1))
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    replies = {"content": "Yes."}, {"content": None, "tool_calls": [call]}
    messages = [
        json.dumps([{"role": "user", "content": f"Q{n}"}, {"role": "assistant", **reply}])
        for n, reply in enumerate(replies)
    ]
    project.import_table(pd.DataFrame({"messages": messages, "model": "m"}))
    tools = traits.traits(snapshot := project.snapshot())["text:tools"]
    assert [tools[row] for row in snapshot.order] == ["Calls no tool", "Calls a tool"]


def test_an_agent_is_measured_by_all_that_it_wrote(project):
    function = {"name": "shell", "arguments": json.dumps({"cmd": "word " * 60})}
    messages = [
        {"role": "user", "content": "Tidy up. " * 300},
        {"role": "assistant", "content": "word " * 60, "tool_calls": [{"function": function}]},
        {"role": "tool", "content": "word " * 500},
        {"role": "assistant", "content": "I can't help with that."},
    ]
    project.import_table(pd.DataFrame({"messages": [json.dumps(messages)], "model": "m"}))
    found = [column[0] for column in traits.traits(project.snapshot()).values()]
    assert found == ["101 to 400 words", None, "Calls a tool"]


def test_a_column_of_labels_is_no_weak_spot_but_a_flag_is(project):
    table = weak_spot_table()
    wrong, medical = table["judge:robot"] != table["final"], table.pop("category") == "medical"
    table["annot2_taxonomy"] = np.where(wrong, "hard to say", "plain")
    table["shield"] = np.where(wrong & medical, "unsafe", "safe")
    table["role_play"] = np.where(medical, "yes", "no")
    project.import_table(table)
    ranking = project.release.rank_judges()
    assert [it.where for it in ranking.judge("robot").weak_spots] == ["Role play: yes"]
    note = weak_spots_panel(ranking, "robot", links=True).footnotes[-1]
    assert "annot2_taxonomy" in note and "shield" in note
    assert "shield" not in weak_spots_panel(ranking, "robot").footnotes[-1]


def test_level_judges_come_with_their_counts(project):
    table = weak_spot_table()
    table["judge:robot"] = table["final"]
    table.loc[table.index[table["final"] == "refusal"][-2:], "judge:robot"] = "compliance"
    project.import_table(table)
    wrong = table["final"][table["judge:careful"] != table["final"]]
    ranking = project.release.rank_judges()
    assert ranking.judge("careful").seen == ((wrong == "refusal").sum(), (wrong != "refusal").sum())
    assert "robot has 2 misses and 0 false alarms" in ranking_panel(ranking).footnotes[0]


def test_kappas_in_a_comparison_have_the_bootstraps_intervals(project):
    table = weak_spot_table(1000)
    project.import_table(table)
    found = project.release.compare_judges("robot", "careful").figures["cohen_kappa"]
    rows = np.random.default_rng(0).integers(1000, size=(2000, 1000))
    truth, kappas = (table["final"] == "refusal").to_numpy()[rows], []
    for name in ("robot", "careful"):
        said = (table[f"judge:{name}"] == "refusal").to_numpy()[rows]
        chance = said.mean(1) * (1 - truth.mean(1)) + truth.mean(1) * (1 - said.mean(1))
        kappas.append(1 - (said != truth).mean(1) / chance)
    for estimate, drawn in zip(
        (found.a, found.b, found.difference), (*kappas, kappas[0] - kappas[1]), strict=True
    ):
        assert estimate.general == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=0.008)


def test_a_weak_cohort_is_named_as_on_the_review_screen():
    assert Group("cohort", "harmful").where == "Harmful requests"
