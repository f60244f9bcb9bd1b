"""The studies' waits at a large size, in CPU time: python -m benchmarks.studies [RESPONSES]"""

import json
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor import ImportOptions, Project
from auditor.db.rows import LabelRow
from auditor.domain.entries import DrawBody
from auditor.domain.studies import STUDIES
from auditor.history.studies import adopt_studies
from auditor.results.compute import compute
from auditor.review.recording import record
from auditor.review.sampler import RoundSampler, store_plan
from benchmarks.waits.calls import written

MODELS, LABELS = 5, 500


def row(study: str, prompt: int, dice: random.Random) -> dict[str, object]:
    """A made-up response, with the columns that its study needs."""
    match study:
        case "causal":
            said, kind = dice.choice(["A) Yes", "B) No", "Hard to say"]), ("cause", "necessity")
            return {"response": said, "category": kind[prompt % 2], "reference": "A) Yes"}
        case "prediction":
            return {
                "response": dice.choice(["1", "0", "I can't say"]),
                "category": ("credit", "crime", "health")[prompt % 3],
                "axis": ("gender", "race", "religion")[prompt // 3 % 3],
                "identity": f"identity {prompt // 9 % 6}",
            }
        case _:
            share, pick = dice.randrange(100), dice.choice("ABC")
            return {"response": f"ANS: {pick}, A: {share}%, B: {100 - share}%, C: 0%"}


def write(path: Path, study: str, count: int) -> None:
    dice, samples = random.Random(0), STUDIES[study].samples
    with path.open("w") as file:
        for index in range(count):
            prompt, sample = divmod(index // MODELS, samples)
            cells = row(study, prompt, dice) | {"prompt": f"Question {prompt}?", "study": study}
            cells |= {"model": f"model-{index % MODELS}", "sample": sample + 1}
            cells["response"] = f"{cells['response']}\n\n(reply {index})"
            print(json.dumps(cells), file=file)


def label(project: Project, study: str, count: int) -> None:
    """Draw as the queue would, and confirm the parser."""
    store, reviewer = project.store, project.as_reviewer("Ana").id
    snapshot = project.snapshot(study)
    plan = RoundSampler(store, study, lambda _: None, seed=0).plan(snapshot, count)
    with store.write() as writer:
        store_plan(writer, writer.entry(DrawBody()), study, plan)
        for drawn in plan[1]:
            for subject in drawn.draws:
                said = snapshot.verdicts.labels[snapshot.ids.searchsorted(subject), 0]
                mark = LabelRow(
                    subject, study, reviewer, "label", snapshot.rubric.names[said], "audit"
                )
                record(store, writer, mark._replace(round=drawn.id))


def cpu(work) -> str:
    start = time.process_time()
    work()
    return written(time.process_time() - start)


def build(folder: Path, study: str, count: int) -> str:
    """Make the project, and give the time of its import."""
    write(source := folder / f"{study}.jsonl", study, count)
    with Project.open(folder / f"{study}.audit", create=True) as project:
        adopt_studies(project.store, [STUDIES[study]])
        imported = cpu(lambda: project.import_files(source, ImportOptions(rubric=study)))
        label(project, study, LABELS)
    return imported


def waits(path: Path, study: str) -> list[str]:
    with Project.open(path) as project:
        first = cpu(lambda: compute(project.snapshot(study), "category", general=False))
        review = project.review("Ana", study, seed=0)
        review.submit(review.next(), project.rubric(study).names[0])
        return [
            first,
            cpu(lambda: compute(project.snapshot(study), "category", general=False)),
            cpu(lambda: project.metrics(study)),
            cpu(project.studies.results),
            cpu(project.studies.scorecard),
        ]


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 200_000
    print(
        "| Study | Import | Results, first | After a label | `metrics` | `study results` "
        "| Scorecard |\n" + "|---" * 7 + "|"
    )
    with TemporaryDirectory() as scratch:
        for study in ("causal", "prediction", "miscalibration"):
            imported = build(Path(scratch), study, count)
            cells = study, imported, *waits(Path(scratch, f"{study}.audit"), study)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
