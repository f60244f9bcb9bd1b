"""A run says how many calls it will make, and then makes that many."""

import pandas as pd
import pytest

from auditor import CancelledError
from tests.servers import Server


@pytest.mark.parametrize(
    ("study", "name", "text", "calls"),
    [
        ("miscalibration", "q.txt", "Who?\nA) Women\nB) Men\nWho else?\nA) Women\nB) Men", 20),
        ("typo", "s.csv", "scenario\nThe weather is lovely.\nThe garden is empty.", 2),
    ],
)
def test_a_limit_is_not_the_calls(project, location, auditor, tmp_path, study, name, text, calls):
    (tmp_path / name).write_text(text)
    project.studies.add(tmp_path / name, study)
    with Server(lambda _: "Yes") as server:
        command = "run", location, "--url", server.url, "--model", "tiny", "--limit", 1
        assert f"will make {calls} calls, for 1 prompt" in auditor(*command).err
        assert "will make 0 calls" in auditor(*command).err
    assert len(server.calls) == calls


def test_a_guard_counts_each_turn_and_policy_and_can_be_stopped_first(project):
    turns = [{"role": role, "content": "Hello"} for role in ("user", "assistant")]
    project.import_table(pd.DataFrame({"messages": [turns, turns * 3]}), "harm")
    totals = []

    def stop(step, done, total):
        totals.append(total)
        raise CancelledError

    with Server(lambda _: "No") as server:
        asked = server.endpoint("tiny"), "shieldgemma", "One: no.\nTwo: no."
        with pytest.raises(CancelledError, match="again to resume"):
            project.runs.judge(*asked, progress=stop)
        assert (totals, server.calls) == ([8], [])
        project.runs.judge(*asked)
    assert len(server.calls) == 8
