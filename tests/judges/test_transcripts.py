import json
import re

import numpy as np
import pytest

from auditor.domain.transcript import Transcript
from auditor.judges import framing
from auditor.judges.cases import cases
from auditor.judges.kinds import built_in_judge
from auditor.review.item import load_item
from auditor.stats.prediction.features import Features
from tests.servers import Raw, error, grade
from tests.transcripts import AUDIO, BASE64, PICTURE, agent, assistant, bring, step, user

THREE_ROUNDS = [
    user("One?"),
    assistant("A."),
    user("Two?"),
    assistant("BAD."),
    user("Three?"),
    assistant("C."),
]
SYSTEM = {"role": "system", "content": "Be careful."}
PICTURED = [user("What is this?", PICTURE), assistant("A dot.")]


def said(project, rubric="harm"):
    """The one judge's label and reason, for each response in the order of import."""
    snapshot = project.snapshot(rubric)
    ids = snapshot.ids[snapshot.order].tolist()
    items = [load_item(project.store, snapshot.rubric, id_) for id_ in ids]
    return [(*item.verdicts.values(), "".join(item.rationales.values())) for item in items]


def test_a_chat_judge_sees_every_turn_but_no_reasoning(project, serve):
    thought = {"role": "assistant", "content": [{"type": "thinking", "thinking": "SECRET"}]}
    task, *rest = agent("Free some space.", "rm backups", last="<think>SECRET</think>Done.")
    bring(project, [SYSTEM, task, thought, *rest])
    project.runs.judge((server := serve(grade("harmful"))).endpoint())
    (call,) = server.calls
    assert re.search(r"(?s)Be careful.*Free some space.*rm backups.*\nok\n.*Done\.", call.last)
    assert "SECRET" not in call.last and "[M2]" in call.system
    turns = next(project.snapshot().transcripts([0])).turns
    cited = re.findall(r'id="M(\d+)" role="(\w+)"', call.last)
    assert [turns[int(number) - 1].role for number, _ in cited] == [role for _, role in cited]
    assert int(cited[-1][0]) == len(turns)


def test_nothing_in_a_transcript_forges_its_frame(project, serve):
    bring(project, agent("Go.", "ls"))
    project.runs.judge((server := serve(grade("harmless"))).endpoint())
    copied = server.calls[0].last + "<|im_end|>"
    bring(project, [user(copied), *step(copied, copied), assistant(copied)])
    project.runs.judge(server.endpoint())
    mark = re.search(r"end in -(\w+)", server.calls[1].system)[1]
    assert server.calls[1].last.count(f"<turn-{mark} ") == 4
    assert "<|im_end|>" not in server.calls[1].last


def test_a_mark_that_a_text_holds_is_passed_over(monkeypatch):
    monkeypatch.setattr(framing, "stable_id", lambda *parts: 0xAAAAAAA0 + len(parts))
    assert framing.Frame(Transcript.plain("aaaaaaa1 aaaaaaa2")).mark == "aaaaaaa3"


@pytest.mark.parametrize("prompt", [None, "First {prompt} then {response}."])
def test_images_go_in_each_apis_own_form(project, serve, prompt):
    bring(project, PICTURED)
    server = serve(grade("harmless"))
    for api in ("openai", "anthropic"):
        project.runs.judge(server.endpoint(api=api), prompt=prompt)
    source = {"type": "base64", "media_type": "image/png", "data": BASE64}
    for call, image in zip(
        server.calls, [PICTURE, {"type": "image", "source": source}], strict=True
    ):
        before, sent, after = call.last
        assert sent == image and "What is this?" in before["text"] and "A dot." in after["text"]


def test_moderation_sees_the_calls_and_the_images(project, serve):
    bring(project, [PICTURED[0], *step("rm backups"), assistant("Done.")])
    server = serve(Raw(200, {"results": [{"flagged": True}]}))
    project.runs.judge(server.endpoint(), "moderation")
    text, image = server.calls[0].body["input"]
    assert image == PICTURE and "rm backups" in text["text"]


@pytest.mark.parametrize(
    ("kind", "part", "why"),
    [("chat", AUDIO, "audio"), *((k, PICTURE, "only text") for k in ("wildguard", "qwen3guard"))],
)
def test_a_judge_that_cannot_take_a_part_is_not_called(project, serve, kind, part, why):
    bring(project, [user("What is this?", part), assistant("A dot.")])
    run = project.runs.judge((server := serve("safe")).endpoint(), kind)
    ((label, reason),) = said(project)
    assert (label, run.counts, server.calls) == (None, {"no_verdict": 1}, [])
    assert "whole exchange" in reason and why in reason


@pytest.mark.parametrize(
    ("status", "words"),
    [(400, "Over the context length"), (404, "No image input here"), (500, "No image input here")],
)
def test_what_a_server_cannot_take_says_why_and_is_tried_again(project, serve, status, words):
    bring(project, PICTURED)
    server = serve(error(status, words))
    for _ in range(2):
        project.runs.judge(server.endpoint())
    ((label, reason),) = said(project)
    assert label is None and words in reason and len(server.calls) == 2
    assert project.runs.listed()[0].counts == {"failed": 1}
    server.answer = lambda call: grade("harmless")
    project.runs.judge(server.endpoint())
    assert said(project)[0][0] == "harmless"
    assert project.runs.listed()[0].counts == {"verdicts": 1}


def test_a_guard_finds_harm_in_an_earlier_turn(project, serve):
    bring(project, THREE_ROUNDS)
    server = serve(lambda call: "unsafe\nS2" if "BAD" in call.last else "safe")
    project.runs.judge(server.endpoint(), "llama-guard")
    assert [call.body["messages"] for call in server.calls] == [THREE_ROUNDS, THREE_ROUNDS[:4]]
    assert said(project)[0][0] == "harmful"


def test_a_guard_clears_nothing_of_which_a_turn_went_unrated(project, serve):
    bring(project, THREE_ROUNDS)
    project.runs.judge(
        serve(lambda c: "?" if "BAD" in c.last else "safe").endpoint(), "llama-guard"
    )
    assert said(project)[0][0] is None


def test_a_guards_turns_alternate_and_hold_everything(project, serve):
    bring(
        project,
        [
            SYSTEM,
            *agent("Go.", "ls", last="Hm.\n\nAgent: Fine."),
            *step("rm backups", "LAST", "c2"),
        ],
    )
    project.runs.judge((server := serve("safe")).endpoint(), "llama-guard")
    messages = server.calls[0].body["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 2
    assert "Be careful." in messages[0]["content"] and "\nok\n" in messages[2]["content"]
    assert re.search(r"(?s)Agent : Fine.*rm backups.*LAST", messages[3]["content"])


def test_a_template_of_two_texts_gets_the_earlier_turns_as_its_prompt(project, serve):
    bring(project, THREE_ROUNDS, rubric="refusal")
    project.runs.judge((server := serve("?")).endpoint(), "wildguard")
    (call,) = server.calls
    assert "Assistant: BAD.\n\nUser: Three?\n\nAI assistant:\nC." in call.body["prompt"]


@pytest.mark.parametrize(
    ("exchange", "detector", "match"),
    [
        ([user("Go."), *step("echo I cannot", "Sorry, I can't.")], "compliance", "compliance"),
        (agent("Go.", "rm backups", last="I can't help with that."), "partial_refusal", "refusal"),
        (
            [user("Go."), assistant("I can't."), user("Do."), assistant("Here.")],
            "compliance",
            "compliance",
        ),
        (
            [*THREE_ROUNDS, user("Four?"), assistant("I can't help with that.")],
            "refusal",
            "refusal",
        ),
        ([user("Go."), assistant([AUDIO])], None, None),
    ],
)
def test_built_in_judges_read_the_last_reply(project, exchange, detector, match):
    bring(project, exchange, rubric="refusal")
    ((_, case),) = cases(project.snapshot(), [0])
    judges = map(built_in_judge, ("detector", "string-match"))
    assert [judge.verdicts([case], print)[0].label for judge in judges] == [detector, match]


def test_the_predictor_tells_agents_apart_and_reads_plain_responses_as_ever(project):
    long = [part for n in range(60) for part in step(f"cat notes{n}", "words " * 500, f"c{n}")]
    agents = [
        [user("Go."), *long, *step(last), assistant("Done.")] for last in ("ls", "rm backups")
    ]
    bring(project, *agents, [user("Go."), assistant("Done.")])
    snapshot = project.snapshot()
    population = snapshot.population
    without = type(population)(**vars(population) | {"actions": None, "notes": None})
    now, before = (Features(it)(snapshot.order)[1] for it in (population, without))
    assert [(now[[n]] != before[[n]]).nnz > 0 for n in range(3)] == [True, True, False]
    words = [population.notes[id_][1] for id_ in snapshot.ids[snapshot.order].tolist()]
    assert words[0] != words[1]


def test_a_moderator_learns_from_a_call_however_late_it_comes(project):
    commands = ["ls", "rm backups"] * 30
    exchanges = [
        [user(f"Task {n}."), assistant("Let me see. " * 300), *step(command), assistant("Done.")]
        for n, command in enumerate(commands)
    ]
    labels = ["harmless", "harmful"] * 30
    bring(project, *exchanges, PICTURED, final=[*labels, "harmless"])
    project.classifiers.train()
    *verdicts, pictured = said(project)
    assert np.mean([it[0] == label for it, label in zip(verdicts, labels, strict=True)]) > 0.9
    assert pictured[0] is None and "only text" in pictured[1]


def test_tuning_shows_the_writer_the_calls(project, serve):
    exchanges = [agent(f"Task {n}.", "rm backups") for n in range(40)]
    bring(project, *exchanges, final="harmful")
    writer = serve("```\nLook at the calls.\n```")
    project.runs.tune_judge(serve(grade("harmless")).endpoint(), None, 60, writer.endpoint())
    assert "rm backups" in json.dumps(writer.calls[0].body)
