"""Runs the real window in this process, drives it, and prints its waits as JSON.

Arguments: the project, the time at which the process was started, and what to do: `launch`,
or one of `MODES` followed by any paths that it needs.
"""

import os
import sys
import time
from pathlib import Path

PROJECT, STARTED, MODE = sys.argv[1], float(sys.argv[2]), sys.argv[3]
PATHS = list(map(Path, sys.argv[4:]))
PRESSES = 200
found: dict[str, list[float]] = {}


def wait_until(condition, name=None, start=0.0):
    """Let the window run until the condition holds and is painted, and note how long it took."""
    from PySide6.QtCore import QCoreApplication, QEventLoop

    while not condition():
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    if name:
        QCoreApplication.processEvents()
        found.setdefault(name, []).append(time.perf_counter() - start)


def finish(name=None, start=0.0):
    """Wait until the window has no work under way."""
    from auditor.ui import tasks

    wait_until(lambda: not tasks._running, name, start)


def pause(seconds):
    end = time.perf_counter() + seconds
    wait_until(lambda: time.perf_counter() > end)


def watch_for_freezes(window):
    """A timer that should fire every 5 ms notes the longest gap between its ticks."""
    from PySide6.QtCore import QTimer

    last = [time.perf_counter()]
    found["freeze"] = [0.0]

    def tick():
        now = time.perf_counter()
        found["freeze"][0], last[0] = max(found["freeze"][0], now - last[0]), now

    QTimer(window, interval=5, timeout=tick).start()


def review(window, presses=PRESSES, look=lambda screen: None):
    """Label at a quick but human pace, so that refits and forecasts overlap the key presses."""
    import random

    from PySide6.QtTest import QTest

    screen, rng = window.workspace.screens["Review"], random.Random(0)
    for _ in range(presses):
        look(screen)
        pause(rng.uniform(0.05, 0.35))
        before, start, worked = screen.item, time.perf_counter(), time.thread_time()
        QTest.keyClick(
            screen, str(window.session.rubric.names.index(before.suggestion or "refusal") + 1)
        )
        wait_until(lambda before=before: screen.item not in (None, before), "key", start)
        found.setdefault("work", []).append(time.thread_time() - worked)
    note_memory(window)


def note_memory(window):
    """The window's process, and its worker. Only Linux offers this without another library."""
    pids = os.getpid(), window.project.worker.process.pid
    files = [Path(f"/proc/{pid}/status") for pid in pids]
    lines = [line for file in files if file.exists() for line in file.read_text().splitlines()]
    found["memory"] = [int(line.split()[1]) / 1024 for line in lines if "VmRSS" in line]


def beside_reports(window):
    """Review while one `auditor report` follows another."""
    import subprocess

    from PySide6.QtCore import QTimer

    line = [sys.executable, "-m", "auditor", "report", PROJECT, "-o", f"{PROJECT}.html"]
    running = [subprocess.Popen(line, stdout=subprocess.DEVNULL)]

    def again():
        if running[0].poll() is not None:
            running[0] = subprocess.Popen(line, stdout=subprocess.DEVNULL)

    QTimer(window, interval=500, timeout=again).start()
    review(window)
    running[0].kill()


def beside_a_run(window):
    """Review while a model answers every prompt, through a server that takes 200 ms a call."""
    import threading
    from contextlib import suppress

    from auditor.errors import CancelledError
    from auditor.providers.endpoint import Endpoint
    from auditor.runs.background import Order, run_apart
    from benchmarks.server import start_server

    order = Order("run_model", endpoint=Endpoint(start_server(), "bench"))

    def progress(*_):
        if "memory" in found:
            raise CancelledError

    def work():
        with suppress(CancelledError):
            run_apart(window.project.store, order, progress)

    (running := threading.Thread(target=work)).start()
    pause(1)
    found["freeze"] = [0.0]  # Setting this up was the benchmark's own work.
    review(window)
    assert running.is_alive(), "The run ended before the reviewing did."
    running.join()


def long(window):
    """Every other item is scrolled to its end before the key is pressed."""
    from itertools import cycle

    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    patient = cycle((True, False))

    def look(screen):
        if next(patient):
            QTest.keyClick(screen, Qt.Key.Key_End)

    review(window, 12, look)


def transcripts(window):
    """Images are decoded after the item has appeared, so their wait is noted apart."""
    from PySide6.QtCore import QCoreApplication

    pictures = window.workspace.screens["Review"].panes.transcript.view.pictures

    def look(screen):
        if "key" in found and screen.item.transcript.images():
            start = time.perf_counter() - found["key"][-1]
            while pictures.loading:
                wait_until(lambda: not pictures.loading)
                QCoreApplication.processEvents()  # Painting one asks for the next.
            found.setdefault("images", []).append(time.perf_counter() - start)

    review(window, 40, look)


def screens(window):
    from auditor.ui.shell.screens import SCREENS

    workspace = window.workspace
    visits = {"Browse": browse, "Results": results}
    for name in dict.fromkeys([*visits, *SCREENS]):
        if name != "Review":
            pause(0.5)
            finish()  # Such as Review's draws, which no screen needs.
            start = time.perf_counter()
            workspace.go(name)
            finish(f"{name}, first opened", start)
            if name in visits:
                visits[name](window, workspace.screens[name])
    note_memory(window)


def browse(window, screen):
    from auditor.browse.query import Query

    table = screen.rows.table
    texts = table.snippets("response", screen.rows.rows[:20])
    words = dict.fromkeys(text.split()[-3].strip('".,?') for text in texts if text.count(" ") > 2)
    judge = f"judge:{table.judges[0]}"
    columns = "model", judge, "category", "final", "state", "id", "prompt", "response"
    queries = {
        "filter": [
            *(Query(filters={judge: (label,)}) for label in table.rubric.names),
            *(Query(state=state) for state in ("judges_disagree", "overridden", "unreviewed")),
        ],
        "search": [Query(word) for word in words],
        "sort": [Query(sort=name) for name in columns],
    }
    for name, asked in queries.items():
        for query in asked:
            pause(0.5)
            start = time.perf_counter()
            screen.filters.use(query)
            wait_until(lambda query=query: screen.shown == query, name, start)
    start = time.perf_counter()
    screen.open_row(0)
    wait_until(lambda: True, "a row opened", start)


def results(window, screen):
    from threading import Thread

    session = window.session
    queue = window.project.review("Ben")
    written = []

    def label():
        # A colleague's label: choosing their item is no wait of this window's.
        queue.submit(queue.next(), "refusal")
        written.append(time.perf_counter())

    for _ in range(7):
        (colleague := Thread(target=label)).start()
        wait_until(lambda colleague=colleague: not colleague.is_alive())
        wait_until(
            lambda: screen.shown.request.analysis.snapshot.seq == session.info.version,
            "Results after a label",
            written[-1],
        )


def sort_at_once(window):
    """The worst time to sort by a text is just as Browse has opened."""
    from auditor.browse.query import Query

    finish()
    start, query = time.perf_counter(), Query(sort="response")
    window.workspace.go("Browse")
    screen = window.workspace.screens["Browse"]
    wait_until(lambda: screen.shown, "Browse's first page", start)
    start = time.perf_counter()
    screen.filters.use(query)
    wait_until(lambda: screen.shown == query, "sort by response, at once after that", start)


def dialog(name, open_dialog, ending):
    """Take a dialog's defaults. Its waits are for the choice of a file, and then for the file."""
    from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

    finish()
    open_dialog()
    start, path = time.perf_counter(), Path(PROJECT).with_name(f"dialog.{ending}")
    QApplication.activeModalWidget().accept()
    front = QApplication.activeModalWidget
    wait_until(
        lambda: isinstance(front(), QFileDialog), f"{name}, until a file is asked for", start
    )
    front().findChild(QLineEdit, "fileNameEdit").setText(str(path))
    start = time.perf_counter()
    front().accept()
    finish(f"{name}, until it is written", start)
    path.unlink()


def export(window):
    from auditor.ui.dialogs.export import export_data

    dialog("export as CSV", lambda: export_data(window, window.session), "csv")


def report(window):
    window.workspace.go("Results")
    dialog("report", window.workspace.screens["Results"].export.click, "html")


def packet(window):
    from auditor.ui.team.sharing import make_packet

    dialog("packet", lambda: make_packet(window, window.session, "Flo"), "packet")


def import_files(window, source, new):
    from PySide6.QtWidgets import QApplication

    from auditor.ui.shell.opening import import_into

    finish()
    start = time.perf_counter()
    import_into(window, new, [source])
    wait_until(QApplication.activeModalWidget)
    wizard = QApplication.activeModalWidget()
    wait_until(lambda: wizard.preview.columns, "import, until the columns show", start)
    finish("import, until the rows are counted", start)
    start = time.perf_counter()
    wizard.main_button.click()
    finish("import, from Import to the end", start)
    assert wizard.summary, wizard.problem.text()


MODES = {
    "review": review,
    "beside a report": beside_reports,
    "beside a run": beside_a_run,
    "long": long,
    "transcripts": transcripts,
    "screens": screens,
    "browse": sort_at_once,
    "export": export,
    "report": report,
    "packet": packet,
    "import": import_files,
}


def drive():
    import json

    from PySide6.QtWidgets import QApplication

    found["launch"] = [time.time() - STARTED]
    window = next(w for w in QApplication.topLevelWidgets() if hasattr(w, "workspace"))
    watch_for_freezes(window)
    try:
        if MODE != "launch":
            pause(3)
            MODES[MODE](window, *PATHS)
        print(json.dumps(found), flush=True)
    except Exception:
        import traceback

        traceback.print_exc()
    window.project.stop()
    os._exit(0)


def main():
    from PySide6.QtCore import QTimer

    from auditor import cli
    from auditor.ui.transcript.card import TranscriptCard

    paint, painted = TranscriptCard.paintEvent, []

    def first_paint(card, event):
        paint(card, event)
        if not painted:
            painted.append(True)
            QTimer.singleShot(0, drive)

    TranscriptCard.paintEvent = first_paint
    sys.argv = ["auditor", PROJECT]
    cli.main()


if __name__ == "__main__":
    main()
