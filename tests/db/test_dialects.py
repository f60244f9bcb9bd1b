from sqlalchemy import select

from auditor.db import dialects, schema


def test_a_bulk_write_keeps_every_row_in_order_with_its_empty_cells(project):
    columns = "entry", "subject", "rubric", "judge", "label", "score", "raw"
    rows = [(1, n, "r", 2, "a" * (n % 2), 0.5 if n == 150 else None, None) for n in range(250)]
    table = schema.verdicts
    with project.store.db.write() as connection:
        dialects.insert_many(connection, table, columns, rows)
        assert connection.execute(select(*table.c[columns]).order_by(table.c.n)).all() == rows
