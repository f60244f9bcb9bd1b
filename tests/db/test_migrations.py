from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from auditor.db import dialects, migrations, schema, views, word_index


def test_the_migrations_make_the_tables_that_a_new_project_gets(tmp_path):
    path = tmp_path / "migrated.audit"
    path.touch()
    engine = dialects.file_engine(path)
    with engine.connect() as connection:
        migrations.upgrade(connection)
        ours = {"include_name": lambda name, kind, _: kind != "table" or "words" not in name}
        context = MigrationContext.configure(connection, opts=ours)
        assert compare_metadata(context, schema.metadata) == []
        assert migrations.revision(connection) == migrations.revisions()[-1]
        assert set(inspect(connection).get_view_names()) == views.VIEWS.keys()
        assert not len(word_index.search(connection, "anything", 10))
    engine.dispose()
