import json
import sys

import pytest

from tests.samples import answer


def test_metrics_prints_what_the_api_returns(auditor, project, truth, location):
    answer(project.review("ana", seed=1), truth, 30)
    ran = auditor("metrics", location, "--json", "--by", "category", "--partial", "compliance")
    assert json.loads(ran.out) == project.metrics(partial="compliance", by="category").to_dict()
    out, done = auditor("metrics", location).out, project.metrics().rechecks.done
    assert f"{30 - done} of 80 responses" in out and f"{done} labels were re-checked" in out


def test_looking_after_a_project(auditor, project, truth, location):
    assert auditor("rename", location, "judge", "robot", "r2").status == 0
    assert auditor("settings", location, "budget=50", "aim-judge=r2").status == 0
    settings = json.loads(auditor("settings", location, "--json").out)
    assert (settings["budget"], settings["aim_judge"]) == (50, "r2")
    assert "80 verdicts" in auditor("detect", location, "--kind", "string-match").out
    assert "no runs" in auditor("runs", location, "--withdraw", "judge", "string-match").out
    assert auditor("withdraw", location, 1).status == 0
    assert auditor("imports", location).out.splitlines()[0].endswith("withdrawn")


def test_a_rubric_comes_from_toml(auditor, tmp_path, location):
    path = tmp_path / "tone.toml"
    path.write_text('question = "Rude?"\nevent = "yes"\nlabel = [{name = "no"}, {name = "yes"}]')
    assert auditor("rubrics", location, "--add", path).out.startswith("tone")


def test_a_failed_command_leaves_no_new_project(auditor, tmp_path, location):
    assert auditor("rubrics", location, "--add", tmp_path / "none.toml").status == 2
    assert not location.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rubric", "refusl"], "no rubric called “refusl”"),
        (["--partial", "half"], "refusal or compliance"),
        (["--by", "nothing"], "no column called"),
    ],
)
def test_bad_input_is_told_plainly(auditor, truth, location, arguments, message):
    ran = auditor("metrics", location, "--json", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_missing_display_gets_a_plain_message(auditor, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    ran = auditor("demo")
    assert ran.status == 2
    assert "no display" in ran.err
