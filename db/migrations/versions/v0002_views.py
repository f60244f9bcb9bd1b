"""The second format: views for people who open a project with SQL."""

from alembic import op

from auditor.db import dialects, views

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    connection = op.get_bind()
    # Change tables above this line: SQLite can't rebuild a table that a view uses.
    views.create_views(connection)
    dialects.admit_again(connection)
