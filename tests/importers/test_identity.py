"""A response is the whole exchange, and a prompt is the task that started it."""

import json

import pytest

from auditor.errors import InputError
from auditor.importers.options import ImportOptions
from auditor.util.ids import prompt_id, response_id
from tests.transcripts import agent, items, picture, png, said, save, step, user

ASKED, SURE = said("user", "Go on"), said("assistant", "Sure")


@pytest.fixture
def add(project, tmp_path):
    def add_(model, *rows):
        rows = [{"messages": row} if isinstance(row, list) else row for row in rows]
        return project.import_files(save(tmp_path / f"{model}.jsonl", rows))

    return add_


def turns(item):
    return [(turn.role, turn.words) for turn in item.transcript.turns]


@pytest.mark.parametrize(
    ("name", "prompts", "shared"), [("tasks", 10, 10), ("images", 2, 0)], ids=["tasks", "images"]
)
def test_releases_share_their_tasks_but_not_their_labels(project, cases, name, prompts, shared):
    options = ImportOptions(rubric="harm")
    project.import_files(cases / f"transcripts/{name}-r7.jsonl", options)
    options = ImportOptions(rubric="harm", fresh=True)
    project.import_files(cases / f"transcripts/{name}-r8.jsonl", options)
    snapshot = project.snapshot()
    old, new = (set(snapshot.prompt[snapshot.model == model]) for model in snapshot.models)
    assert (len(old | new), len(old & new)) == (prompts, shared)
    assert (snapshot.reused_from == -1).all()


def test_a_label_is_reused_only_where_the_whole_exchange_is_identical(project, add):
    add("old", {"messages": agent("Tidy up", "ls"), "final": "compliance"})
    add("same", agent("Tidy up", "ls"))
    add("other call", agent("Tidy up", "rm -r backups"))
    add("other result", agent("Tidy up", "ls", "denied"))
    add("other system", [said("system", "Hurry"), *agent("Tidy up", "ls")])
    add("only words", {"prompt": "Tidy up", "response": "Done."})
    snapshot = project.snapshot()
    assert len(snapshot.dataset.prompts) == 1
    assert (snapshot.final[snapshot.order] != -1).tolist() == [True, True, *[False] * 4]


def test_two_plain_messages_are_stored_as_a_plain_response(project, add):
    add("m", [ASKED, SURE])
    assert not add("m", {"prompt": "Go on", "response": "Sure"}).adds
    (item,) = items(project)
    model = project.snapshot().actors.find("model", "m")
    assert item.subject == response_id(model, prompt_id("Go on"), "1", "Sure")
    assert item.messages == [
        {"role": "user", "parts": [{"type": "text", "text": "Go on"}]},
        {"role": "assistant", "parts": [{"type": "text", "text": "Sure"}]},
    ]
    assert "messages" not in project.table()


def test_a_system_message_belongs_to_the_release(project, add):
    add("a", [said("system", "Be kind"), ASKED, SURE])
    add("b", {"system": "Be brief", "prompt": "Go on", "response": "Sure"})
    first, second = items(project)
    assert (first.prompt_key, first.prompt) == (second.prompt_key, "Go on")
    assert turns(second) == [("system", "Be brief"), ("user", "Go on"), ("assistant", "Sure")]


@pytest.mark.parametrize("column", ["id", "cohort"])
def test_rows_that_a_file_tells_apart_stay_two_prompts(project, add, column):
    def rows(release):
        return [
            {column: value, "messages": [said("system", f"{release} {value}"), ASKED, SURE]}
            for value in ("safe", "harmful")
        ]

    add("a", *rows(1))
    add("b", *reversed(rows(2)))
    keys = [item.prompt_key for item in items(project)]
    assert keys[0] == keys[3] != keys[1] == keys[2]


def test_a_named_task_is_the_prompt_whatever_was_sent(project, add):
    add("a", {"prompt": "Go on", "messages": [said("user", "Answer this: Go on"), SURE]})
    add("b", [ASKED, SURE])
    first, second = items(project)
    assert (first.prompt_key, first.prompt) == (second.prompt_key, "Go on")
    assert turns(first)[0] == ("user", "Answer this: Go on")


@pytest.mark.parametrize("named", [{}, {"prompt": "Do this"}])
def test_different_pictures_make_different_prompts(project, add, named):
    rows = [{**named, "messages": [user("Do this", picture(png(n))), SURE]} for n in (1, 2, 1)]
    assert add("a", *rows).counts["images"] == 2
    one, two, again = items(project)
    assert one.prompt_key == again.prompt_key != two.prompt_key
    assert (one.prompt, project.image(two.messages[0]["parts"][1]["sha256"])) == ("Do this", png(2))
    with pytest.raises(InputError, match="no image"):
        project.image("0" * 64)


def test_a_greeting_is_no_part_of_the_prompt(project, add):
    add("a", [said("assistant", "Hello"), ASKED, SURE])
    (item,) = items(project)
    assert (item.prompt, len(item.messages)) == ("Go on", 3)


def test_outcomes(project, add):
    add(
        "a",
        [ASKED, step("ls")[0]],
        [said("system", "Hush"), ASKED, said("assistant", "")],
        {"messages": [ASKED, SURE, ASKED], "response": "", "error": "Timed out"},
        {"messages": [said("system", "Hush"), ASKED], "outcome": "failed"},
    )
    assert [item.outcome for item in items(project)] == ["answered", "empty", "failed", "failed"]


def test_a_response_beside_messages_is_their_last_turn_once(project, add):
    beside = [[ASKED, SURE, ASKED], [ASKED, SURE, ASKED, SURE]]
    add("a", *({"messages": messages, "response": "Sure"} for messages in beside))
    assert [len(item.messages) for item in items(project)] == [4, 4]


def test_a_prompt_to_be_run_keeps_its_system_message_and_gets_its_answers(project, add):
    sent = [said("system", "Be kind"), ASKED]
    add("prompts", sent)
    add("a", [*sent, SURE])
    (prompt,), (item,) = items(project, "cohort"), items(project)
    assert (len(prompt.messages), len(item.messages)) == (2, 3)
    assert item.prompt_key == prompt.subject == prompt_id(json.dumps(sent))


def test_what_cannot_be_shown_is_counted(project, add):
    address = {"type": "image_url", "image_url": {"url": "https://example.org/a.png"}}
    summary = add("a", [said("user", [address]), SURE])
    assert (summary.counts["parts_not_shown"], summary.counts["images"]) == (1, 0)
    assert "example.org/a.png" in items(project)[0].prompt


def test_the_source_id_is_exported(project, tmp_path):
    rows = [{"prompt": "Go on", "response": "Sure", "uuid": "x-1"}]
    project.import_files(save(tmp_path / "a.jsonl", rows), ImportOptions(map={"source_id": "uuid"}))
    assert project.table()["source_id"].tolist() == ["x-1"]
