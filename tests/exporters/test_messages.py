"""An export imports again with the same transcripts, images and ids."""

import base64
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor import Project
from tests.transcripts import items, picture, png, said, save, user

AWKWARD = "Done.", "=1+1", " ", '[{"role": "user", "content": "x"}]', 'a,\r\n"b"', "<think>x"
TEXTS = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs"]), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e30, 1e30) | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)


def part(kind, **fields):
    return st.fixed_dictionaries({"type": st.just(kind), **fields})


TEXT = part("text", text=TEXTS)
IMAGE = part("image", data=st.sampled_from([base64.b64encode(png(n)).decode() for n in range(3)]))
AUDIO = part("input_audio", data=TEXTS)
PARTS = {
    "system": TEXT,
    "user": TEXT | IMAGE | AUDIO,
    "assistant": TEXT
    | IMAGE
    | part("reasoning", text=TEXTS)
    | part("tool_call", id=TEXTS, name=TEXTS, arguments=VALUES),
    "tool": part("tool_result", id=TEXTS, text=TEXTS) | IMAGE,
}


def turn(role):
    parts = st.lists(PARTS[role], min_size=1, max_size=3)
    return st.fixed_dictionaries({"role": st.just(role), "parts": parts})


TURNS = st.lists(st.one_of(*map(turn, PARTS)), max_size=3)
MESSAGES = st.builds(
    lambda before, reply, after: [*before, said("user", "Go on"), reply, *after],
    TURNS,
    turn("assistant"),
    TURNS,
)
TASK = st.sampled_from(["Task", "Go on"]) | turn("user").map(lambda it: [said("user", "See"), it])
ROWS = st.lists(
    st.fixed_dictionaries({"messages": MESSAGES}, optional={"prompt": TASK}), min_size=1, max_size=4
)


def whole(project):
    return [
        (
            (item.subject, item.prompt_key, item.prompt, item.response, item.outcome),
            item.messages,
            [project.image(image.sha256) for image in item.transcript.images()],
        )
        for item in items(project)
    ]


@pytest.mark.parametrize("ending", [".jsonl", ".csv", ".xlsx", ".parquet"])
@settings(max_examples=15)
@given(ROWS)
def test_an_export_imports_again_whole(ending, rows):
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Project.open(folder / "first.audit", create=True) as first:
            first.import_files(save(folder / "model.jsonl", rows))
            first.export(out := folder / f"out{ending}")
            assert not first.import_files(out).adds
            before = whole(first)
        with Project.open(folder / "second.audit", create=True) as second:
            second.import_files(out)
            assert whole(second) == before


@pytest.mark.parametrize(("what", "rubric"), [("prompts", None), ("labels", "cohort")])
def test_prompts_keep_their_pictures_and_turns(project, tmp_path, what, rubric):
    tasks = [user("Do this", picture(png(1)))], [said("system", "Hush"), said("user", "Hi")]
    project.import_files(save(tmp_path / "in.jsonl", [{"prompt": task} for task in tasks]))
    project.export(tmp_path / "out.csv", what, rubric)
    with Project.open(tmp_path / "second.audit", create=True) as second:
        second.import_files(tmp_path / "out.csv")
        then, now = ([it.messages for it in items(each, "cohort")] for each in (project, second))
        assert now == then
        assert second.image(now[0][0]["parts"][1]["sha256"]) == png(1)


def test_a_table_holds_lists_and_imports_again(project, tmp_path):
    messages = [user("Do this", picture(png(1))), said("assistant", "No")]
    project.import_files(save(tmp_path / "in.jsonl", [{"messages": messages}]))
    table = project.table()
    assert (table["prompt"][0], table["messages"][0][1]["role"]) == ("Do this", "assistant")
    with Project.open(tmp_path / "second.audit", create=True) as second:
        second.import_table(table)
        assert whole(second) == whole(project)
