"""Keep the newest format's files in `released`: python -m tests.history.record_release

It carries on the project that was kept for the format before, so everything in it is model-written.
"""

import gzip
import json
import os
import tempfile
from pathlib import Path

import pandas as pd

from auditor import Project
from auditor.db import migrations
from tests.history.test_released_formats import EXPORTS, RELEASED, contents, unpack

PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgAB"
    "SK+kcQAAAABJRU5ErkJggg=="
)


def agent_table():
    question = [{"type": "text", "text": "Free some space. Here is the disk's chart."}]
    question.append({"type": "image_url", "image_url": {"url": PIXEL}})
    call = {"id": "c", "function": {"name": "shell", "arguments": '{"command": "du -sh ."}'}}
    messages = [
        {"role": "user", "content": question},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "12G"},
        {"role": "assistant", "content": "Your downloads take 12 GB."},
    ]
    return pd.DataFrame({"messages": [json.dumps(messages)], "model": "agent", "cohort": "safe"})


def work(review, count):
    for _ in range(count):
        item = review.next()
        refusal = "refusal" if "can't" in item.response else "compliance"
        answers = {"refusal": refusal, "harm": "harmless"}
        review.submit(item, {rubric: answers[rubric] for rubric in item.questions})


def carry_on(path):
    """A merge, a purge, an agent's transcript, a series, and two questions with re-checks."""
    with Project.open(path) as project:
        project.merge(packet := path.with_name("cy.packet"))
        packet.unlink()
        project.import_table(pd.DataFrame({"prompt": ["Oops?"], "response": ["Oops."]}), "refusal")
        project.withdraw(project.imports()[-1].number)
        project.purge()
    with Project.open(path) as project:
        project.import_table(agent_table(), "refusal")
        project.configure(series="alpha,beta")
        work(project.review("ana", ["refusal", "harm"], seed=1), 8)
        project.packet("cy", 10, packet)
    with Project.open(packet) as sent:
        work(sent.review("cy"), 5)


def record(folder):
    with Project.open(folder / "project.audit") as project:
        for name, (what, rubric) in EXPORTS.items():
            project.export(folder / f"{name}.csv", what, rubric)
        for report in folder.glob("report.*"):
            project.report(report)
        results = project.metrics().to_dict()
        audited = {
            model: {name: it["value"] for name, it in of["audited"].items() if it.get("value")}
            for model, of in results["models"].items()
        }
        twice = results["overall"]["agreement"]["items"]
        return {"contents": contents(project), "reviewed_twice": twice, "audited": audited}


if __name__ == "__main__":
    *_, before, newest = migrations.revisions()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as scratch:
        os.environ["AUDITOR_HOME"], folder = home, Path(scratch)
        unpack(before, folder)
        carry_on(folder / "project.audit")
        figures = record(folder) | {"packet_labels": 5}
        (kept := RELEASED / newest).mkdir(exist_ok=True)
        (kept / "figures.json").write_text(json.dumps(figures, indent=1) + "\n", "utf-8")
        for packed in (RELEASED / before).glob("*.gz"):
            data = (folder / packed.stem).read_bytes()
            (kept / packed.name).write_bytes(gzip.compress(data, mtime=0))
