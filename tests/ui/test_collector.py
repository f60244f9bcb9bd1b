import gc

from auditor.ui import collector


def test_survivors_of_a_slow_pass_are_left_out_until_the_project_closes(monkeypatch):
    monkeypatch.setattr(collector, "_SLOW_SECONDS", 0)
    collector.keep_passes_short()
    try:
        gc.collect()
        assert gc.get_freeze_count()
    finally:
        gc.callbacks.pop()
        collector.unfreeze()
    assert not gc.get_freeze_count()
