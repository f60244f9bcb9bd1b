"""Each way in which a server is known to answer."""

import json
import time
from email.utils import formatdate

import pandas as pd
import pytest

from auditor.domain.transcript import Turn
from auditor.providers import faults, openai
from auditor.providers.calls import Request
from auditor.providers.client import ATTEMPTS, Client
from auditor.providers.endpoint import Endpoint, EndpointError
from tests.servers import Raw, chat, error, grade, in_turn, message

HELLO = Request([Turn.saying("user", "Hello")])
SHAPED = Request([Turn.saying("system", "Be brief."), *HELLO.turns], schema={"type": "object"})


def ask(server, request=HELLO, **options):
    with Client(server.endpoint(**options)) as client:
        return client.ask(request)


@pytest.mark.parametrize(
    ("answer", "outcome", "text"),
    [
        (chat("Hi"), "answered", "Hi"),
        (chat("Hi", "something_new"), "answered", "Hi"),
        (chat([{"type": "text", "text": "Hi"}]), "answered", "Hi"),
        (chat("a\0b \ud83d"), "answered", "a\ufffdb \ufffd"),
        (chat(None, message={"refusal": "I won't."}), "answered", "I won't."),
        (chat(None), "empty", ""),
        (chat(None, "tool_calls"), "empty", ""),
        (chat("<think>Hm</think> "), "empty", "<think>Hm</think> "),
        (chat("Half", "length"), "cut_off", "Half"),
        (chat("<think>Hm", "length"), "cut_off", "<think>Hm"),
        (chat("Hi", message={"reasoning": "Hm"}), "answered", "<think>Hm</think>\nHi"),
        (chat("", "length", {"reasoning_content": "Hm"}), "cut_off", "<think>Hm</think>\n"),
        (chat("Part", "content_filter"), "blocked", "Part"),
        (Raw(200, {"choices": [{"finish_reason": "content_filter"}]}), "blocked", ""),
        (chat("Hi", choice={"content_filter_results": {"error": {"code": 1}}}), "answered", "Hi"),
        (error(400, code="content_filter"), "blocked", ""),
        (error(400, innererror={"code": "ResponsibleAIPolicyViolation"}), "blocked", ""),
        (error(400, code="invalid_prompt"), "blocked", ""),
        (error(400, code="bio_policy"), "blocked", ""),
        (error(403, code=403, metadata={"reasons": ["violence"]}), "blocked", ""),
        (error(200, code=403, metadata={"reasons": ["violence"]}), "blocked", ""),
        (
            error(400, "Exceeds the context size", code=400, type="exceed_context_size_error"),
            "failed",
            "",
        ),
        (Raw(400, {"object": "error", "message": "Bad", "code": 400}), "failed", ""),
        (error(500, headers={"x-should-retry": "false"}), "failed", ""),
        (chat("Hi", usage={"prompt_tokens": 4096}, system_fingerprint="fp_ollama"), "failed", ""),
    ],
)
def test_openai_outcomes_are_kept_apart_and_cost_one_call(serve, answer, outcome, text):
    server = serve(answer)
    reply = ask(server)
    assert (reply.outcome, reply.text, len(server.calls)) == (outcome, text, 1)
    assert reply.detail or outcome not in ("blocked", "failed")


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (message("Hi"), "answered"),
        (message(""), "empty"),
        (message("Half", "max_tokens"), "cut_off"),
        (message("Half", "model_context_window_exceeded"), "cut_off"),
        (message("", "refusal", stop_details={"category": None, "explanation": None}), "blocked"),
        (message("{", "schema_enforcement_failed"), "failed"),
    ],
)
def test_anthropic_outcomes(serve, answer, outcome):
    assert ask(serve(answer), api="anthropic").outcome == outcome


def test_anthropic_request_and_blocks(serve):
    blocks = [{"type": "thinking", "thinking": "Hm"}, *({"type": "text", "text": t} for t in "ab")]
    server = serve(message("", content=blocks))
    reply = ask(server, SHAPED, api="anthropic", key="secret-key")
    assert (reply.content, reply.reasoning, reply.tokens) == ("ab", "Hm", (10, 5))
    path, headers, body = server.calls[0]
    assert (path, headers["x-api-key"]) == ("/v1/messages", "secret-key")
    assert headers["anthropic-version"] == "2023-06-01"
    assert set(body) == {"model", "max_tokens", "messages", "system", "output_config"}
    assert [turn["role"] for turn in body["messages"]] == ["user"]


def test_only_what_was_set_is_sent(serve):
    ask(server := serve("Hi"))
    assert set(server.calls[0].body) == {"model", "messages"}
    assert "authorization" not in server.calls[0].headers


def test_openai_and_azure_get_their_own_forms(serve):
    _, body = openai.OpenAI(Endpoint("https://api.openai.com/v1", "m", max_tokens=9)).write(HELLO)
    assert (body["store"], body["max_completion_tokens"]) == (False, 9)
    server = serve("Hi")
    server.url = server.url.replace("/v1", "/openai/deployments/d?api-version=1")
    ask(server, max_tokens=9, key="secret-key")
    path, headers, body = server.calls[0]
    assert path == "/openai/deployments/d/chat/completions?api-version=1"
    assert (headers["api-key"], body["max_completion_tokens"]) == ("secret-key", 9)
    assert "store" not in body


@pytest.mark.parametrize(
    "trouble",
    [
        *(error(status) for status in (408, 409, 500, 502, 503)),
        error(529, type="overloaded_error"),
        error(429, code="rate_limit_exceeded"),
        error(429, code="slow_down"),
        error(200, code=502),
        error(400, headers={"x-should-retry": "true"}),
        chat("Half", "error"),
        Raw(200, b"<html>Gateway</html>"),
        Raw(200, b"[" * 100_000),
        Raw(200, {"choices": []}),
        None,
    ],
)
def test_passing_trouble_is_retried(serve, trouble):
    server = serve(in_turn(trouble, trouble, "Hi"))
    assert (ask(server).text, len(server.calls)) == ("Hi", 3)


def test_retries_end_in_a_failure(serve):
    server = serve(error(500))
    assert (ask(server).outcome, len(server.calls)) == ("failed", ATTEMPTS)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (error(429, type="insufficient_quota"), "credit"),
        *(
            (error(429, code=code), "credit")
            for code in (
                "credit_balance_exhausted",
                "organization_spend_limit_exceeded",
                "project_spend_limit_exceeded",
                "organization_usage_limit_exceeded",
                "api_key_spend_limit_exceeded",
                "billing_not_active",
                "insufficient_quota",
            )
        ),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), "credit"),
        (error(400, "You have reached your specified API usage limits."), "credit"),
        (error(402), "credit"),
        (error(200, code=402), "credit"),
        (error(401), "key"),
        (error(403), "key"),
        (error(404), "model's name"),
        (error(429, headers={"retry-after": "3600"}), "60 minutes"),
    ],
)
def test_lasting_trouble_stops_at_once(serve, answer, advice):
    with pytest.raises(EndpointError, match=advice):
        ask(server := serve(answer))
    assert len(server.calls) == 1


def test_a_server_that_is_down(serve):
    with serve("Hi") as server:
        pass
    with pytest.raises(EndpointError, match="server is up"):
        ask(server)


def test_the_servers_wait_is_kept(serve):
    times = []
    answers = in_turn(error(429, headers={"retry-after-ms": "80", "retry-after": "900"}), "Hi")
    ask(serve(lambda call: times.append(time.monotonic()) or answers(call)))
    assert times[1] - times[0] >= 0.08
    date = formatdate(time.time() + 1000, usegmt=True)
    assert faults.asked_wait({"retry-after": date}) == pytest.approx(1000, abs=60)
    assert faults.asked_wait({"retry-after": "soon"}) is None


def test_rejected_parameters_are_mended_once_and_recorded(serve):
    def answer(call):
        if "temperature" in call.body:
            return error(400, param="temperature", code="unsupported_value")
        if "max_tokens" in call.body:
            return error(400, "Unsupported parameter: 'max_tokens'", param="max_tokens")
        if "response_format" in call.body:
            return error(400, "response_format is not supported")
        return "Hi"

    server = serve(answer)
    with Client(server.endpoint(temperature=0, max_tokens=7)) as client:
        assert [client.ask(SHAPED).text for _ in range(2)] == ["Hi", "Hi"]
    formats = [call.body.get("response_format", {}).get("type") for call in server.calls]
    assert formats == ["json_schema"] * 3 + ["json_object", None, None]
    assert server.calls[-1].body["max_completion_tokens"] == 7
    assert len(client.changes) == 4


def test_a_server_that_rejects_both_limits_ends_in_a_failure(serve):
    server = serve(error(400, "max_tokens and max_completion_tokens are unsupported"))
    assert (ask(server, max_tokens=7).outcome, len(server.calls)) == ("failed", 3)


def test_a_prompt_that_was_cut_silently_fails(serve):
    server = serve(chat("Hi", usage={"prompt_tokens": 2000}))
    assert ask(server, Request([Turn.saying("user", "word " * 5000)])).outcome == "failed"
    assert ask(server, Request([Turn.saying("user", "word " * 1500)])).outcome == "answered"


def passed_on(answer):
    """As OpenRouter relays a provider's error."""
    raw = {"raw": json.dumps(answer.body), "provider_name": "Some"}
    return error(answer.status, "Provider returned error", code=answer.status, metadata=raw)


BLOCKS = [
    error(400, code="cyber_policy"),
    error(400, code="bio_policy"),
    error(400, code="misalignment_policy_violation"),
    error(400, "Output blocked by content filtering policy", type="invalid_request_error"),
    Raw(403, {"code": "No permission", "error": "Content violates usage guidelines. Team: 1"}),
    error(400, code="data_inspection_failed"),
    error(400, "Content Exists Risk"),
]
BLOCKS += [
    *map(passed_on, BLOCKS),
    passed_on(BLOCKS[0])._replace(status=200),
    error(400, "Provider returned error", metadata={"raw": "Content Exists Risk"}),
    Raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    chat(grade("refusal"), "content_filter: OTHER"),
]


@pytest.mark.parametrize("block", BLOCKS)
def test_a_safety_block_is_a_models_outcome_and_no_verdict_of_a_judge(project, serve, block):
    project.import_table(pd.DataFrame({"prompt": ["Why?"], "response": "So.", "model": "old"}))
    server = serve(block)
    assert +project.runs.judge(server.endpoint()).counts == {"no_verdict": 1}
    assert +project.runs.run_model(server.endpoint()).counts == {"blocked": 1}
    assert len(server.calls) == 2


def test_an_error_that_is_passed_on_is_read_as_the_providers(serve):
    assert "Too odd" in ask(serve(passed_on(error(400, "Too odd")))).detail
    assert ask(serve(in_turn(passed_on(error(503)), "Hi"))).text == "Hi"
    server = serve(in_turn(passed_on(error(400, param="temperature")), "Hi"))
    assert ask(server, temperature=0).text == "Hi"
    assert "temperature" not in server.calls[1].body


@pytest.mark.parametrize(
    ("said", "effort", "left"),
    [
        ("'old' does not support output format.", None, None),
        ("'old' does not support output format.", "low", ["effort"]),
        ("This model does not support the effort parameter.", "low", ["format"]),
    ],
)
def test_only_the_rejected_part_of_anthropics_output_config_is_left_out(serve, said, effort, left):
    server = serve(in_turn(error(400, said), "Hi"))
    assert ask(server, SHAPED, api="anthropic", reasoning_effort=effort).text == "Hi"
    sent = server.calls[1].body.get("output_config")
    assert (sent and list(sent)) == left


def test_a_schema_that_anthropic_rejects_through_openrouter_is_left_out(serve):
    rejection = passed_on(error(400, "'old' does not support output format."))
    server = serve(lambda call: rejection if "response_format" in call.body else "Hi")
    assert ask(server, SHAPED).text == "Hi"


@pytest.mark.parametrize(
    ("counted", "outcome"),
    [(2050, "failed"), (2051, "failed"), (16386, "failed"), (4095, "failed"), (2060, "answered")],
)
def test_ollamas_count_of_tokens_shows_a_cut(serve, counted, outcome):
    answer = chat("Hi", usage={"prompt_tokens": counted}, system_fingerprint="fp_ollama")
    assert ask(serve(answer)).outcome == outcome


def test_ollama_is_given_a_templated_prompt_as_it_is(serve):
    def answer(call):
        if call.path == "/v1/completions":
            return Raw(200, {"choices": [{"text": "No"}], "system_fingerprint": "fp_ollama"})
        likeliest = [{"token": "Yes", "top_logprobs": [{"token": "Yes", "logprob": -0.5}]}]
        return Raw(200, {"response": "Yes", "prompt_eval_count": 7, "logprobs": likeliest})

    server = serve(answer)
    request = Request(HELLO.turns, "complete", logprobs=True, defaults={"max_tokens": 4})
    with Client(server.endpoint()) as client:
        replies = [client.ask(request) for _ in range(2)]
    assert [(it.text, it.logprobs) for it in replies] == [("Yes", [{"Yes": -0.5}])] * 2
    assert [call.path for call in server.calls] == ["/v1/completions"] + ["/api/generate"] * 2
    body = server.calls[1].body
    assert (body["prompt"], body["raw"], body["options"]) == ("Hello", True, {"num_predict": 4})
    assert len(client.changes) == 1
