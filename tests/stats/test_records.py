import struct
import zlib

import numpy as np
import pytest

from auditor.errors import StoreError
from auditor.stats.records import (
    SamplingFrame,
    pack_fit,
    pack_round,
    read_fit,
    read_frame,
    read_round,
)
from auditor.stats.types import Fit


def stored(*parts):
    """Version 1 of the format, written out independently. Projects depend on it for ever."""
    return b"\x01" + zlib.compress(b"".join(struct.pack("<Q", len(it)) + it for it in parts))


def test_version_one_stays_readable():
    setting = read_round(stored(struct.pack("<2d", 0.25, 3), b"\x80", struct.pack("<q", 7)))
    assert (setting.scale, setting.round_weight, setting.pending) == (0.25, 3, (7,))
    assert setting.steered and not setting.pivotal
    shares, sizes = struct.pack("<4H", 1, 2, 3, 2), struct.pack("<2H", 9, 4)
    fit = Fit(5, 0, stored(b"", shares, sizes, struct.pack("<3q", 10, 1, 9), b"\0\1\1", b"\xa0"))
    assert read_fit(fit).probabilities.tolist() == [[0.25, 0.75], [0.5, 0.5]]
    assert read_frame({5: fit}, 5).phase_one.tolist() == [10, 20]


def test_a_fit_can_borrow_an_earlier_roster_and_never_rules_a_subject_out():
    frame = SamplingFrame(np.array([3, 2**62]), np.zeros(2, int), np.ones(2, bool))
    first = Fit(1, 0, pack_fit(frame, np.eye(2), np.ones(2)))
    second = Fit(2, 0, pack_fit(1, np.eye(2), np.array([0.0, 1.0])))
    assert read_frame({1: first, 2: second}, 2).ids.tolist() == [3, 2**62]
    assert read_fit(second).sizes.min() > 0


def test_newer_or_damaged_records_are_refused():
    data = pack_round(0.5, 1, np.zeros(9, bool), [])
    with pytest.raises(StoreError, match="newer"):
        read_round(b"\x02" + data[1:])
    with pytest.raises(StoreError, match="damaged"):
        read_round(data[:-5])
