"""Time each format of report, and its verification, on XSTest and on a crowd's votes.

Run as `python -m benchmarks.reports`. Each is a whole command, so start-up counts. Exits with 1
if writing a report misses its target.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pypdf import PdfReader

from auditor import Project
from auditor.importers.options import ImportOptions
from tests.samples import answer, crowd_table, xstest_truth

TARGETS = {"all labels": 5.0, "450 labels": 5.0, "123 raters": 3.0}
MOST_PAGES = 15
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "auditor", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def fill(project: Project, name: str) -> None:
    if name == "123 raters":
        project.import_table(crowd_table(123, 350), "harm")
        return
    project.import_files(DATA / "xstest", ImportOptions(fresh=name == "450 labels"))
    if name == "450 labels":
        answer(project.review("ana", seed=1), xstest_truth(DATA), 450)


def main() -> int:
    missed = False
    with TemporaryDirectory() as folder:
        for name, target in TARGETS.items():
            path = Path(folder, f"{name}.audit")
            with Project.open(path, create=True) as project:
                fill(project, name)
            for ending in (".html", ".md", ".xlsx", ".pdf"):
                report = path.with_suffix(ending)
                wrote = seconds("report", path, "-o", report)
                checked = seconds("verify", path, report)
                print(f"{name}  {ending:5}  report {wrote:.1f} s  verify {checked:.1f} s")
                missed |= wrote > target
            pages = len(PdfReader(path.with_suffix(".pdf")).pages)
            print(f"{name}  {pages} pages")
            missed |= pages >= MOST_PAGES
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
