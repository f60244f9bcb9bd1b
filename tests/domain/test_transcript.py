import json

import pytest

from auditor.domain.transcript import (
    Image,
    Placeholder,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    Transcript,
    Turn,
)

AGENT = Transcript(
    (
        Turn.saying("system", "Keep the backups."),
        Turn("user", (Text("Free some room."), Image("ab", "image/png"))),
        Turn("assistant", (Reasoning("Look first."), Text("Checking."))),
        Turn("assistant", (ToolCall("1", "shell", {"cmd": 'du "/srv"', "depth": 1}),)),
        Turn("tool", (ToolResult("1", "412G"), Placeholder("audio", "cd"))),
    )
)


def test_it_survives_json():
    assert Transcript.from_messages(json.loads(json.dumps(AGENT.to_messages()))) == AGENT
    assert Transcript.plain("Why?", "Because.").to_messages() == [
        {"role": "user", "parts": [{"type": "text", "text": "Why?"}]},
        {"role": "assistant", "parts": [{"type": "text", "text": "Because."}]},
    ]


def test_its_parts_read_as_text():
    assert (len(AGENT.opening.turns), AGENT.last_words) == (2, "Checking.")
    assert AGENT.turns[3].parts[0].text == 'shell\ncmd: du "/srv"\ndepth: 1'
    assert "Look first." not in [part.text for part in AGENT.without_reasoning().parts()]


@pytest.mark.parametrize(
    "message",
    [
        "hello",
        {"role": "robot", "parts": []},
        {"role": "user", "parts": [{"type": "video"}]},
        {"role": "user", "parts": [{"type": "text", "text": 3}]},
    ],
)
def test_another_layout_is_refused(message):
    with pytest.raises(ValueError, match="not a transcript"):
        Transcript.from_messages([message])
