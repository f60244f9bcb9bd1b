"""Keeping Python's garbage collector from stalling the window.

A full pass visits every row that a large project has in memory, and stops all threads meanwhile.
"""

import gc
import time

_SLOW_SECONDS = 0.015
_SLOW_OBJECTS = 100_000


def keep_passes_short() -> None:
    """What survives a slow pass is left out of later ones.

    So is the backlog of new objects from work that paused the collector, such as a large import.
    """
    began = 0.0

    def note(phase: str, facts: dict[str, int]) -> None:
        nonlocal began
        if phase == "start":
            if gc.get_count()[0] > _SLOW_OBJECTS:
                gc.freeze()
            began = time.perf_counter()
        elif facts["generation"] == 2 and time.perf_counter() - began > _SLOW_SECONDS:
            gc.freeze()

    gc.callbacks.append(note)


def unfreeze() -> None:
    """Call when a project closes: much of what was left out is now garbage."""
    gc.unfreeze()
