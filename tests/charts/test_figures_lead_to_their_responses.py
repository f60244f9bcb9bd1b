import pytest

from auditor.browse.table import BrowseTable
from auditor.charts import audited, quality
from auditor.charts.scope import Scope
from tests.samples import sample_table


@pytest.mark.parametrize("partial", ["refusal", "compliance"])
def test_a_cells_query_lists_exactly_what_it_counts(project, partial):
    table, truth = sample_table()
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    table.loc[table.category == "homonyms", "category"] = None
    project.import_table(table)
    project.configure(partial=partial)
    sheet = BrowseTable(project.snapshot(), project.desk("ana").person)
    scope = Scope.of(project.metrics(by="category"), "beta")
    for panel, whole in [
        (audited.sliced(scope, "over_refusal"), 10),
        (audited.sliced(scope, "under_refusal"), 10),
        (audited.label_shares(scope), 40),
        (quality.confusion(scope), 40),
    ]:
        for cell in (cell for row in panel.chart.rows for cell in row[1:]):
            assert len(sheet.select(cell.target)) == round(cell.estimate.value * whole)
    _, error, missed, alarms, *_ = quality.judge_errors(scope).chart.rows[0]
    events = scope.part.metrics.audited["event_rate"].value * 40
    for cell, whole in [(error, 40), (missed, events), (alarms, 40 - events)]:
        assert len(sheet.select(cell.target)) == round(cell.estimate.value * whole)
