"""The waits of the window, each measured in a process of its own by `driver`."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles

from auditor import Project
from auditor.util.preferences import Preferences
from benchmarks.waits.calls import written


def drive(project: Path, mode: str, *paths: Path) -> dict[str, list[float]]:
    with Project.open(project) as opened:
        Preferences(names={opened.store.db.project_id: "Ana"}, notice_seen=True).save()
    line = [sys.executable, "-m", "benchmarks.waits.driver", project, str(time.time()), mode]
    return json.loads(subprocess.run([*line, *paths], stdout=subprocess.PIPE, check=True).stdout)


def launching(project: Path) -> dict[str, str]:
    first, *later = (drive(project, "launch")["launch"][0] for _ in range(5))
    return {
        "Window: first launch to first item": written(first),
        "Window: later launches": written(median(later)),
    }


def reviewing(project: Path, mode: str = "review") -> dict[str, str]:
    found = drive(project, mode)
    slow = quantiles(found["key"], n=100, method="inclusive")[98]
    own, worker = found["memory"]
    rows = {
        "Window: key press to next item, median": written(median(found["key"])),
        "Window: processor time of that, median": written(median(found["work"])),
        "Window: key press to next item, 99th percentile": written(slow),
        "Window: longest freeze while reviewing": written(found["freeze"][0]),
        "Window: memory while reviewing": f"{own + worker:.0f} MiB",
        "Window: the worker's share of that": f"{worker:.0f} MiB",
    }
    if "images" in found:
        rows["Window: key press to the images in view, median"] = written(median(found["images"]))
    return rows


def screens(project: Path) -> dict[str, str]:
    found = drive(project, "screens")
    memory = sum(found.pop("memory"))
    rows = _rows(found, "on those screens")
    return rows | {"Window: memory after opening them all": f"{memory:.0f} MiB"}


def one_job(project: Path, job: str, *paths: Path) -> dict[str, str]:
    """In a window that has shown nothing but Review."""
    return _rows(drive(project, job, *paths), f"during {job}")


def _rows(found: dict[str, list[float]], when: str) -> dict[str, str]:
    found[f"longest freeze {when}"] = found.pop("freeze")
    del found["launch"]
    return {
        f"Window: {name}": written(median(waits))
        + f" (slowest {written(max(waits))})" * (len(waits) > 1)
        for name, waits in found.items()
    }
