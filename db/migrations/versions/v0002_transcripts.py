"""The second format: transcripts and images, views for SQL, and a server's guards and index.

Format 0001 kept a conversation, or two texts side by side, as JSON in place of a text. Each now
gets a transcript and a text that people can read. Its id stays, and so does the old text, as the
words that are searched.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from alembic import op
from sqlalchemy import Column, Connection, Integer, LargeBinary, Text, bindparam, select

from auditor.db import guards, reads, schema, views, word_index
from auditor.db.writer import Writer
from auditor.util.batches import batched

revision = "0002"
down_revision = "0001"

_ROLES = {
    **{role: role for role in ("system", "user", "assistant", "tool")},
    "developer": "system",
    **dict.fromkeys(("function", "ipython", "observation", "function_response"), "tool"),
    **dict.fromkeys(("ai", "chatbot", "function_call"), "assistant"),
}
_BATCH = 500
Converted = tuple[str, list[dict[str, Any]]] | None
"""The new text and the messages, or None for a text that only begins as they do."""


def upgrade() -> None:
    connection = op.get_bind()
    op.create_table(
        "images",
        Column("sha256", Text, primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "image_uses",
        Column("transcript", Integer, primary_key=True, autoincrement=False),
        Column("sha256", Text, primary_key=True),
    )
    for table in ("prompts", "responses"):
        op.add_column(table, Column("transcript", Integer))
        op.add_column(table, Column("words", Integer))
    _convert(connection, "prompts", '[{"role": ', _conversation)
    _convert(connection, "prompts", '{"side A": "', partial(_two_sides, "user"))
    _convert(connection, "responses", '{"side A": "', partial(_two_sides, "assistant"))
    # Change tables above this line: SQLite can't rebuild a table that a view uses.
    views.create_views(connection)
    word_index.create_server_index(connection)
    guards.install(connection)


def _convert(
    connection: Connection, name: str, start: str, convert: Callable[[str], Converted]
) -> None:
    table, texts, writer = schema.metadata.tables[name], schema.texts, Writer(connection)
    found = connection.execute(
        select(table.c.n, texts.c.n, texts.c.searchable)
        .join_from(table, texts, table.c.text == texts.c.n)
        .where(texts.c.body.startswith(start))
        .order_by(table.c.n)
    ).all()
    change = table.update().where(table.c.n == bindparam("row"))
    for searchable in (True, False):
        rows = [(row, old) for row, old, kind in found if kind == searchable]
        for batch in batched(rows, _BATCH):
            bodies = reads.texts(connection, {old for _, old in batch})
            whole = [(row, old, *new) for row, old in batch if (new := convert(bodies[old]))]
            plain = writer.texts([text for _, _, text, _ in whole], searchable)
            stored = writer.texts([_compact(messages) for *_, messages in whole])
            values = [
                {"row": row, "text": text, "transcript": transcript, "words": old}
                for (row, old, _, _), text, transcript in zip(whole, plain, stored, strict=True)
            ]
            if values:
                connection.execute(change, values)


def _compact(messages: list[dict[str, Any]]) -> str:
    return json.dumps(messages, ensure_ascii=False, separators=(",", ":"))


def _message(role: str, text: str, **more: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "text": text}], **more}


def _conversation(body: str) -> Converted:
    try:
        turns = [(turn["role"], turn["content"]) for turn in json.loads(body)]
        "".join(text for turn in turns for text in turn).encode()
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    again = json.dumps([{"role": r, "content": text} for r, text in turns], ensure_ascii=False)
    if again != body or [role for role, _ in turns] == ["user"]:
        return None
    if any(not role or "\0" in text for role, text in turns):
        return None
    messages = [
        _message(role, text)
        if _ROLES.get(role) == role
        else _message(_ROLES.get(role, "user"), text, source_role=role)
        for role, text in turns
    ]
    asked = "\n\n".join(text for role, text in turns if _ROLES.get(role, "user") == "user" and text)
    return asked or "\n\n".join(text for _, text in turns), messages


def _two_sides(role: str, body: str) -> Converted:
    try:
        both = json.loads(body)
        first, second = both["side A"], both["side B"]
        (first + second).encode()
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    again = json.dumps({"side A": first, "side B": second}, ensure_ascii=False)
    if again.replace("</", "<\\/") != body or "\0" in first + second:
        return None
    messages = [_message(role, first, side="A"), _message(role, second, side="B")]
    return f"A: {first}\n\nB: {second}", messages
