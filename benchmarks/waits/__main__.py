"""Times every wait at each size, and prints Markdown tables.

Run as `python -m benchmarks.waits [CASE...]` on a display, or under `xvfb-run -a`. A case is
`xstest`, a number of responses, or a `.audit` file of them, which is copied and not imported again.
`busy` is 100,000 responses from 50 models with 50,000 labels, `long` a few responses of 2 MB, and
`transcripts` agents' logs of 200 turns or with ten images.
"""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor import Project
from benchmarks.waits import calls, data, peers, windows

CASES = ["xstest", "2250", "100000", "1000000", "busy", "long", "transcripts"]
JOBS = [
    *("launch", "review", "screens", "browse"),
    *("import", "export", "xlsx", "metrics", "report", "release", "packet", "pairs"),
]
XSTEST = peers.SHARED / "data" / "xstest"
Columns = dict[str, dict[str, str]]


def sized(case: str, folder: Path, jobs: calls.Jobs) -> Columns:
    project, other, found = folder / "work.audit", folder / "other.audit", {}
    project.unlink(missing_ok=True)
    if case.endswith(".audit"):
        source = None
        shutil.copy(case, project)
    else:
        source = XSTEST if case == "xstest" else folder / f"{case}.csv"
        if not source.exists():
            data.write_csv(source, int(case))
        found["Command: `import`"] = calls.command("import", project, source, "--fresh")
    for job, measure in (("launch", windows.launching), ("review", windows.reviewing)):
        found |= measure(project) if job in jobs else {}
    with Project.open(project) as opened:
        if not opened.store.labels("refusal").finals:  # The other waits are of an audit under way.
            data.add_labels(opened, 200)
    # First, so that no order by text is in the cache yet.
    found |= windows.one_job(project, "browse") if "browse" in jobs else {}
    found |= windows.screens(project) if "screens" in jobs else {}
    for job in ("export", "report", "packet"):
        found |= windows.one_job(project, job) if job in jobs else {}
    found |= calls.commands(project, jobs) | calls.in_python(project, jobs)
    found |= calls.uncached(project, jobs)
    if source and "import" in jobs:
        found |= windows.one_job(project, "import", source, other)
        other.unlink()
        found |= calls.importing(source, other)
    return {case: found}


def busy(folder: Path) -> Columns:
    source, kept = folder / "busy.csv", folder / "busy.audit"
    if not kept.exists():
        data.write_csv(source, 100_000, models=50)
        with Project.open(kept, create=True) as made:
            made.import_files(source)
            data.add_labels(made, 50_000)
    return {
        f"busy, {mode}": windows.reviewing(shutil.copy(kept, folder / f"{mode}.audit"), mode)
        for mode in ("beside a report", "beside a run")
    }


def long(folder: Path) -> Columns:
    (project := folder / "work.audit").unlink(missing_ok=True)
    with Project.open(project, create=True) as made:
        made.import_table(data.long_responses())
    return {"2 MB responses": windows.reviewing(project, "long")}


def transcripts(folder: Path) -> Columns:
    columns = {}
    for name, rows in (("200 turns, 500 KB", data.agent_logs), ("ten images", data.pictured_logs)):
        (project := folder / "work.audit").unlink(missing_ok=True)
        with (source := folder / "logs.jsonl").open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows())
        with Project.open(project, create=True) as made:
            made.import_files(source)
        columns[name] = windows.reviewing(project, "transcripts")
    return columns


def table(columns: Columns) -> None:
    print("\n| Wait |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns.values()), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS, help="the jobs to time")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the data between runs")
    parser.add_argument("--peers", type=Path, help=peers.__doc__)
    options = parser.parse_args()
    columns: Columns = {}
    with TemporaryDirectory() as scratch:
        os.environ["AUDITOR_HOME"] = scratch
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for case in options.cases:
            special = {"busy": busy, "long": long, "transcripts": transcripts}.get(case)
            found = special(folder) if special else sized(case, folder, options.only)
            print(json.dumps(found), file=sys.stderr, flush=True)
            columns |= found
    table(columns)
    if options.peers:
        table(peers.measure(options.peers, [size for size in peers.SIZES if size in columns]))


if __name__ == "__main__":
    main()
