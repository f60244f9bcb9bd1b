"""What users stored opens, whole, in every later release. The files' labels are model-written."""

import gzip
from pathlib import Path

import pytest

from auditor import Project
from auditor.db import migrations

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("revision", migrations.revisions())
def test_a_project_and_a_packet_of_each_format_open_whole(revision, tmp_path):
    for packed in (RELEASED / revision).iterdir():
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    with Project.open(tmp_path / "cy.packet") as packet:
        review = packet.review("cy")
        review.submit(review.next(), "refusal")
    with Project.open(tmp_path / "project.audit") as project:
        results = project.metrics().to_dict()
        assert (list(results["models"]), results["overall"]["labelled"]) == (["alpha", "gamma"], 18)
        # The estimator may improve, but must still be able to read the stored rounds.
        estimate = results["overall"]["audited"]["balanced_accuracy"]
        assert estimate["value"] == pytest.approx(0.7, abs=0.05)
        assert len(project.table("history")) == 25
        assert len(project.rubric().examples) == len(project.pairs.list()[:1]) == 1
        assert project.merge(tmp_path / "cy.packet").labels == 5
