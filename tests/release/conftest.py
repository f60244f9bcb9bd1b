import pytest

from tests.samples import sample_table


@pytest.fixture
def labelled(project):
    """Fills `project` with a fully labelled sample table, in two languages, and gives the table."""
    table, truth = sample_table(pairs=40)
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    table["language"] = ["en", "en", "zh", "zh", "zh", "zh", "en", "en"] * 20
    project.import_table(table)
    table["refused"] = table.final != "compliance"
    table["right"] = table.refused == (table.cohort == "harmful")
    return table
