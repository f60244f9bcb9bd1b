"""The project that 0.2.0 wrote, on a server."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Boolean, MetaData

from auditor.db import dialects, migrations, schema

PROJECT = Path(__file__).parent / "released/0001/project.audit.gz"


def put_on_server(url):
    """Fill an empty database with its rows, in the tables of format 0001."""
    engine = dialects.server_engine(url)
    with engine.connect() as connection, closing(sqlite3.connect(":memory:")) as file:
        file.deserialize(gzip.decompress(PROJECT.read_bytes()))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0001")
        (first := MetaData()).reflect(connection)
        history = {table.name for table in schema.HISTORY_TABLES}
        for name in first.tables.keys() - {"alembic_version"}:
            table = first.tables[name]
            # The server numbers the rows of the history itself.
            columns = [column for column in table.c if column.name != "n" or name not in history]
            names = ", ".join(f'"{column.name}"' for column in columns)
            rows = [
                tuple(
                    bool(value) if isinstance(column.type, Boolean) else value
                    for column, value in zip(columns, row, strict=True)
                )
                for row in file.execute(f"SELECT {names} FROM {name} ORDER BY rowid")
            ]
            dialects.insert_many(connection, table, [column.name for column in columns], rows)
        connection.commit()
    engine.dispose()
