from contextlib import ExitStack

import pytest

from auditor.importers import replay

ROWS = [(n, {"prompt": f"Half a character \ud83d {n}"}) for n in range(5)]


@pytest.mark.parametrize(("room", "reads"), [(10_000, 2), (100, 4)])
def test_only_a_whole_pass_that_fits_is_kept(room, reads, monkeypatch):
    monkeypatch.setattr(replay, "_MOST_BYTES", room)
    started = []

    def read():
        started.append(True)
        return ((number, dict(cells)) for number, cells in ROWS)

    with ExitStack() as stack:
        rows = replay.Replay(read, stack)
        assert next(rows()) == ROWS[0]
        for _, cells in rows():
            cells.clear()  # An import mends cells in place.
        assert list(rows()) == list(rows()) == ROWS
    assert len(started) == reads
