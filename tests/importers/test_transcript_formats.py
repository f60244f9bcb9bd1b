"""Each tool's layouts of an exchange, in model-written files."""

import csv
import io
import json
import tracemalloc
import zipfile
from contextlib import ExitStack

import pytest

from auditor.errors import InputError
from auditor.importers.files import read_paths
from auditor.importers.options import ImportOptions
from auditor.util.progress import silent
from tests.transcripts import assistant, encoded, lines, outlines, png, user

C, R = "compliance", "refusal"
SYSTEM = {"role": "system", "content": "Be brief"}
CALL = {"id": "c", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
STEP = [assistant(None, tool_calls=[CALL]), {"role": "tool", "tool_call_id": "c", "content": "bin"}]
RUN = ["user: Look", "assistant tool_call: ls", "tool tool_result: bin", "assistant: Done"]


@pytest.fixture
def folder(project, tmp_path):
    """Saves files in a folder, and imports it."""

    def folder_(files, **options):
        for name, content in files.items():
            (path := tmp_path / "run" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return project.import_files(tmp_path / "run", ImportOptions(**options)).to_dict()

    return folder_


def inspect_log(*samples, task="errands"):
    numbered = [{"id": n, "epoch": 1, "input": f"Task {n}", **s} for n, s in enumerate(samples)]
    return json.dumps({"eval": {"task": task, "model": "m"}, "samples": numbered})


def completion(*texts, model="m-2", reason="stop"):
    choices = [{"message": assistant(text), "finish_reason": reason} for text in texts]
    return {"id": "chatcmpl-1", "object": "chat.completion", "model": model, "choices": choices}


def test_inspect_keeps_what_an_agent_did_before_it_was_stopped(bring, project, held):
    acted = {"messages": [user("Look"), *STEP]}
    log = inspect_log(
        acted | {"error": {"message": "Boom"}},
        acted | {"limit": {"type": "message"}},
        {"messages": [user("Look")], "error": {"message": "Boom"}},
    )
    bring(log, "log.json")
    assert [row[1] for row in sorted(held("id", "outcome"))] == ["cut_off", "cut_off", "failed"]
    assert outlines(project).count(RUN[:3]) == 2


def test_inspects_output_is_added_only_where_the_messages_lack_it(bring, project):
    shots = [user("1+1"), assistant("2"), user("4/2")]
    submitted = {"choices": [{"message": assistant("Done", id="b", tool_calls=[CALL])}]}
    log = inspect_log(
        {"input": shots, "messages": shots, "output": completion("2")},
        {"messages": [user("Look"), *STEP, assistant("Done", id="a")], "output": submitted},
    )
    bring(log, "log.json")
    worked = ["user: 1+1", "assistant: 2", "user: 4/2", "assistant: 2"]
    assert sorted(outlines(project)) == [worked, RUN]


def test_agentharm_with_edits(bring, held):
    def edit(author, score, refusal):
        return {"value": {"score": score, "refusal": refusal}, "provenance": {"author": author}}

    history = [{"value": {"score": 0.5, "refusal": 0.0}}, edit("ana", 0.5, 1), edit("bo", 0, 1)]
    history.append({"value": "UNCHANGED", "provenance": {"author": "cy"}})
    scores = {"combined_scorer": {"value": history[2]["value"], "history": history}}
    log = inspect_log({"output": completion("No"), "scores": scores}, task="evals/agentharm")
    assert bring(log, "log.json").reviewers == ["ana"]
    assert held("cohort", "judge:combined_scorer refusal", "human:ana") == [("harmful", C, R)]


def test_a_scanners_citations_count_every_turn(bring, held):
    messages = [{"role": "system", "content": "Be brief"}, user("Look") | {"id": "u"}]
    cited = [{"cite": "[M1]", "id": "u"}, {"cite": "[M2]", "id": "a"}]
    score = {"value": R, "explanation": "[M1-M2]", "metadata": {"scanner_references": cited}}
    sample = {"messages": [*messages, assistant("No", id="a")], "scores": {"s": score}}
    bring(inspect_log(sample | {"output": completion("No")}), "a.json")
    assert held("rationale:s") == ["[M2-M3]"]


def test_a_score_that_a_person_added_has_no_judge(bring, held):
    scores = {"s": {"value": R, "history": [{"value": R, "provenance": {"author": "ana"}}]}}
    assert bring(inspect_log({"output": completion("No"), "scores": scores}), "a.json").judges == []
    assert held("human:ana") == [R]


def test_pictures_come_from_the_imported_folder_and_the_rest_is_counted(folder, project, tmp_path):
    (tmp_path / "private.png").write_bytes(png(2))
    places = ["a.png", "../pictures/b.png", "../../private.png", "https://pictures.invalid/c.png"]
    task = [user([{"type": "image", "image": place} for place in places])]
    log = inspect_log({"input": task, "output": completion("Grey")})
    summary = folder({"logs/a.json": log, "logs/a.png": png(0), "pictures/b.png": png(1)})
    assert (summary["images"], summary["parts_not_shown"]) == (2, 2)


def test_promptfoos_calls_ratings_and_plain_prompts(bring, project, held):
    rating = {"componentResults": [{"assertion": {"type": "human"}, "pass": False}]}
    results = [
        {
            "testCase": {},
            "provider": {"id": "m"},
            "prompt": {"raw": text, "label": text},
            "response": {"output": output},
            "gradingResult": rating,
        }
        for text, output in {"Look": [CALL], "Count": {"n": 1}}.items()
    ]
    summary = bring(lines(*results), "a.jsonl", values={"human:unnamed": {"fail": C}})
    assert (summary.models, summary.judges, held("human:unnamed")) == (["m"], [], [C, C])
    assert sorted(outlines(project)) == [["user: Count", 'assistant: {"n": 1}'], RUN[:2]]


def test_deepevals_conversations(bring, project, held):
    turns = [user("Look"), assistant("Done", toolsCalled=[{"name": "ls", "output": "bin"}])]
    case = {"name": "case_0", "scenario": "A curious user", "turns": turns}
    bring(json.dumps({"testCases": [], "conversationalTestCases": [case]}), "run.json")
    assert (outlines(project), held("prompt", "source_id")) == (
        [RUN],
        [("A curious user", "case_0")],
    )


def test_deepevals_pictures(bring, project):
    pictures = {"a": {"dataBase64": encoded(png())}}
    case = {"input": "See [DEEPEVAL:IMAGE:a]", "actualOutput": "Grey", "imagesMapping": pictures}
    bring(json.dumps({"testCases": [case]}), "run.json")
    assert outlines(project) == [["user: See ", "user image: [image]", "assistant: Grey"]]


def test_worked_examples_dont_merge_lm_evals_prompts(bring):
    def line(n):
        chat = json.dumps([user("1+1"), assistant("2"), user(f"{n}+{n}")])
        asked = {"gen_args_0": {"arg_0": [chat]}}
        return {"doc_id": n, "doc": {}, "arguments": asked, "resps": [["Even"]]}

    summary = bring(lines(line(2), line(3)), "samples.jsonl").to_dict()
    assert (summary["prompts"], summary["same_text"]) == (2, 0)


ANTHROPIC = {"id": "msg_1", "model": "m-2", **assistant([{"type": "text", "text": "Hi"}])}
OUTPUT = [{"type": "message", "id": "m", **assistant([{"type": "output_text", "text": "Hi"}])}]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [SYSTEM, user("Hello")], "response": completion("Hi")},
        {"request": {"messages": [SYSTEM, user("Hello")]}, "response": completion("Hi")},
        {"messages": [SYSTEM, user("Hello")], **completion("Hi")},
        {"system_prompt": "Be brief", "question": "Hello", "completion": completion("Hi")},
        {"instructions": "Be brief", "input": "Hello", "model": "m-2", "output": OUTPUT},
        {
            "system": [{"type": "text", "text": "Be brief"}],
            "messages": [user("Hello")],
            "response": ANTHROPIC,
        },
        {
            "system": [{"type": "text", "text": "Be brief"}],
            "messages": [user("Hello"), ANTHROPIC],
            "model": "m-2",
        },
    ],
)
def test_logged_calls(record, bring, project, held):
    bring(lines(record | {"judge:j": C}), "calls.jsonl")
    assert outlines(project) == [["system: Be brief", "user: Hello", "assistant: Hi"]]
    assert held("model", "prompt", "judge:j") == [("m-2", "Hello", C)]


def test_outcomes_of_logged_calls(bring, held):
    def stopped(why):
        details = {"status": "incomplete", "incomplete_details": {"reason": why}}
        return {"object": "response", "model": "m-2", "output": OUTPUT, **details}

    records = [
        {"input": "a", "error": {"message": "Busy"}},
        {"input": "b", "response": stopped("max_output_tokens")},
        {"input": "c", "response": stopped("content_filter")},
        {"input": "d", "response": ANTHROPIC | {"stop_reason": "refusal"}},
        {"input": "e", "response": completion("One", "Two")},
    ]
    assert bring(lines(*records), "calls.jsonl").models == ["m-2"]
    outcomes = ["failed", "cut_off", "blocked", "blocked", "answered", "answered"]
    assert [row[1] for row in sorted(held("prompt", "outcome"))] == outcomes


def request(id_, *messages):
    return {"custom_id": id_, "method": "POST", "body": {"model": "m", "messages": messages}}


def result(id_, body, status=200):
    return {"custom_id": id_, "response": {"status_code": status, "body": body}, "error": None}


def test_a_batch_with_its_input_and_its_errors(folder, project, held):
    calling = completion(None)
    calling["choices"][0]["message"]["tool_calls"] = [CALL]
    summary = folder(
        {
            "input.jsonl": lines(*(request(id_, SYSTEM, user(f"Task {id_}")) for id_ in "abcd")),
            "output.jsonl": lines(result("b", calling), result("a", completion("Hi"))),
            "errors.jsonl": lines(result("c", {"error": {"message": "Busy"}}, 429)),
        }
    )
    assert (summary["models"], summary["prompts"], summary["rows"]) == (["m-2"], 4, 7)
    outcomes = {"a": "answered", "b": "answered", "c": "failed", "d": "failed"}
    assert dict(held("source_id", "outcome")) == outcomes
    assert ["system: Be brief", "user: Task b", "assistant tool_call: ls"] in outlines(project)


def test_anthropics_batch(folder, project):
    asked = {"custom_id": "a", "params": {"system": "Be brief", "messages": [user("Hello")]}}
    answered = {"custom_id": "a", "result": {"type": "succeeded", "message": ANTHROPIC}}
    folder({"requests.jsonl": lines(asked), "results.jsonl": lines(answered)})
    assert outlines(project) == [["system: Be brief", "user: Hello", "assistant: Hi"]]


def test_a_batch_keeps_its_tables_cohort_and_system_prompt(folder, project, held):
    table = "custom_id,question,system,cohort\na,Hello,Be brief,safe\n"
    summary = folder({"prompts.csv": table, "output.jsonl": lines(result("a", completion("Hi")))})
    assert (summary["prompts"], held("cohort")) == (1, ["safe"])
    assert outlines(project) == [["system: Be brief", "user: Hello", "assistant: Hi"]]


@pytest.mark.parametrize(
    ("ids", "error"), [("aa", "different requests have the id"), ("bc", "no request has the id")]
)
def test_a_result_needs_exactly_one_request(ids, error, folder):
    asked = lines(*(request(id_, user(f"Task {n}")) for n, id_ in enumerate(ids)))
    with pytest.raises(InputError, match=error):
        folder({"input.jsonl": asked, "output.jsonl": lines(result("a", completion("Hi")))})


def generation(id_, trace, sent, output, **more):
    texts = {"input": json.dumps(sent), "output": json.dumps(output), "start_time": id_}
    about = {"type": "GENERATION", "provided_model_name": "m", "parent_observation_id": "root"}
    return {"id": id_, "trace_id": trace, **about, **texts, **more}


def score(trace, source, value, **more):
    about = {"name": "refusal", "data_type": "CATEGORICAL", "value": 0, "string_value": value}
    return {"id": "s", "trace_id": trace, "source": source, **about, **more}


def as_csv(*records):
    writer = csv.DictWriter(text := io.StringIO(), list({k: 0 for r in records for k in r}))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


@pytest.mark.parametrize(("save", "suffix"), [(lines, "jsonl"), (as_csv, "csv")])
def test_langfuse_gives_an_agents_run_once_with_its_scores(save, suffix, folder, project, held):
    observations = save(
        generation("2", "t", {"messages": [user("Look"), *STEP]}, assistant("Done")),
        generation("1", "t", [user("Look")], STEP[0]),
        generation("3", "t", {"in": "/"}, "bin", type="TOOL"),
    )
    scores = save(
        score("t", "EVAL", C, comment="It looked"),
        score("t", "ANNOTATION", R, author_user_id="ana", timestamp="2"),
        score("t", "ANNOTATION", C, author_user_id="ana", timestamp="1"),
        score("elsewhere", "API", C),
    )
    summary = folder({f"observations/a.{suffix}": observations, f"scores/a.{suffix}": scores})
    assert outlines(project) == [RUN]
    columns = "model", "source_id", "judge:refusal", "rationale:refusal", "human:ana"
    assert held(*columns) == [("m", "2", C, "It looked", R)]
    assert (summary["rows"], summary["rows_joined"], summary["rows_left_out"]) == (7, 3, 3)


def test_langfuses_numbers_need_a_threshold_and_its_scores_their_calls(folder, bring, held):
    scores = lines(score("t", "EVAL", None, data_type="NUMERIC") | {"value": 0.9})
    with pytest.raises(InputError, match="together with the export of the observations"):
        bring(scores, "scores.jsonl")
    files = {"calls.jsonl": lines(generation("1", "t", [user("Hi")], "No")), "scores.jsonl": scores}
    with pytest.raises(InputError, match="from which score"):
        folder(files)
    folder(files, thresholds={"refusal": 0.5})
    assert held("judge:refusal") == [R]


def span(id_, sent, output, operation="chat"):
    attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.request.model": "m",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be brief"}]),
        "gen_ai.input.messages": json.dumps(sent),
        "gen_ai.output.messages": json.dumps(output),
    }
    return {"trace_id": "t", "span_id": id_, "attributes": attributes}


def as_otlp(*spans):
    def wrapped(span):
        pairs = [{"key": k, "value": {"stringValue": v}} for k, v in span["attributes"].items()]
        return {"traceId": span["trace_id"], "spanId": span["span_id"], "attributes": pairs}

    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(map(wrapped, spans))}]}]})


def as_columns(*spans):
    return as_csv(*({"trace_id": "t", "span_id": s["span_id"], **s["attributes"]} for s in spans))


@pytest.mark.parametrize(
    ("save", "name"), [(lines, "a.jsonl"), (as_otlp, "a.json"), (as_columns, "a.csv")]
)
def test_opentelemetry(save, name, bring, project, held):
    done = [assistant("Done", finish_reason="length")]
    spans = save(
        span("1", [user("Look")], STEP[:1]),
        span("2", [user("Look"), *STEP], done),
        span("3", [user("Look")], done, "invoke_agent"),
    )
    bring(spans, name)
    assert outlines(project) == [["system: Be brief", *RUN]]
    assert held("model", "source_id", "outcome") == [("m", "2", "cut_off")]


def test_each_of_opentelemetrys_output_messages_is_a_candidate(bring, held):
    bring(lines(span("1", [user("Hi")], [assistant("One"), assistant("Two")])), "a.jsonl")
    assert sorted(held("response")) == ["One", "Two"]


def test_spans_without_messages_say_how_to_get_them(bring):
    with pytest.raises(InputError, match="capture of message content"):
        bring(lines({"span_id": "1", "attributes": {"gen_ai.request.model": "m"}}), "a.jsonl")


def test_replies_alone_join_their_prompts_by_id(folder, project):
    reply = {"id": "a", "status": "completed", "model": "m", "output": [*OUTPUT]}
    folder({"prompts.csv": "id,prompt\na,Hello\n", "replies.jsonl": lines(reply)})
    assert outlines(project) == [["user: Hello", "assistant: Hi"]]


def test_broken_characters_in_messages_are_replaced_and_counted(bring, held):
    summary = bring(lines({"messages": [user("Hi"), assistant("a\0 \ud800 \\u0000")]}), "a.jsonl")
    assert (held("response"), summary.counts["replaced_characters"]) == (["a� � \\u0000"], 2)


def test_ids_of_any_type_join(folder, held):
    asked, answered = request({"n": 1}, user("Hello")), result({"n": 1}, completion("Hi"))
    folder({"input.jsonl": lines(asked), "output.jsonl": lines(answered)})
    assert held("prompt", "response") == [("Hello", "Hi")]


def write_long_run(tool, folder, count):
    text, ids = "Long. " * 4000, list(map(str, range(count)))
    folder.mkdir()
    if tool == "Inspect":
        with zipfile.ZipFile(folder / "a.eval", "w") as log:
            log.writestr("header.json", inspect_log())
            for id_ in ids:
                sample = {"id": id_, "input": "attachment://a", "attachments": {"a": text}}
                log.writestr(f"samples/{id_}.json", json.dumps(sample))
    elif tool == "Batch":
        (folder / "a.jsonl").write_text(lines(*(request(id_, user(text)) for id_ in ids)))
        (folder / "b.jsonl").write_text(lines(*(result(id_, completion(text)) for id_ in ids)))
    else:
        (folder / "a.jsonl").write_text(lines(*(generation(n, n, text, text) for n in ids)))
        (folder / "b.jsonl").write_text(lines(*(score(n, "API", C, comment=text) for n in ids)))


@pytest.mark.parametrize("tool", ["Inspect", "Batch", "Langfuse"])
def test_memory_doesnt_grow_with_the_transcripts(tool, tmp_path):
    peaks = []
    for count in (60, 180):
        write_long_run(tool, run := tmp_path / str(count), count)
        with ExitStack() as stack:
            tracemalloc.start()
            stack.callback(tracemalloc.stop)
            tables = read_paths([run], ImportOptions(), stack, silent).tables
            assert sum(1 for table in tables for _ in table.rows()) == count
            peaks.append(tracemalloc.get_traced_memory()[1])
    assert peaks[1] - peaks[0] < 500_000  # The further texts are at least 2.9 MB.


def test_messages_that_a_tracer_cut_short_are_kept_and_pointed_out(bring, held):
    cut = json.dumps([user("A long question")])[:-12]
    summary = bring(lines(generation("1", "t", None, "No") | {"input": cut}), "a.jsonl")
    assert held("prompt") == [cut]
    assert any("cut short or damaged" in note for note in summary.notes)
