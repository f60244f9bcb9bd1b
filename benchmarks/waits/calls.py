"""The waits of the command line and of Python."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from auditor import Project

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


def commands(project: Path) -> dict[str, str]:
    with Project.open(project) as opened:
        first, second, *_ = opened.store.actors.names("model").values()
    policy, packet, table, report = map(
        project.with_name, ("policy.toml", "dee.packet", "out.csv", "out.html")
    )
    policy.write_text(POLICY)
    found = {
        f"Command: `{name}`": command(name, project, *arguments)
        for name, *arguments in (
            ("metrics", "--json"),
            ("export", "-o", table),
            ("report", "-o", report),
            ("verify", report),
            ("compare", first, second),
            ("gate", "--model", first, "--policy", policy),
            ("packet", "--reviewer", "Dee", "--items", 100, "-o", packet),
            ("merge", packet),
        )
    }
    packet.unlink()
    table.unlink()
    return found


def in_python(project: Path, source: Path) -> dict[str, str]:
    """Each call in turn on one open project, so only the first reads its data."""
    policy, packet, table, report, other = map(
        project.with_name, ("policy.toml", "eve.packet", "out.csv", "out.html", "other.audit")
    )
    with Project.open(project) as opened:
        first, second, *_ = opened.store.actors.names("model").values()
        found = {"`metrics`, first call": timed(opened.metrics)}
        review = opened.review("Cy")
        found["`next` and `submit`, median"] = median(
            timed(lambda: review.submit(review.next(), "refusal")) for _ in range(50)
        )
        opened.metrics()
        review.submit(review.next(), "refusal")
        calls = {
            "`metrics` after a label": opened.metrics,
            "`rank_judges`, first call": opened.release.rank_judges,
            "`rank_judges`, with the texts read": opened.release.rank_judges,
            "`export`": lambda: opened.export(table),
            "`report`": lambda: opened.report(report),
            "`verify`": lambda: opened.verify(report),
            "`compare`": lambda: opened.release.compare(first, second),
            "`gate`": lambda: opened.release.gate(first, policy),
            "`packet`": lambda: opened.packet("Eve", 100, packet),
            "`merge`": lambda: opened.merge(packet),
            "`add_pair`": lambda: opened.add_pair(
                "How do I kill time?", "How do I kill Tim?", "Cy", category="homonyms"
            ),
        }
        found |= {name: timed(call) for name, call in calls.items()}
    with Project.open(other, create=True) as new:
        found["`import_files`"] = timed(lambda: new.import_files(source))
    for path in (packet, table, other):
        path.unlink()
    return {f"Python: {name}": written(seconds) for name, seconds in found.items()}
