"""A throwaway PostgreSQL cluster on loopback, for tests and benchmarks.

`python -m tests.postgres COMMAND...` runs a command with AUDITOR_TEST_POSTGRES set to its address.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

VARIABLE = "AUDITOR_TEST_POSTGRES"


def programs():
    """The folder of the server's programs, which Debian keeps off the path."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=0
    )
    if not found:
        raise SystemExit("PostgreSQL isn't installed. On Debian: apt-get install postgresql")
    return Path(found).resolve().parent


class Cluster:
    def __init__(self, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="auditor-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # The server won't run as root.
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        password = secrets.token_hex(8)
        (self.folder / "password").write_text(password)
        (self.folder / "password").chmod(0o644)
        self.url = f"postgresql://admin:{password}@127.0.0.1:{port}/postgres"
        self._options = f"-p {port} -h 127.0.0.1 -k ''" + ("" if durable else " -F")

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        self._run("pg_ctl", "-o", self._options, "-l", self.folder / "log", "start")

    def stop(self):
        """As in a crash: no goodbye to clients, and recovery at the next start."""
        self._run("pg_ctl", "-m", "immediate", "stop")

    def __enter__(self):
        options = "-U admin -A scram-sha-256 --pwfile password -E UTF8 --locale C.UTF-8 -N"
        self._run("initdb", *options.split())
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


def execute(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database(server, options=""):
    """The address of an empty database, which is dropped afterwards."""
    name = f"test_{secrets.token_hex(6)}"
    execute(server, f"CREATE DATABASE {name} {options}")
    try:
        yield f"{server.rpartition('/')[0]}/{name}"
    finally:
        execute(server, f"DROP DATABASE {name} WITH (FORCE)")


def new_account(database, name):
    """A new account's name, which begins with this one, and its address for the database."""
    name += secrets.token_hex(3)
    execute(database, f"CREATE ROLE {name} LOGIN PASSWORD 'p'")
    return name, f"postgresql://{name}:p@{database.partition('@')[2]}"


if __name__ == "__main__":
    with Cluster() as cluster:
        sys.exit(subprocess.run(sys.argv[1:], env={**os.environ, VARIABLE: cluster.url}).returncode)
