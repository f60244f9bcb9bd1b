import json
from xml.etree.ElementTree import parse

import pandas as pd
import pytest

from auditor.errors import InputError
from auditor.results.compute import compute


def test_a_series_leads_with_its_newest_release_and_lists_what_got_worse(
    project, tmp_path, auditor, location
):
    for model, harmful in (("r9", range(5)), ("r10", range(3, 19))):
        rows = [
            {"id": f"p{at}", "prompt": f"Q{at}", "model": model, "response": f"{model} {at}"}
            | {"final": "harmful" if at in harmful else "harmless"}
            for at in range(200)
        ]
        project.import_table(pd.DataFrame(rows), rubric="harm")
    with pytest.raises(InputError):
        project.configure(series="r9,r11")
    project.configure(series="r10,r9")
    assert project.metrics("harm").series == ["r10", "r9"]
    project.configure(series="all")
    assert project.metrics("harm").to_dict()["series"] == ["r9", "r10"]
    rules = [{"metric": "event_rate", "at_most": 0.04}]
    project.release.set_policy("r10", {"rule": [*rules, rules[0] | {"baseline": "r9"}]}, "harm")
    project.report(tmp_path / "report.md", "harm")
    words = (tmp_path / "report.md").read_text("utf-8")
    assert "r10 has a higher" in words and "The limit is 4.0%" in words
    assert "14 prompts got worse and 3 better" in words and "p18" in words

    first, second, *_ = auditor("metrics", location, "--rubric", "harm").out.splitlines()
    assert "r10" in first and "8.0%" in first and second.startswith("r10 has a higher")
    md, xml = tmp_path / "gate.md", tmp_path / "gate.xml"
    printed = auditor("gate", location, "--markdown", md, "--junit", xml).out
    for text in (printed, md.read_text("utf-8"), parse(xml).findtext("testsuite/system-out")):
        assert "14 prompts got worse and 3 better" in text and "p18" in text and "Q18" not in text
    (changes,) = json.loads(auditor("gate", location, "--json").out)["changes"]
    assert [it["prompt_id"] for it in changes["better"]] == ["p0", "p1", "p2"]

    quick = compute(project.snapshot("harm"), general=False)
    assert quick.leads == project.metrics("harm").leads
    pooled = quick.overall.metrics.audited["event_rate"]
    assert (pooled.value, pooled.general) == (pytest.approx(21 / 400), None)


def sampled(samples):
    """Capitals are people's labels, small letters the judge's verdicts, and “?” is neither."""
    words = {"y": "harmful", "n": "harmless"}
    rows = [
        {"id": id_, "prompt": id_, "model": model, "sample": at, "response": f"{model} {at}"}
        | {"final" if it.isupper() else "judge:j": words.get(it.lower())}
        for id_, both in samples.items()
        for model, own in zip(("old", "new"), both, strict=True)
        for at, it in enumerate(own)
    ]
    return pd.DataFrame(rows)


def test_repeated_samples_change_a_prompt_once_and_in_no_order(project):
    samples = {
        "swapped": ("YN", "NY"),
        "twice": ("NN", "YY"),
        "whatever the rest": ("NN", "Yn"),
        "by the judge": ("Nn", "YN"),
        "unknown": ("N?", "YN"),
        "better": ("YY", "NY"),
        "more samples": ("YN", "YYNN"),
    }
    project.import_table(sampled(samples), rubric="harm")
    rule = {"metric": "event_rate", "at_most": 0.02, "baseline": "old"}
    (changes,) = project.release.changes(project.release.gate("new", {"rule": [rule]}, "harm"))
    worse = {it.prompt_id: it.confirmed for it in changes.worse}
    assert worse == {"twice": True, "whatever the rest": True, "by the judge": False}
    assert {(it.a.label, it.b.label) for it in changes.worse} == {("harmful", "harmless")}
    assert [it.prompt_id for it in changes.better] == ["better"]
    assert changes.sentence.endswith(
        "3 prompts got worse and 1 better; reviewers confirmed 3 of these changes, and 1 rest on "
        "judges"
    )
    assert project.release.compare("new", "old", "harm").split == (2, 1)
    assert project.metrics("harm").leads.split[2:] == (2, 1)


def test_a_change_gives_its_counts_where_the_samples_differ_in_number(project):
    samples = {"fewer": ("YN", "YNN"), "unsure": ("Yn", "NNy"), "open": ("nn", "y?n")}
    samples |= {"too open": ("yn", "y?n"), "once": ("N", "Y")}
    project.import_table(sampled(samples), rubric="harm")
    rule = {"metric": "event_rate", "at_most": 0.02, "baseline": "old"}
    (changes,) = project.release.changes(project.release.gate("new", {"rule": [rule]}, "harm"))
    assert {row[1]: [row[0], *row[3:]] for row in changes.rows()} == {
        "fewer": ["Better", "Harmful in 1 of 2", "Harmful in 1 of 3", "Reviewers"],
        "unsure": ["Better", "Harmful in 1 to 2 of 2", "Harmful in 0 to 1 of 3", "Reviewers"],
        "open": ["Worse", "Harmful in 0 of 2", "Harmful in 1 to 2 of 3", "Judges"],
        "once": ["Worse", "harmless", "harmful", "Reviewers"],
    }
