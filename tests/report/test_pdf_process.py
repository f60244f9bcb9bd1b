import pytest

from auditor import AuditorError


@pytest.mark.parametrize(
    "failure", ["raise ImportError('no libGL')", "import sys; sys.exit('no libGL')"]
)
def test_a_qt_that_cannot_start_is_named_as_the_cause(
    project, truth, tmp_path, monkeypatch, failure
):
    (tmp_path / "PySide6.py").write_text(failure)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(AuditorError, match=r"can't be made \(no libGL\)"):
        project.report(tmp_path / "report.pdf")
    assert not (tmp_path / "report.pdf").exists()
