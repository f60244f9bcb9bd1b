"""Opening, creating, reading and writing a project's database."""

import errno
import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, Engine, insert, inspect, select
from sqlalchemy.exc import DBAPIError

from auditor.db import damage, dialects, edition, guards, migrations, schema, staging
from auditor.db.faults import DAMAGED, explain
from auditor.db.remote import Batch, Rivals
from auditor.db.writer import Writer
from auditor.errors import OvertakenError, StoreError
from auditor.util.permissions import create_like
from auditor.util.project_mark import is_marked

CONFIRM_SECONDS = 10.0
"""How long to keep asking a server what became of a commit whose answer was lost."""
_ALREADY_STORED = "23505"
Fill = Callable[[Writer], object]


class Database:
    """One project's database. Safe to share between threads."""

    def __init__(self, engine: Engine, location: str, path: Path | None) -> None:
        self._engine = engine
        self._scratch: TemporaryDirectory[str] | None = None
        self.location = location
        """The path, or the address without its password."""
        self.path = path
        self.is_remote = path is None
        """Each query costs a round trip, so writes go through `send` or `stage`."""
        self.name = path.name if path else location
        self.meta: dict[str, str] = {}
        """Facts fixed when the database was made. Read them through the properties below."""
        self.edition: edition.Edition = ("", "", None)
        self._stamp, self._changes = _stamp(path), 0
        """How the file looked when it was last seen, and how often others have changed it."""

    @property
    def identity(self) -> str:
        """What a project shares with its copies alone, and a packet with its own."""
        return self.edition[0]

    @property
    def project_id(self) -> str:
        """The id that a project shares with its copies and packets."""
        return self.meta.get("project", "")

    @property
    def is_packet(self) -> bool:
        return "packet" in self.meta

    @property
    def packet_reviewer(self) -> int | None:
        """The id of the reviewer whom this packet was made for. None in a project."""
        return int(self.meta["packet"]) if self.is_packet else None

    @property
    def creator(self) -> str | None:
        """The server account that created the project. None in a file."""
        return self.meta.get("creator")

    @classmethod
    def open(
        cls,
        location: str | Path,
        create: bool = False,
        meta: dict[str, str] | None = None,
        fill: Fill | None = None,
        read_only: bool = False,
        before_upgrade: Callable[["Database"], object] | None = None,
        readable_as: "Database | Path | None" = None,
    ) -> "Database":
        """Open a file or a PostgreSQL address; one that is created starts with `meta`.

        `fill` adds its first contents in the same commit, and refuses a project that exists.
        A new file is no more widely readable than `readable_as`.
        """
        meta = {"project": secrets.token_hex(16), **(meta or {})}
        if dialects.is_address(str(location)):
            engine = dialects.server_engine(str(location))
            database = cls(engine, dialects.without_password(str(location)), None)
        else:
            path = Path(location).expanduser().resolve()
            try:
                if create and (not path.exists() or (path.is_file() and not path.stat().st_size)):
                    cls._create_file(path, meta, fill, readable_as)
                elif fill:
                    raise _taken(path.name)
                _check_file(path)
            except OSError as error:
                raise StoreError(_why_not(path, error, create)) from None
            database = cls(dialects.file_engine(path, read_only), str(path), path)
        try:
            if create and not database.path:
                database._create({**meta, "creator": database.account() or ""}, fill)
            database._prepare(read_only, before_upgrade)
        except BaseException:
            database.close()
            raise
        return database

    @classmethod
    def _create_file(
        cls, path: Path, meta: dict[str, str], fill: Fill | None, model: "Database | Path | None"
    ) -> None:
        """Build the file aside and move it in, so that a kill never leaves half a project."""
        aside = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
        if model is None:
            aside.touch()
        else:
            create_like(aside, model if isinstance(model, Path) else model.path)
        database = cls(dialects.file_engine(aside), str(path), path)
        try:
            database._create(meta, fill)
            database.close()
            try:
                os.link(aside, path)  # Unlike a rename, this can't replace a racing creator's.
            except OSError:
                if not path.exists() or not path.stat().st_size:
                    aside.replace(path)
                elif fill:
                    raise _taken(path.name) from None
        finally:
            database.close()
            aside.unlink(missing_ok=True)

    def _create(self, meta: dict[str, str], fill: Fill | None) -> None:
        """Make the tables, if there are none."""
        with self.write() as connection:
            if not inspect(connection).get_table_names():
                migrations.create(connection)
                rows = [{"key": key, "value": value} for key, value in meta.items()]
                connection.execute(insert(schema.meta), rows)
                if fill:
                    fill(Writer(connection))
            elif fill:
                raise _taken(self.name)

    def _prepare(
        self, read_only: bool, before_upgrade: Callable[["Database"], object] | None
    ) -> None:
        """Check that this is a project, and bring it up to date."""
        with self.read() as connection:
            tables = inspect(connection).get_table_names()
            if not {"entries", "meta", "alembic_version"} <= set(tables):
                raise StoreError(
                    f"{self.name} holds no Auditor project. To start one, import a file into an "
                    "empty database."
                )
            revision = migrations.revision(connection)
        if revision not in migrations.revisions():
            raise StoreError(
                f"{self.name} was written by a newer version of Auditor, and was left as it is. "
                "Update Auditor to open it."
            )
        self.refuse_damage()
        if revision != migrations.revisions()[-1]:
            if self.path and (read_only or not _is_writable(self.path)):
                self._upgrade_a_copy()
            else:
                if before_upgrade:
                    before_upgrade(self)
                self._upgrade()
        self.read_meta()

    def refuse_damage(self) -> None:
        if self.path:
            with self.read() as connection:
                if damage.found(lambda query: connection.exec_driver_sql(query).scalar()):
                    raise StoreError(DAMAGED.format(name=self.name))

    def read_meta(self) -> None:
        with self.read() as connection:
            self.meta = {row.key: row.value for row in connection.execute(select(schema.meta))}
            self.edition, _ = edition.read(connection)

    def _upgrade(self) -> None:
        if not self.is_owner:
            raise StoreError(
                f"{self.name} is in an older format. Ask the account that created it to open it "
                "once with this version of Auditor."
            )
        with self.write() as connection:
            migrations.upgrade(connection)

    def _upgrade_a_copy(self) -> None:
        """Read an older file through an upgraded temporary copy, and leave the file as it is."""
        self._scratch = TemporaryDirectory(prefix="auditor-", ignore_cleanup_errors=True)
        copy = Path(self._scratch.name) / "upgraded.audit"
        with self.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
        self._engine.dispose()
        self._engine = dialects.file_engine(copy)
        self._upgrade()
        self._engine.dispose()
        self._engine = dialects.file_engine(copy, read_only=True)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection for reading. Keep each query short: on a file, readers hold up commits."""
        self._follow_file()
        try:
            with self._engine.connect() as connection:
                while self._predates_a_change(connection):
                    connection.invalidate()  # The pool then gives another, or a new one.
                yield connection
        except (DBAPIError, self._engine.dialect.loaded_dbapi.Error) as error:
            raise explain(getattr(error, "orig", error), self.name, bool(self.meta)) from None

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, which is on disk when the block ends and undone if it raises.

        It holds the lock throughout, so on a server it serves only to create and to upgrade.
        """
        with self.read() as connection, dialects.room_to_write(connection):
            dialects.begin_write(connection)
            yield connection
            connection.commit()
            self._stamp = _stamp(self.path)

    def _follow_file(self) -> None:
        """Note whether someone else has changed the file, or put another in its place.

        SQLite would go on with pages that it has cached, or with a file that has lost its name.
        It would even take the new file's journal for that one's, and delete it in mid-write.
        """
        if (stamp := _stamp(self.path)) not in (None, self._stamp):
            self._stamp, self._changes = stamp, self._changes + 1

    def _predates_a_change(self, connection: Connection) -> bool:
        """Not if the file is gone: its connections are then all that holds it."""
        changes = self._changes
        outdated = connection.info.setdefault("changes", changes) < changes
        return outdated and _stamp(self.path) is not None

    def send(
        self, batch: Batch, leases: Sequence[str] = (), queries: Sequence[str] = ()
    ) -> list[list[Any]]:
        """Commit a small write and a `Claim` on a server, and give the rows of the queries.

        If the answer is lost it is all sent again, since no entry's id can be stored twice.
        """
        deadline, writes = None, [*batch.statements, *leases]
        texts = () if batch.has_texts else None
        while True:
            lost = False
            try:
                with self.read() as connection:
                    try:
                        return dialects.commit_script(connection, writes, queries, texts)
                    except Exception as error:
                        if deadline and getattr(error, "sqlstate", None) == _ALREADY_STORED:
                            return dialects.commit_script(connection, leases, queries)
                        lost = connection.invalidated
                        raise
            except StoreError as error:
                if isinstance(error, OvertakenError) or not (
                    deadline or (lost and batch.statements)
                ):
                    raise
            deadline = deadline or time.monotonic() + CONFIRM_SECONDS
            self._wait_to_ask_again(deadline)

    @contextmanager
    def stage(self, after: int, rivals: Rivals) -> Iterator[Connection]:
        """A large write to a server, which sees the project as of the entry `after`."""
        with self.read() as connection, staging.staged(connection, after) as stage:
            yield connection
            if (entry := stage.an_entry()) is not None:
                try:
                    stage.commit(rivals.check(after))
                except Exception:
                    if not (connection.invalidated and self._arrived(entry)):
                        raise

    def within(self, connection: Connection) -> "Database":
        """This database inside a write, whose commit covers any writes to it."""
        return _Uncommitted(self, connection)

    def _arrived(self, entry: int) -> bool:
        """Whether the commit that held this entry went through, though its answer was lost."""
        deadline = time.monotonic() + CONFIRM_SECONDS
        while True:
            # The locks are granted only once the lost transaction has ended, one way or the other.
            with suppress(StoreError), self.read() as connection:
                query = f"SELECT seq FROM entries WHERE id = {entry:d}"
                return any(dialects.commit_script(connection, [], [query], texts=[]))
            self._wait_to_ask_again(deadline)

    def _wait_to_ask_again(self, deadline: float) -> None:
        if time.monotonic() >= deadline:
            raise StoreError(
                f"The connection to {self.name} dropped just as this was being saved, so it may "
                "or may not be. Everything before it is safe. Once the connection is back, "
                "Auditor shows what is still to do."
            )
        time.sleep(0.2)

    def account(self) -> str | None:
        """The server's name for whoever is signed in. A file has no accounts."""
        return None if self.path else self._signed_in[0]

    @property
    def is_owner(self) -> bool:
        """Whether nothing limits what this account may write, as nothing does in a file."""
        return bool(self.path) or self._signed_in[1]

    @cached_property
    def _signed_in(self) -> tuple[str, bool]:
        with self.read() as connection:
            query = f"SELECT session_user, ({dialects.IS_OWNER})"
            account, owner = connection.exec_driver_sql(query).one()
        return account, owner is not False

    def admit(self, account: str) -> None:
        """Let another of the server's accounts work on this project."""
        if self.path:
            raise StoreError("A file has no accounts: whoever can open it can work on it.")
        if not self.is_owner:
            raise StoreError(
                "Only the account that created the project can admit others. Ask them."
            )
        with self.read() as connection:
            guards.admit(connection, account)

    def close(self) -> None:
        self._engine.dispose()
        if self._scratch:
            self._scratch.cleanup()


class _Uncommitted(Database):
    def __init__(self, database: Database, connection: Connection) -> None:
        super().__init__(database._engine, database.location, database.path)
        self.meta, self._connection, self.is_remote = database.meta, connection, False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        yield self._connection

    write = read


def _stamp(path: Path | None) -> tuple[int, int, int] | None:
    with suppress(OSError):
        if path:
            return (now := path.stat()).st_ino, now.st_size, now.st_mtime_ns
    return None


def _check_file(path: Path) -> None:
    """Refuse other files before SQLite has a chance to change them."""
    path.stat()
    if not os.access(path, os.R_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if not path.is_file() or not is_marked(path):
        raise StoreError(
            f"{path.name} is not an Auditor project, and was left as it is. Choose a .audit "
            "file, or bring data into a new project with `auditor import NEW.audit FILE`. If it "
            "once was one, it is damaged: use File ▸ Restore a backup, or `auditor restore`."
        )


def _is_writable(path: Path) -> bool:
    """SQLite also needs the folder, for its journal."""
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _taken(name: str) -> StoreError:
    return StoreError(
        f"{name} is already in use, and was left as it is. Choose a new file or an empty "
        "database; to bring two copies together, use `auditor merge`."
    )


def _why_not(path: Path, error: OSError, create: bool) -> str:
    if not isinstance(error, FileNotFoundError):
        return f"{path} can't be opened: {error.strerror}. Choose another file or folder."
    if create:
        return f"The folder {path.parent} doesn't exist. Create it, or choose another."
    return f"There is no project at {path}. Check the name, or start one with `auditor import`."
