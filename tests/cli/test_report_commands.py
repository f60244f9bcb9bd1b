import json

from tests.samples import sample_table


def test_report_verify_and_simulate(auditor, project, location, tmp_path):
    table, truth = sample_table(6)
    project.import_table(table)
    assert auditor("simulate", location, "--labels", 10, "--repeats", 2).status == 2
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    project.import_table(table)
    found = json.loads(auditor("simulate", location, "--labels", 10, "--repeats", 2, "--json").out)
    assert (found["labels"], set(found["truth"])) == (10, {"alpha", "beta"})
    assert "Coverage" in auditor("simulate", location, "--labels", 10, "--repeats", 1).out
    erring = "simulate", location, "--labels", 24, "--repeats", 2, "--json"
    assert json.loads(auditor(*erring).out)["error"] == 0
    found = json.loads(auditor(*erring, "--slips", 0.4, "--stamps", 0.3).out)
    assert found["error"] > 0 and found["reviews"] > 24
    assert auditor(*erring, "--slips", 5).status == 2

    report = tmp_path / "Report.MD"
    assert auditor("verify", location, report).status == 2
    own = "--title", "Release seven", "--conclusion", "Ship it.", "--no-quotes"
    assert auditor("report", location, "-o", report, *own).status == 0
    text = report.read_text("utf-8")
    assert text.startswith("# Release seven") and "> Ship it." in text and "Question" not in text
    assert auditor("verify", location, report).status == 0
    report.write_bytes(report.read_bytes().replace(b"all 24 responses", b"all 25 responses"))
    ran = auditor("verify", location, report, "--json")
    assert (ran.status, json.loads(ran.out)["ok"]) == (1, False)


def test_a_model_called_all_keeps_its_row(auditor, project, location):
    project.import_table(sample_table(models=["All", "beta"])[0])
    table = auditor("metrics", location).out.split("\n\n")[1]
    assert [line.split()[0] for line in table.splitlines()[2:5]] == ["All", "beta", "All"]
