"""Unfinished writing. It is outside the history, so it can be overwritten."""

from sqlalchemy import Connection, delete, select, text

from auditor.db.schema import drafts

_PUT = text(
    "INSERT INTO drafts (id, author, body) VALUES (:id, :author, :body)"
    " ON CONFLICT (id) DO UPDATE SET author = excluded.author, body = excluded.body"
)


def put(connection: Connection, id_: int, author: int, body: str) -> None:
    connection.execute(_PUT, {"id": id_, "author": author, "body": body})


def remove(connection: Connection, id_: int) -> None:
    connection.execute(delete(drafts).where(drafts.c.id == id_))


def by_author(connection: Connection, author: int) -> list[str]:
    return list(connection.scalars(select(drafts.c.body).where(drafts.c.author == author)))


def every(connection: Connection) -> list[tuple[int, str]]:
    """Each draft's id and body."""
    return [(row.id, row.body) for row in connection.execute(select(drafts))]
