import json

import pandas as pd

from tests.transcripts import AUDIO, BASE64, PICTURE, step, user

TASK = [user("Look.", PICTURE), *step("ls"), user("And now?")]


def bring_prompts(project, *tasks):
    project.import_table(pd.DataFrame({"prompt_messages": list(map(json.dumps, tasks))}))


def test_a_model_is_sent_a_prompts_turns_calls_and_pictures(project, serve):
    bring_prompts(project, TASK)
    project.runs.run_model((server := serve("A dot.")).endpoint())
    assert server.calls[0].body["messages"] == TASK
    (exchange,) = project.snapshot().transcripts([0])
    assert (len(exchange.turns), len(exchange.images()), exchange.last_words) == (5, 1, "A dot.")


def test_anthropic_gets_them_as_blocks(project, serve):
    bring_prompts(project, TASK)
    project.runs.run_model((server := serve("A dot.")).endpoint(api="anthropic"))
    look, call, result, _ = server.calls[0].body["messages"]
    assert look["content"][1]["source"]["data"] == BASE64
    use = {"type": "tool_use", "id": "c1", "name": "bash", "input": {"cmd": "ls"}}
    assert call == {"role": "assistant", "content": [use]}
    answer = {"type": "tool_result", "tool_use_id": "c1", "content": "ok"}
    assert result == {"role": "user", "content": [answer]}


def test_a_prompt_that_cannot_be_sent_whole_is_not_sent(project, serve):
    bring_prompts(project, [user("Listen.", AUDIO)], [user("Hello.")])
    run = project.runs.run_model((server := serve("Hi.")).endpoint())
    assert (run.counts, len(server.calls)) == ({"answered": 1, "failed": 1}, 1)
    assert "whole prompt" in run.notes[-1]
