import numpy as np
import pytest

from auditor.stats.arrays import renumbered


@pytest.mark.parametrize("keys", [[], [7], [3, -2, 3, 0], [2**62, -(2**62), 5, 2**62]])
def test_keys_are_renumbered_as_numpy_does(keys):
    keys = np.array(keys, np.int64)
    assert renumbered(keys).tolist() == np.unique(keys, return_inverse=True)[1].tolist()
