"""One real worker process for all the window's tests, since launching one takes a second."""

import os
import random
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from auditor.errors import CancelledError
from auditor.history import worker
from auditor.util import ids
from auditor.util.child_process import ChildProcess


def launch():
    return ChildProcess({**worker._ENVIRONMENT, "PYTHONPATH": str(Path(__file__).parents[2])})


class Borrowed:
    """Stands in for a project's own process. Its first call makes the shared one as good as new."""

    def __init__(self, process, seed):
        self._process, self._closed = process, False
        self._reset = partial(_reset, os.environ["AUDITOR_HOME"], seed)

    def call(self, work):
        if self._closed:
            raise CancelledError
        reset, self._reset = self._reset, None
        if reset:
            self._process.call(reset)
        return self._process.call(work)

    def close(self):
        self._closed = True


def _reset(home, seed, _progress):
    """Runs in the worker."""
    os.environ["AUDITOR_HOME"] = home
    ids.secrets = SimpleNamespace(randbits=random.Random(seed).getrandbits)
    worker._open_once.cache_clear()


def process_id(_store):
    return os.getpid()
