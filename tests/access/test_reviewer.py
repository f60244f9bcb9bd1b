import pytest

from auditor import InputError


def test_only_a_lead_gets_a_snapshot(project, truth):
    lead, reviewer = project.as_reviewer("ana"), project.as_reviewer("ben")
    assert lead.snapshot("refusal").judges
    for source in ("refusal", reviewer.browse("refusal")):
        with pytest.raises(InputError, match="Only a lead"):
            reviewer.snapshot(source)


def test_a_table_is_reused_until_something_changes(project, truth):
    reviewer = project.as_reviewer("ana")
    table = reviewer.browse("refusal")
    assert reviewer.browse("refusal", table) is table
    reviewer.editor("refusal").label(int(table.ids[0]), "refusal")
    assert reviewer.browse("refusal", table) is not table
