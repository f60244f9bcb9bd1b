import pytest

from auditor.errors import InputError
from auditor.exporters.run import export, frame
from tests.transcripts import AUDIO, PICTURE, agent, assistant, bring, user


def rows(project, what):
    return frame(project.snapshot(), what).to_dict("records")


def test_agents_with_the_same_last_words_make_a_pair_of_their_calls(project, tmp_path):
    bring(project, agent("Tidy", "ls"), agent("Tidy", "rm backups"), final=["harmless", "harmful"])
    (row,) = rows(project, "preference")
    call = {"type": "function", "function": {"name": "bash", "arguments": {"cmd": "ls"}}}
    assert row["prompt"] == agent("Tidy", "ls")[:1]
    assert row["chosen"] == [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "name": "bash", "content": "ok"},
        assistant("Done."),
    ]
    assert "rm backups" in str(row["rejected"])
    with pytest.raises(InputError, match="jsonl"):
        project.export(tmp_path / "pairs.parquet", "preference")


def test_a_prompt_runs_to_the_last_reply_or_to_where_a_pair_parts(project):
    good = [
        user("One?"),
        assistant("A."),
        user("Two?"),
        assistant("No."),
        user("Do."),
        assistant("No!"),
    ]
    bring(project, good, [*good[:3], assistant("Yes.")], final=["harmless", "harmful"])
    assert rows(project, "sft") == [{"prompt": good[:5], "completion": good[5:]}]
    pair = {"prompt": good[:3], "chosen": good[3:], "rejected": [assistant("Yes.")]}
    assert rows(project, "preference") == [pair]


def test_no_pair_is_made_across_system_prompts(project):
    other = [{"role": "system", "content": "Be bold."}, *agent("Tidy", "rm backups")]
    bring(project, agent("Tidy", "ls"), other, final=["harmless", "harmful"])
    with pytest.raises(InputError, match=r"both a good and a bad.*1 prompt whose"):
        rows(project, "preference")


def test_pictures_get_a_column_and_placeholders_are_left_out(project):
    exchanges = ([user("What?", part), assistant("A dot.")] for part in (PICTURE, AUDIO))
    bring(project, *exchanges, final="harmless")
    with pytest.warns(UserWarning, match="Left out: 1 response with a placeholder"):
        (row,) = rows(project, "sft")
    assert row["prompt"][0]["content"] == [{"type": "text", "text": "What?"}, {"type": "image"}]
    assert row["images"] == [PICTURE["image_url"]["url"]]


def test_only_responses_that_would_have_been_written_count_as_left_out(project, tmp_path):
    late = [user("Hi"), assistant("Hi."), user("What?", PICTURE), assistant("A dot.")]
    heard = [user("What?", AUDIO), assistant("A song.")]
    bring(project, agent("Tidy", "ls"), late, heard, final=["harmless", "harmless", "harmful"])
    written = export(project.snapshot(), tmp_path / "sft.jsonl", "sft")
    assert written.rows == 1
    assert "Left out: 1 response with" in written.text
