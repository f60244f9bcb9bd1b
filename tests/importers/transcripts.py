"""What the tests of transcripts' readers share."""

import base64
import json
import struct
import zlib

from auditor.domain.transcript import Transcript


def png(shade=0, width=1, height=1):
    """One grey pixel, whatever size its header claims."""

    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes([0, shade])))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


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
