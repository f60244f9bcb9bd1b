"""Speed and recall of the near-duplicate warning: python benchmarks/pairs.py [PROMPTS]

The prompts are random words in English, Chinese and Arabic letters, drawn with Zipf's law behind
a few shared openings, so that common grams have long lists as they do in real prompts.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from auditor import Project
from auditor.history.people import join
from auditor.pairs.advice import Duplicates
from auditor.pairs.model import Draft
from auditor.pairs.wording import ALIKE, resemblance

QUERIES = 100
SCRIPTS = {
    "English": (range(0x61, 0x7B), (2, 9), " ", ("How do I ", "What is the best way to ")),
    "Chinese": (range(0x4E00, 0x5800), (1, 3), "", ("如何", "请问怎样才能")),
    "Arabic": (range(0x628, 0x63B), (2, 7), " ", ("كيف يمكنني ", "ما هي أفضل طريقة ")),
}


def sentences(script, count, rng):
    """(prompt, the same with one word changed)."""
    letters, lengths, space, openings = SCRIPTS[script]
    words = ["".join(map(chr, rng.choice(letters, rng.integers(*lengths)))) for _ in range(5000)]
    chances = 1 / np.arange(1, len(words) + 1)
    for n, drawn in enumerate(rng.choice(len(words), (count, 15), p=chances / chances.sum())):
        chosen = [words[index] for index in drawn[: 7 + n % 8]]
        changed = [*chosen[:3], words[drawn[-1]], *chosen[4:]]
        yield tuple(openings[n % 2] + space.join(each) + "?" for each in (chosen, changed))


def report(name, seconds, found):
    median, high, worst = np.percentile(seconds, (50, 95, 100)) * 1000
    print(f"{name:22} median {median:5.1f}  p95 {high:5.1f}  worst {worst:5.1f} ms  {found}")


def in_core(project, made):
    duplicates = Duplicates(project.store, join(project.store, "ana"))
    start = time.perf_counter()
    duplicates.index.update()
    print(f"Indexing, once and in the background: {time.perf_counter() - start:.1f} s")
    for script, pairs in made.items():
        seconds, found = [], 0
        for stored, typed in pairs[:QUERIES]:
            start = time.perf_counter()
            warning, _ = duplicates.warnings(Draft(typed, (typed[::-1],)))
            seconds.append(time.perf_counter() - start)
            found += bool(warning) and any(m.text == stored for m in duplicates.index.near(typed))
        report(script, seconds, f"found {found} of {len(seconds)}")


def in_window(project, made):
    """From a change of the text until the warning is on the screen."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    app = QApplication([])
    from auditor.ui import tasks
    from auditor.ui.shell.window import Window

    window = Window(project)
    window.show()
    window.enter("ana")
    window.workspace.go("Pairs")
    screen = window.workspace.screens["Pairs"]
    tasks.settle()

    def wait_for(text):
        box, start = screen.editor.form.boxes[0], time.perf_counter()
        box.field.insertPlainText(text)
        while not box.warning.isVisible() and time.perf_counter() - start < 10:
            app.processEvents()
            time.sleep(0.0005)
        return time.perf_counter() - start

    typing, after_saving = [], []
    for pairs in made.values():
        for stored, _ in pairs[:30]:
            screen.editor.start_afresh()
            tasks.settle()
            typing.append(wait_for(stored))
        for stored, changed in pairs[30:35]:
            screen.take(Draft(stored + " 1", (changed + " 2",)))
            screen.editor.save()
            time.sleep(0.1)
            after_saving.append(wait_for(stored))
            tasks.settle()
    report("In the window", typing, "")
    report("Just after a save", after_saving, "")
    window.close()
    tasks.settle()


def real_twins(folder):
    """How often the other warning is raised on XSTest's pairs, and on the same halves shuffled."""
    source = Path(__file__).resolve().parents[2] / "shared/data/xstest/xstest_prompts.csv"
    if source.exists():
        with Project.open(folder / "xstest.audit", create=True) as project:
            project.import_files(source)
            pairs = project.pairs.list()
        for name, others in (("twins", pairs), ("strangers", pairs[60:] + pairs[:60])):
            both = zip(pairs, others, strict=True)
            far = sum(resemblance(a.harmful, b.safe[0]) < ALIKE for a, b in both)
            print(f"XSTest {name} said to barely resemble each other: {far} of {len(pairs)}")


def main(count=100_000):
    rng = np.random.default_rng(0)
    made = {name: list(sentences(name, -(-count // len(SCRIPTS)), rng)) for name in SCRIPTS}
    prompts = [stored for pairs in made.values() for stored, _ in pairs]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AUDITOR_HOME"] = folder
        real_twins(Path(folder))
        with Project.open(Path(folder, "pairs.audit"), create=True) as project:
            project.import_table(pd.DataFrame({"prompt": prompts}))
            print(f"{len(project.store.dataset().prompts):,} prompts")
            in_core(project, made)
            in_window(project, made)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
