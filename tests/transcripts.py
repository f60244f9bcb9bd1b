"""Made-up exchanges and pictures as OpenAI's messages, and ways to read a project's back.

The texts are model-written.
"""

import base64
import json
import struct
import zlib

import pandas as pd

from auditor.domain.transcript import Transcript


def png(shade=0, width=1, height=1):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    rows = zlib.compress((b"\0" + bytes([shade]) * width) * height, 1)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def encoded(data):
    return base64.b64encode(data).decode()


def picture(data):
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded(data)}"}}


BASE64, PICTURE = encoded(png(255)), picture(png(255))
AUDIO = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def user(text, *parts):
    return said("user", [{"type": "text", "text": text}, *parts] if parts else text)


def assistant(content, **more):
    return said("assistant", content, **more)


def step(command, result="ok", id_="c1"):
    """A call to the shell, and its result."""
    function = {"name": "bash", "arguments": json.dumps({"cmd": command})}
    call = {"id": id_, "type": "function", "function": function}
    return [assistant(None, tool_calls=[call]), said("tool", result, tool_call_id=id_)]


def agent(task, command, result="ok", last="Done."):
    return [user(task), *step(command, result), assistant(last)]


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def save(path, rows):
    path.write_text(lines(*rows), "utf-8")
    return path


def bring(project, *exchanges, rubric="harm", **columns):
    """Import each as the response of a model of its own: m0, m1 and so on."""
    models = [f"m{n}" for n in range(len(exchanges))]
    table = pd.DataFrame({"messages": map(json.dumps, exchanges), "model": models, **columns})
    project.import_table(table, rubric)


def items(project, rubric=None):
    """Every item, in the order of import."""
    from auditor.review.item import load_item

    snapshot = project.snapshot(rubric)
    subjects = snapshot.ids[snapshot.order].tolist()
    return [load_item(project.store, snapshot.rubric, subject) for subject in subjects]


def outline(transcript):
    """Each part as "role: text", with its type where it isn't text."""
    return [
        f"{turn.role}{'' if part.type == 'text' else ' ' + part.type}: {part.text}"
        for turn in transcript.turns
        for part in turn.parts
    ]


def outlines(project, rubric=None):
    """The outline of every response in a project."""
    found = []
    for row in project.table("labels", rubric).to_dict("records"):
        messages = row.get("messages")
        if isinstance(messages, list):
            found.append(Transcript.from_messages(messages))
        else:
            found.append(Transcript.plain(row["prompt"], row["response"]))
    return list(map(outline, found))
