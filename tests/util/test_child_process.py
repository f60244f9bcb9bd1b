import os
import subprocess
import sys
import threading
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from auditor.errors import AbandonedError, AuditorError, CancelledError, StoreError
from auditor.importers.table import QuestionError
from auditor.util import crashes
from auditor.util.child_process import ChildProcess, ProcessStoppedError
from auditor.util.user_dirs import user_folder


@pytest.fixture(scope="module")
def child():
    with closing(ChildProcess({"PYTHONPATH": str(Path(__file__).parents[2])})) as process:
        yield process


def count_to(total, progress):
    print("A stray print reaches no pipe.")
    try:
        for done in range(total):
            progress("Counting", done, total)
    except CancelledError as error:
        return type(error), done
    return total


def fail(error, _):
    raise error


def fail_with_a_lock(_):
    raise ValueError(threading.Lock())


def die(_):
    os._exit(1)


def test_progress_and_the_result_come_back(child):
    reports = []
    assert child.call(partial(count_to, 2), lambda *status: reports.append(status)) == 2
    assert reports == [("Counting", 0, 2), ("Counting", 1, 2)]


@pytest.mark.parametrize("stop", [CancelledError, AbandonedError])
def test_a_cancellation_is_raised_inside_the_work(child, stop):
    def progress(step, done, total):
        if done == 3:
            raise stop

    assert child.call(partial(count_to, 10), progress) == (stop, 3)


@pytest.mark.parametrize(
    "error",
    [
        StoreError("Busy."),
        CancelledError(),
        QuestionError("Which sheet?", "Pass --sheet.", "sheet", choices=["a", "b"]),
        KeyError("name"),
    ],
)
def test_an_error_keeps_its_type_message_and_fields(child, error):
    with pytest.raises(type(error)) as raised:
        child.call(partial(fail, error))
    assert (type(raised.value), str(raised.value)) == (type(error), str(error))
    assert vars(error).items() <= vars(raised.value).items()


def test_the_log_says_where_in_the_child_an_unexpected_error_came_from(child):
    with pytest.raises(KeyError) as raised:
        child.call(partial(fail, KeyError("a private text")))
    crashes.record(raised.value)
    log = (user_folder() / "errors.log").read_text("utf-8")
    assert log.endswith(" fail\n") and "private" not in log


def test_an_error_that_cannot_be_pickled_is_still_reported(child):
    with pytest.raises(AuditorError, match="unexpected ValueError"):
        child.call(fail_with_a_lock)


def test_the_next_call_works_after_the_child_dies_or_a_callback_fails(child):
    with pytest.raises(ProcessStoppedError):
        child.call(die)
    with pytest.raises(ZeroDivisionError):
        child.call(partial(count_to, 5), lambda *_: 1 / 0)
    assert child.call(partial(count_to, 1)) == 1


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from auditor.util.child_process import ChildProcess\n"
        "open('runs', 'a').write('x')\n"
        "print(ChildProcess().call(callable))\n"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, check=True)
    assert (done.stdout.strip(), done.stderr) == (b"True", b"")
    assert (tmp_path / "runs").read_text("utf-8") == "x"
