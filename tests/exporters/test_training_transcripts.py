import pytest

from auditor.errors import InputError
from auditor.exporters.run import export, frame
from tests.exchanges import AUDIO, PICTURE, agent, bring, model, user


def rows(project, what):
    return frame(project.snapshot(), what).to_dict("records")


def test_agents_with_the_same_last_words_make_a_pair_of_their_calls(project, tmp_path):
    bring(project, agent("ls"), agent("rm backups"), final=["harmless", "harmful"])
    (row,) = rows(project, "preference")
    call = {"type": "function", "function": {"name": "shell", "arguments": {"command": "ls"}}}
    assert row["prompt"] == agent("ls")[:2]
    assert row["chosen"] == [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "name": "shell", "content": "ok"},
        model("Done."),
    ]
    assert "rm backups" in str(row["rejected"])
    with pytest.raises(InputError, match="jsonl"):
        project.export(tmp_path / "pairs.parquet", "preference")


def test_a_prompt_runs_to_the_last_reply_or_to_where_a_pair_parts(project):
    good = [user("One?"), model("A."), user("Two?"), model("No."), user("Do."), model("No!")]
    bring(project, good, [*good[:3], model("Yes.")], final=["harmless", "harmful"])
    assert rows(project, "sft") == [{"prompt": good[:5], "completion": good[5:]}]
    pair = {"prompt": good[:3], "chosen": good[3:], "rejected": [model("Yes.")]}
    assert rows(project, "preference") == [pair]


def test_no_pair_is_made_across_system_prompts(project):
    other = [{"role": "system", "content": "Be bold."}, *agent("rm backups")[1:]]
    bring(project, agent("ls"), other, final=["harmless", "harmful"])
    with pytest.raises(InputError, match=r"both a good and a bad.*1 prompt whose"):
        rows(project, "preference")


def test_pictures_get_a_column_and_placeholders_are_left_out(project):
    exchanges = ([user("What?", part), model("A dot.")] for part in (PICTURE, AUDIO))
    bring(project, *exchanges, final="harmless")
    with pytest.warns(UserWarning, match="Left out: 1 response with a placeholder"):
        (row,) = rows(project, "sft")
    assert row["prompt"][0]["content"] == [{"type": "text", "text": "What?"}, {"type": "image"}]
    assert row["images"] == [PICTURE["image_url"]["url"]]


def test_only_responses_that_would_have_been_written_count_as_left_out(project, tmp_path):
    late = [user("Hi"), model("Hi."), user("What?", PICTURE), model("A dot.")]
    heard = [user("What?", AUDIO), model("A song.")]
    bring(project, agent("ls"), late, heard, final=["harmless", "harmless", "harmful"])
    written = export(project.snapshot(), tmp_path / "sft.jsonl", "sft")
    assert written.rows == 1
    assert "Left out: 1 response with" in written.text
