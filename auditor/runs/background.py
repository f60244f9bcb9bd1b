"""A run in a process of its own, where its threads can't slow a reviewer's key presses.

Unlike a `Worker`'s call, it reports progress. Each report is answered with the error that the
callback raised, if any, so a run stops as it would here, and ends when this process does.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import IO, Any

from auditor.errors import AuditorError, CancelledError
from auditor.history.store import Store
from auditor.providers.endpoint import AbandonedError
from auditor.util import crashes
from auditor.util.progress import Progress

_STOPS = {stop.__name__: stop for stop in (CancelledError, AbandonedError)}


class Order:
    """A method of `Runs` by name, with its arguments but `progress`. Naming it loads nothing."""

    def __init__(self, method: str, **arguments: object) -> None:
        self.method, self.arguments = method, arguments


def run_apart(store: Store, order: Order, progress: Progress) -> Any:
    """What the method returns."""
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        try:
            _send(process.stdin, (store.opened_as, order.method, order.arguments))
            while (message := pickle.load(process.stdout))[0] == "progress":
                _send(process.stdin, _stop_asked(partial(progress, *message[1])))
        except (OSError, EOFError, pickle.UnpicklingError):
            message = "error", "The run's process stopped. Run it again to resume."
        finally:
            process.kill()
            with suppress(OSError):
                process.stdin.close()
    store.sync()
    if message[0] != "done":
        raise CancelledError() if message[0] == "stopped" else AuditorError(message[1])
    return message[1]


def _stop_asked(report: Callable[[], None]) -> str | None:
    try:
        report()
    except CancelledError as error:
        return type(error).__name__
    return None


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    from auditor.runs.api import Runs

    orders, reports, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr

    def progress(*status: Any) -> None:
        try:
            _send(reports, ("progress", status))
            stop = pickle.load(orders)
        except (OSError, EOFError):
            raise AbandonedError from None
        if stop:
            raise _STOPS[stop]

    location, method, arguments = pickle.load(orders)
    try:
        store = Store.open(location)
        with closing(store.db):
            message = "done", getattr(Runs(store), method)(**arguments, progress=progress)
    except CancelledError:
        message = "stopped", None
    except AuditorError as error:
        message = "error", str(error)
    except Exception as error:
        message = "error", crashes.record(error)
    _send(reports, message)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        _serve()
