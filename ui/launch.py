"""Starting the window."""

import gc
import signal
import sys
from contextlib import suppress

from auditor.errors import AuditorError
from auditor.ui import collector, system
from auditor.util import waiting


def launch(location: str | None, demo: bool = False, errors_in_window: bool = False) -> int:
    """Run the window until it is closed.

    A project that can't be opened raises before anything shows, unless `errors_in_window`.
    """
    gc.disable()  # Starting makes many objects and no garbage.
    try:
        system.check()
        from auditor.project import Project
        from auditor.ui.problems import show_problem
        from auditor.ui.shell.application import Application
        from auditor.ui.shell.busy import open_if_free, show_wait
        from auditor.ui.shell.window import Window

        wanted = Project.demo_path() if demo else location
        project = None
        # Where the first try fails, the window's own says why.
        with suppress(*[AuditorError] * errors_in_window):
            project = open_if_free(wanted) if wanted else None
        app = Application()
        window = Window(project)
        window.show_as_last_time()
        waiting.listener.set(show_wait)
        gc.freeze()
    finally:
        gc.enable()
    app.file_opened.connect(window.open)
    if wanted and not project:
        window.open(wanted)
    # Background work must hand the interpreter back to a key press within a fraction of a frame.
    sys.setswitchinterval(0.0002)
    collector.keep_passes_short()
    sys.excepthook = lambda _, error, __: show_problem(window, error)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Every label is on disk, so this loses nothing.
    return app.exec()
