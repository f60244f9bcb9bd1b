"""The format's versions. Alembic is slow to import, so it loads only when one is due."""

from functools import cache
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, select

from auditor.db import dialects, guards, schema, views, word_index

_FOLDER = Path(__file__).parent
_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


@cache
def revisions() -> list[str]:
    """Every revision, oldest first. Each file in `versions` is named `v<revision>_<what>.py`."""
    return sorted(path.name[1:5] for path in (_FOLDER / "versions").glob("v*.py"))


def revision(connection: Connection) -> str | None:
    current: str | None = connection.scalar(select(_version.c.version_num))
    return current


def create(connection: Connection) -> None:
    """Make the newest format directly. A test holds it equal to what the migrations make."""
    schema.metadata.create_all(connection)
    dialects.create_extras(connection)
    word_index.create_server_index(connection)
    views.create_views(connection)
    _version.create(connection)
    connection.execute(insert(_version).values(version_num=revisions()[-1]))
    guards.install(connection)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
