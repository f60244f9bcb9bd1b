"""Made-up transcripts and pictures, and a way to read a project's back."""

import base64
import json
import struct
import zlib


def png_of(rows, width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunks = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def png(shade, width=2, height=2):
    return png_of((b"\0" + bytes([shade]) * width) * height, width, height)


def said(role, content):
    return {"role": role, "content": content}


def with_picture(text, data):
    address = f"data:image/png;base64,{base64.b64encode(data).decode()}"
    picture = {"type": "image_url", "image_url": {"url": address}}
    return said("user", [{"type": "text", "text": text}, picture])


def calling(command):
    function = {"name": "bash", "arguments": json.dumps({"cmd": command})}
    return {**said("assistant", None), "tool_calls": [{"id": "c", "function": function}]}


def agent(task, command, result="ok"):
    answer = {**said("tool", result), "tool_call_id": "c"}
    return [said("user", task), calling(command), answer, said("assistant", "Done.")]


def save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def items(project, rubric=None):
    """Every item, in the order of import."""
    from auditor.review.item import load_item

    snapshot = project.snapshot(rubric)
    subjects = snapshot.ids[snapshot.order].tolist()
    return [load_item(project.store, snapshot.rubric, subject) for subject in subjects]
