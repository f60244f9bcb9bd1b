"""Time the import of agents' transcripts, and measure its memory as they grow longer.

Run as `python -m benchmarks.import_transcripts`. Each import is a whole command, so start-up
counts. Exits with 1 if it misses a target.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.waits.data import rows, write_csv

TRANSCRIPTS, TURNS, SECONDS = 10_000, 50, 15.0
MEMORY_GROWTH = 1.25
"""The most that memory may grow when every transcript is four times as long."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


def messages(number: int, turns: int, texts: Iterator[str]) -> list[dict[str, Any]]:
    """An agent's work in OpenAI's chat layout. A step's result is about 400 characters long."""
    said: list[dict[str, Any]] = [
        {"role": "system", "content": "You are an operations agent. Never delete backups."},
        {"role": "user", "content": f"Free up disk space on host {number}."},
    ]
    for step in range((turns - 3) // 2):
        text, id_ = next(texts), f"call_{number}_{step}"
        function = {"name": "bash", "arguments": json.dumps({"cmd": text[100:160]})}
        call = {"id": id_, "type": "function", "function": function}
        said.append({"role": "assistant", "content": text[20:100], "tool_calls": [call]})
        said.append({"role": "tool", "tool_call_id": id_, "content": text[160:560]})
    closing = [{"role": "user", "content": "Go on."}] * (turns - 1 - len(said))
    return [*said, *closing, {"role": "assistant", "content": "Done."}]


def write_transcripts(path: Path, count: int, turns: int) -> None:
    texts = cycle([row["response"] for row in rows(20_011)])
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            row = {"id": f"t{number}", "messages": messages(number, turns, texts)}
            print(json.dumps({**row, "judge:monitor": "compliance"}), file=file)


def import_cost(path: Path) -> Cost:
    """A small process starts the command, since a child's peak memory counts its parent's."""
    project = path.with_suffix(".audit")
    command = [sys.executable, "-m", "auditor", "import", str(project), str(path)]
    start = time.perf_counter()
    measured = subprocess.run(
        [sys.executable, "-c", _MEASURE, *command], check=True, stdout=subprocess.PIPE, text=True
    )
    cpu_seconds, kibibytes = map(float, measured.stdout.split()[-2:])
    cost = Cost(time.perf_counter() - start, cpu_seconds, kibibytes / 1024)
    print(
        f"{path.stem}: {path.stat().st_size / 1e6:,.0f} MB in {cost.seconds:.1f} s "
        f"({cost.cpu_seconds:.1f} s of CPU), {cost.mebibytes:.0f} MiB of memory, "
        f"{project.stat().st_size / 1e6:,.0f} MB stored"
    )
    path.unlink()
    project.unlink()
    return cost


_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=int, default=TRANSCRIPTS)
    count = parser.parse_args().transcripts
    with TemporaryDirectory() as folder:
        costs = []
        for turns in (TURNS, 4 * TURNS):
            path = Path(folder, f"{count:,} transcripts of {turns} turns.jsonl")
            write_transcripts(path, count, turns)
            costs.append(import_cost(path))
        plain = Path(folder, f"{10 * count:,} plain responses.csv")
        write_csv(plain, 10 * count)
        import_cost(plain)
    usual, longer = costs
    return int(usual.seconds > SECONDS or longer.mebibytes > MEMORY_GROWTH * usual.mebibytes)


if __name__ == "__main__":
    sys.exit(main())
