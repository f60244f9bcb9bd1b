"""What differs between SQLite and PostgreSQL in connecting, locking and writing."""

import re
import selectors
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ClauseElement,
    ColumnElement,
    Connection,
    Engine,
    LargeBinary,
    QueuePool,
    Table,
    create_engine,
    event,
    func,
    make_url,
)
from sqlalchemy.exc import ArgumentError, DisconnectionError

from auditor.db.patience import (
    BUSY_SECONDS,
    FILE_SPELL_SECONDS,
    SPELL_SECONDS,
    PatientConnection,
    patiently,
)
from auditor.errors import StoreError
from auditor.util import waiting
from auditor.util.batches import batched
from auditor.util.project_mark import APPLICATION_ID, sqlite_uri

WRITE_LOCK = int.from_bytes(APPLICATION_ID, "big")
"""A server's lock on the history, under which entries appear in `seq` order."""
TEXT_LOCK = WRITE_LOCK + 1
"""Its lock on texts and images. A write that needs both takes this one first."""
IS_OWNER = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass('entries')"
"""Whether a server's account may change the project's format, purge, and admit others."""
# Both ends notice a dead link within about 20 seconds, so nobody hangs or keeps the write lock.
_CLIENT = {
    "application_name": "Auditor",
    "client_encoding": "utf8",
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
    "prepare_threshold": None,  # Preparing a statement would take a round trip of its own.
}
_SESSION = f"""
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = '20s'; SET lock_timeout = '{BUSY_SECONDS:.0f}s';
    SET extra_float_digits = 3;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
MANY = 100
"""This many rows are a bulk write, for which there are quicker ways than an INSERT each."""
_ROWS_AT_ONCE = 50  # An older SQLite takes 999 values to a statement.
_SECRET_OPTION = re.compile(r"pass(?!file)|pwd|secret", re.IGNORECASE)
# One slash is enough, since a path type squeezes two into one. A single letter is a drive.
_ADDRESS = re.compile(r"\s*[a-z][\w+:.-]+:[/\\]|(.*\s)?password\s*=", re.IGNORECASE)


def is_address(location: str) -> bool:
    """Whether this was meant as a server's address. If so, never show it as it was typed."""
    return bool(_ADDRESS.match(location))


def _url(location: str) -> URL:
    location = location.strip()
    with suppress(ValueError, ArgumentError):
        # A second “@” means that part of a password would be taken for the host, and shown.
        if location.startswith(("postgresql://", "postgres://")) and location.count("@") < 2:
            return make_url(location)
    raise StoreError(
        "That isn't a PostgreSQL address. Write it as postgresql://user@host:port/database, "
        "with any “@” in a name or a password as %40."
    )


def with_password(location: str, password: str) -> str:
    url = _url(location)
    return (url.update_query_dict({"password": password}) if password else url).render_as_string(
        hide_password=False
    )


def without_password(location: str) -> str:
    """An address in a form that is safe to show and to remember."""
    url = _url(location)
    url = url.difference_update_query([key for key in url.query if _SECRET_OPTION.search(key)])
    return url._replace(password=None).render_as_string(hide_password=False)


def file_engine(path: Path, read_only: bool = False) -> Engine:
    """Open an existing file so that a copy of it, taken between writes, is whole."""

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{sqlite_uri(path)}?mode={'ro' if read_only else 'rw'}",
            uri=True,
            timeout=FILE_SPELL_SECONDS,
            factory=PatientConnection,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA synchronous=EXTRA")
        connection.execute("PRAGMA fullfsync=ON")  # A plain sync on macOS may not reach the disk.
        connection.execute("PRAGMA trusted_schema=OFF")
        return connection

    return create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, hide_parameters=True
    )


def server_engine(location: str) -> Engine:
    """As on a file, reads stand alone and only a write starts a transaction."""
    url = _url(location).set(drivername="postgresql+psycopg")
    try:
        engine = create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            use_native_hstore=False,
            pool_size=3,
            max_overflow=-1,
            hide_parameters=True,
            connect_args={key: value for key, value in _CLIENT.items() if key not in url.query},
        )
    except ImportError:
        raise StoreError(
            "PostgreSQL support isn't installed. In Auditor's checkout, run: "
            'pip install ".[postgres]"'
        ) from None
    event.listen(engine, "connect", lambda connection, _: connection.execute(_SESSION).close())
    event.listen(engine, "checkout", _replace_if_closed)
    return engine


def _replace_if_closed(connection: Any, *_: object) -> None:
    """An idle connection has something to read only once it has ended. A ping would cost a trip."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            raise DisconnectionError


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def byte_length(connection: Connection, text: ColumnElement[str]) -> ColumnElement[int]:
    if is_sqlite(connection):
        return func.length(text.cast(LargeBinary))
    return func.octet_length(text)


def begin_write(connection: Connection) -> None:
    """Take the write lock, and keep it until the commit."""
    if is_sqlite(connection):
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        patiently(lambda: run_script(connection, [_begin(WRITE_LOCK)]))


def _begin(lock: int) -> str:
    """Only a wait that someone is watching leaves its place in the queue after each spell."""
    seconds = SPELL_SECONDS if waiting.listener.get() else BUSY_SECONDS
    return (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{seconds}s';"
        f" SELECT pg_advisory_xact_lock({lock}); SET LOCAL lock_timeout = '{BUSY_SECONDS}s'"
    )


def commit_script(
    connection: Connection,
    writes: Sequence[str],
    queries: Sequence[str] = (),
    texts: Sequence[str] | None = None,
) -> list[list[Any]]:
    """Commit under a server's write lock, and then run the queries, all in one round trip.

    Unless `texts` is None, the lock on texts is held too, and those statements run under it alone.
    """
    if texts is None:
        start = [_begin(WRITE_LOCK)]
    else:
        start = [_begin(TEXT_LOCK), *texts, f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"]
    results = patiently(lambda: run_script(connection, [*start, *writes, "COMMIT", *queries]))
    return results[len(results) - len(queries) :]


@contextmanager
def room_to_write(connection: Connection) -> Iterator[None]:
    """A large import needs a large page cache, which reading would only fill and never use."""
    if not is_sqlite(connection):
        yield
        return
    driver = connection.connection.cursor()
    driver.execute("PRAGMA cache_size=-65536")
    try:
        yield
    finally:
        driver.execute("PRAGMA cache_size=-2000")


def column_list(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def quote(*values: object) -> str:
    """Values as a server's literals, for `run_script`."""
    from psycopg import sql

    return ", ".join(map(sql.quote, values))


def spelt_out(connection: Connection, statement: ClauseElement) -> str:
    """A statement with its values in it, for `run_script`."""
    from psycopg import ClientCursor

    compiled = statement.compile(connection, compile_kwargs={"render_postcompile": True})
    driver: Any = connection.connection.driver_connection
    with ClientCursor(driver) as cursor:
        return cursor.mogrify(str(compiled), compiled.params)


def run_script(connection: Connection, statements: Iterable[str]) -> list[list[Any]]:
    """Send a server these statements in one round trip, and give the rows of each query."""
    cursor: Any = connection.connection.cursor()
    with closing(cursor):
        try:
            cursor.execute(";\n".join(statements))
        except connection.dialect.loaded_dbapi.Error:
            if cursor.connection.closed:
                connection.invalidate()
            else:
                cursor.connection.rollback()
            raise
        results = []
        while True:
            if cursor.description is not None:
                results.append(cursor.fetchall())
            if not cursor.nextset():
                return results


def create_extras(connection: Connection) -> None:
    """Mark a new file as a project and give it a word index, or check a server's encoding."""
    if is_sqlite(connection):
        connection.exec_driver_sql(f"PRAGMA application_id={WRITE_LOCK}")
        connection.exec_driver_sql(
            "CREATE VIRTUAL TABLE words USING fts5(body, content='', detail=none, columnsize=0)"
        )
        connection.exec_driver_sql("INSERT INTO words(words, rank) VALUES('hashsize', 16777216)")
    elif (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        raise StoreError(
            f"This database's encoding is {encoding}, which can't hold every response. Use one "
            "made with `createdb --encoding UTF8 --template template0`."
        )


def written_name(connection: Connection, table: Table) -> str:
    """The table that takes a write's rows: this one, or its stand-in (see `staging.py`)."""
    return "staged_" * ("stage" in connection.get_execution_options()) + table.name


def insert_many(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Hand tuples straight to the driver, which is several times faster than dictionaries."""
    if not rows:
        return
    if is_sqlite(connection) and len(rows) >= MANY:
        bulk = len(rows) - len(rows) % _ROWS_AT_ONCE
        _insert_in_bulk(connection, table, columns, rows[:bulk])
        insert_many(connection, table, columns, rows[bulk:])
        return
    into = f"{written_name(connection, table)} ({column_list(columns)})"
    if len(rows) < MANY:
        marks = ", ".join(["?" if is_sqlite(connection) else "%s"] * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {into} VALUES ({marks})", rows)
        return
    with (
        closing(connection.connection.cursor()) as cursor,
        cursor.copy(f"COPY {into} FROM STDIN") as copy,
    ):
        for row in rows:
            copy.write_row(row)


def _insert_in_bulk(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Several rows to a statement, and no empty columns: SQLite's driver is slow over None."""
    cells = zip(columns, zip(*rows, strict=True), strict=True)
    filled = {name: values for name, values in cells if values.count(None) < len(rows)}
    marks = ", ".join([f"({', '.join('?' * len(filled))})"] * _ROWS_AT_ONCE)
    flat = tuple(chain.from_iterable(zip(*filled.values(), strict=True)))
    # Without OR FAIL, each statement would take a savepoint, and so flush the index of words.
    connection.exec_driver_sql(
        f"INSERT OR FAIL INTO {table.name} ({column_list(filled)}) VALUES {marks}",
        list(batched(flat, _ROWS_AT_ONCE * len(filled))),
    )
