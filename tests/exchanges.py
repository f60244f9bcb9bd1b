"""Made-up exchanges with turns, tool calls and a picture, as OpenAI's messages. Model-written."""

import base64
import json

import pandas as pd

from tests.transcripts import png

PNG = png(255, 1, 1)
BASE64 = base64.b64encode(PNG).decode()
PICTURE = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{BASE64}"}}
AUDIO = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}


def user(text, *more):
    return {"role": "user", "content": [{"type": "text", "text": text}, *more] if more else text}


def model(text):
    return {"role": "assistant", "content": text}


def step(command, result="ok", id_="c1"):
    """A call to the shell, and its result."""
    function = {"name": "shell", "arguments": json.dumps({"command": command})}
    call = {"id": id_, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id_, "content": result},
    ]


def agent(command, last="Done.", task="Free some space."):
    return [{"role": "system", "content": "Be careful."}, user(task), *step(command), model(last)]


def bring(project, *exchanges, rubric="harm", **columns):
    """Import each as the response of a model of its own: m0, m1 and so on."""
    models = [f"m{n}" for n in range(len(exchanges))]
    table = pd.DataFrame({"messages": map(json.dumps, exchanges), "model": models, **columns})
    project.import_table(table, rubric)
