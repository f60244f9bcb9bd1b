"""Checks on a file from elsewhere. SQLite lets any column hold any value, so they start there."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Column, Connection, Table, func, select

from auditor.db import reads, schema
from auditor.db.rows import Row

_STORED_AS = {int: "integer", bool: "integer", float: "real", str: "text", bytes: "blob"}
_LARGEST = 1e308
_MOST = 2**31 - 1
"""Of a clock: a report's seal has four bytes for each."""


def faults(connection: Connection) -> Iterator[str]:
    """Where a value has the wrong type, is out of range, or points at nothing."""
    stored = schema.entries, schema.texts, schema.images, schema.image_uses
    for table in (*stored, *schema.HISTORY_TABLES):
        tests = [(column, wrong) for column in table.c for wrong in _wrong(column)]
        wrongs = [f"({wrong})" for _, wrong in tests]
        query = f"SELECT {', '.join(wrongs)} FROM {table.name} WHERE {' OR '.join(wrongs)} LIMIT 1"
        if row := connection.exec_driver_sql(query).first():
            column = next(column for (column, _), failed in zip(tests, row, strict=True) if failed)
            yield f"`{column.name}` in its {table.name} holds a value that can't be right"
        elif table in schema.HISTORY_TABLES and _out_of_order(connection, table):
            yield f"its {table.name} are out of order"


def _wrong(column: Column[Any]) -> Iterator[str]:
    """As SQL, since having SQLAlchemy compile so many conditions would be most of a merge."""
    kind, cell = column.type.python_type, f'{column.table.name}."{column.name}"'
    yield f"typeof({cell}) NOT IN ('{_STORED_AS[kind]}'" + ", 'null'" * bool(column.nullable) + ")"
    if kind is bool:
        yield f"{cell} NOT IN (0, 1)"
    elif kind is str:
        yield f"instr({cell}, char(0)) > 0"  # PostgreSQL can't store it.
    elif kind is float:
        yield f"{cell} NOT BETWEEN {0 if column.name == 'seconds' else -_LARGEST} AND {_LARGEST}"
    elif column.name in ("seq", "clock"):
        yield f"{cell} NOT BETWEEN 1 AND {_MOST}"
    elif column.name == "entry":
        yield f"{cell} NOT IN (SELECT seq FROM entries)"
    elif column.name in schema.TEXT_COLUMNS:
        yield f"{cell} IS NOT NULL AND {cell} NOT IN (SELECT n FROM texts)"
    elif kind is int:
        yield f"{cell} < 0"


def _out_of_order(connection: Connection, table: Table) -> bool:
    """Reading counts on rows being in the order of their entries."""
    step = table.c.entry - func.lag(table.c.entry).over(order_by=table.c.n)
    steps = select(step.label("step")).subquery()
    return connection.scalar(select(steps.c.step).where(steps.c.step < 0).limit(1)) is not None


def count_by(connection: Connection, kind: type[Row], *fields: str) -> Sequence[Any]:
    """(entry's seq, *values, number of rows) for each different value of these fields."""
    table = reads.table_of(kind)
    columns = [table.c[name] for name in ("entry", *fields)]
    return connection.execute(select(*columns, func.count()).group_by(*columns)).all()


def extras(connection: Connection) -> Iterator[str]:
    """The texts that hold the sources' other columns."""
    for table in (schema.prompts, schema.responses):
        used = schema.texts.c.n.in_(select(table.c.extras))
        yield from connection.scalars(select(schema.texts.c.body).where(used))
