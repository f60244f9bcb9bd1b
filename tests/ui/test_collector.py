import gc

from auditor.ui import collector
from auditor.util.uncollected import uncollected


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


def test_the_backlog_of_a_paused_collector_is_left_out():
    collector.keep_passes_short()
    try:
        with uncollected():
            rows = [[] for _ in range(150_000)]
        gc.collect(0)
        assert gc.get_freeze_count() > len(rows)
    finally:
        gc.callbacks.pop()
        collector.unfreeze()
