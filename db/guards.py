"""The rights of a server's accounts, and the triggers of `guards.sql` that hold them to those."""

from pathlib import Path

from sqlalchemy import Connection

from auditor.db import dialects, schema
from auditor.db.views import VIEWS
from auditor.errors import StoreError

_APPENDED = schema.entries, schema.texts, schema.images, schema.image_uses, *schema.HISTORY_TABLES
_WHOSE = {"leases": "reviewer", "drafts": "author"}


def install(connection: Connection) -> None:
    """Guard a server's tables, and give the accounts that were admitted today's rights."""
    if dialects.is_sqlite(connection):
        return
    functions = Path(__file__).with_name("guards.sql").read_text(encoding="utf-8")
    for name, value in {
        "{write_lock}": dialects.WRITE_LOCK,
        "{text_lock}": dialects.TEXT_LOCK,
        "{is_owner}": dialects.IS_OWNER,
        "{schema}": _schema(connection),
    }.items():
        functions = functions.replace(name, str(value))
    dialects.run_script(connection, [functions, *_triggers()])
    admitted = connection.exec_driver_sql(
        "SELECT DISTINCT rolname"
        " FROM pg_class, aclexplode(relacl) JOIN pg_roles AS r ON r.oid = grantee"
        " WHERE pg_class.oid = 'leases'::regclass AND privilege_type = 'INSERT'"
    )
    for account in admitted.scalars().all():
        admit(connection, account)


def _triggers() -> list[str]:
    def trigger(name: str, when: str, table: str, each: str, argument: str = "") -> str:
        function = f"auditor_guard_{name}({argument})"
        return f"CREATE TRIGGER guard_{name} {when} ON {table} {each} EXECUTE FUNCTION {function}"

    never = dict.fromkeys(("meta", "alembic_version"), "INSERT OR UPDATE OR DELETE OR TRUNCATE")
    never |= {table.name: "UPDATE OR DELETE OR TRUNCATE" for table in _APPENDED}
    never |= dict.fromkeys(_WHOSE, "TRUNCATE")
    added, any_change = "REFERENCING NEW TABLE AS added", "BEFORE INSERT OR UPDATE OR DELETE"
    return [
        *(trigger("all", f"BEFORE {what}", table, "") for table, what in never.items()),
        *(trigger("append", "AFTER INSERT", table.name, added) for table in _APPENDED),
        *(trigger("own", any_change, table, "FOR EACH ROW", of) for table, of in _WHOSE.items()),
    ]


def _schema(connection: Connection) -> str:
    query = "SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = 'entries'::regclass"
    return str(connection.exec_driver_sql(query).scalar())


def admit(connection: Connection, account: str) -> None:
    """Let another of the server's accounts read the project and add to it."""
    known = connection.exec_driver_sql(
        "SELECT pg_roles.oid::regrole::text, pg_roles.oid = relowner FROM pg_roles, pg_class"
        " WHERE rolname = %s AND pg_class.oid = 'entries'::regclass",
        (account,),
    ).first()
    if not known:
        raise StoreError(
            f"The server has no account called “{account}”. Check its spelling and letter case, "
            "or ask the server's administrator to create it."
        )
    role, is_owner = known
    if is_owner:
        return
    everything = ", ".join([*schema.metadata.tables, "alembic_version", *VIEWS])
    rights = [
        f"USAGE ON SCHEMA {_schema(connection)}",
        f"SELECT ON {everything}",
        "INSERT ON entries, texts, images, image_uses",
        f"INSERT, UPDATE, DELETE ON {', '.join(_WHOSE)}",
    ]
    for table in schema.HISTORY_TABLES:  # The server numbers their rows, which keeps them in order.
        given = dialects.column_list(column.name for column in table.c if column.name != "n")
        rights += [f"INSERT ({given}) ON {table.name}", f"USAGE ON SEQUENCE {table.name}_n_seq"]
    grants = (f"GRANT {right} TO {role}" for right in rights)
    dialects.run_script(connection, [f"REVOKE ALL ON {everything} FROM {role}", *grants])
