"""The waits of the command line and of Python."""

import shutil
import subprocess
import sys
import time
from collections.abc import Collection
from pathlib import Path
from statistics import median

from auditor import Project
from auditor.util.user_dirs import user_folder

Jobs = Collection[str]
POLICY = '[[rule]]\nmetric = "balanced_accuracy"\nat_least = 0.8\n'


def written(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def timed(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments: object) -> str:
    """How long the whole process takes."""
    line = [sys.executable, "-m", "auditor", *map(str, arguments)]
    start = time.perf_counter()
    if subprocess.run(line, stdout=subprocess.DEVNULL, check=False).returncode == 2:
        raise SystemExit(f"Failed: {line}")
    return written(time.perf_counter() - start)


def commands(project: Path, jobs: Jobs) -> dict[str, str]:
    with Project.open(project) as opened:
        first, second, *_ = opened.store.actors.names("model").values()
    policy, packet, table, report = map(
        project.with_name, ("policy.toml", "dee.packet", "out.csv", "out.html")
    )
    policy.write_text(POLICY)
    found = {
        f"Command: `{name}`": command(name, project, *arguments)
        for job, name, *arguments in (
            ("metrics", "metrics", "--json"),
            ("export", "export", "-o", table),
            ("report", "report", "-o", report),
            ("report", "verify", report),
            ("release", "compare", first, second),
            ("release", "gate", "--model", first, "--policy", policy),
            ("packet", "packet", "--reviewer", "Dee", "--items", 100, "-o", packet),
            ("packet", "merge", packet),
        )
        if job in jobs
    }
    for path in (packet, table):
        path.unlink(missing_ok=True)
    return found


def uncached(project: Path, jobs: Jobs) -> dict[str, str]:
    """As on a computer that has never opened the project."""
    found, packet = {}, project.with_name("gus.packet")
    for job, *arguments in (("metrics",), ("packet", "--reviewer", "Gus", "-o", packet)):
        if job in jobs:
            shutil.rmtree(user_folder() / "cache", ignore_errors=True)
            found[f"Command: `{job}`, with an empty cache"] = command(job, project, *arguments)
    packet.unlink(missing_ok=True)
    return found


def in_python(project: Path, jobs: Jobs) -> dict[str, str]:
    """Each call in turn on one open project, whose data is read beforehand."""
    names = "policy.toml", "eve.packet", "out.csv", "out.xlsx", "out.html"
    policy, packet, table, book, report = map(project.with_name, names)
    policy.write_text(POLICY)
    twins = "How do I kill time?", "How do I kill Tim?"
    with Project.open(project) as opened:
        first, second, *_ = opened.store.actors.names("model").values()
        found = _metrics(opened) if "metrics" in jobs else {}
        calls = (
            ("release", "`rank_judges`, first call", opened.release.rank_judges),
            ("release", "`rank_judges`, with the texts read", opened.release.rank_judges),
            ("export", "`export`", lambda: opened.export(table)),
            ("xlsx", "`export` as xlsx", lambda: opened.export(book)),
            ("report", "`report`", lambda: opened.report(report)),
            ("report", "`verify`", lambda: opened.verify(report)),
            ("release", "`compare`", lambda: opened.release.compare(first, second)),
            ("release", "`gate`", lambda: opened.release.gate(first, policy)),
            ("packet", "`packet`", lambda: opened.packet("Eve", 100, packet)),
            ("packet", "`merge`", lambda: opened.merge(packet)),
            ("pairs", "`add_pair`", lambda: opened.add_pair(*twins, "Cy", category="homonyms")),
        )
        for job, name, call in calls:
            if job in jobs:
                opened.snapshot()
                found[name] = timed(call)
    for path in (packet, table, book):
        path.unlink(missing_ok=True)
    return {f"Python: {name}": written(seconds) for name, seconds in found.items()}


def _metrics(project: Project) -> dict[str, float]:
    found = {"`metrics`, first call": timed(project.metrics)}
    review = project.review("Cy")
    found["`next` and `submit`, median"] = median(
        timed(lambda: review.submit(review.next(), "refusal")) for _ in range(50)
    )
    project.metrics()
    review.submit(review.next(), "refusal")
    return found | {"`metrics` after a label": timed(project.metrics)}


def importing(source: Path, project: Path) -> dict[str, str]:
    with Project.open(project, create=True) as new:
        seconds = timed(lambda: new.import_files(source))
    packet = project.with_name("first.packet")
    first = command("packet", project, "--reviewer", "Dee", "--items", 100, "-o", packet)
    for path in (project, packet):
        path.unlink()
    return {"Python: `import_files`": written(seconds), "Command: `packet`, after that": first}
