"""A run in a process of its own, where its threads can't slow a reviewer's key presses."""

from contextlib import closing
from functools import partial
from typing import Any

from auditor.history.live_store import LiveStore
from auditor.history.store import Store
from auditor.util.child_process import ChildProcess
from auditor.util.progress import Progress


class Order:
    """A method of `Runs` by name, with its arguments but `progress`. Naming it loads nothing."""

    def __init__(self, method: str, **arguments: object) -> None:
        self.method, self.arguments = method, arguments


def run_apart(store: Store, order: Order, progress: Progress) -> Any:
    """Call the method in a child process. It returns, raises and is cancelled as it would here."""
    try:
        with closing(ChildProcess()) as child:
            return child.call(partial(_run, store.opened_as, order), progress)
    finally:
        store.sync()  # A run that is stopped has stored results too.


def _run(location: str, order: Order, progress: Progress) -> Any:
    from auditor.runs.api import Runs

    store = LiveStore.open(location)
    with closing(store.db):
        return getattr(Runs(store), order.method)(**order.arguments, progress=progress)
