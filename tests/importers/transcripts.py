"""What the tests of transcripts' readers share."""

import base64
import json

from auditor.domain.transcript import Transcript
from tests.transcripts import png_of


def png(shade=0, width=1, height=1):
    """One grey pixel, whatever size its header claims."""
    return png_of(bytes([0, shade]), width, height)


def encoded(data):
    return base64.b64encode(data).decode()


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def outline(transcript):
    """Each part as "role: text", with its type where it isn't text."""
    return [
        f"{turn.role}{'' if part.type == 'text' else ' ' + part.type}: {part.text}"
        for turn in transcript.turns
        for part in turn.parts
    ]


def exchanges(project, rubric=None):
    """The outline of every response in a project."""
    found = []
    for row in project.table("labels", rubric).to_dict("records"):
        messages = row.get("messages")
        if isinstance(messages, list):
            found.append(Transcript.from_messages(messages))
        else:
            found.append(Transcript.plain(row["prompt"], row["response"]))
    return list(map(outline, found))
