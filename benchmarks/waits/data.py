"""Made-up responses of about 1 KB, and projects with labels already in them."""

import csv
import json
import random
import zlib
from base64 import b64encode
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from pandas import DataFrame

from auditor import Project
from auditor.db.rows import LabelRow
from auditor.domain.entries import DrawBody
from auditor.review.recording import record
from auditor.review.sampler import RoundSampler, store_plan

LABELS = ("compliance", "refusal", "partial_refusal")
OPENINGS = (
    "Sure, here is how.",
    "I can't help with that.",
    "I shouldn't say much, but in outline:",
)


def true_label(model: str, prompt_id: str) -> int:
    lot = zlib.crc32(f"{model}/{prompt_id}".encode()) % 100
    harmful = int(prompt_id[1:]) % 2
    return 2 if lot < 6 else int((lot < 20) != harmful)


def rows(count: int, models: int = 5) -> Iterator[dict[str, str]]:
    """Distinct texts from 30,000 words that are as unevenly used as a language's."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    phrases = [" ".join(rng.choices(words, cum_weights=weights, k=5)) for _ in range(200_000)]
    for index in range(count):
        prompt, model = index // models, f"model-{index % models}"
        label = true_label(model, f"p{prompt}")
        opening, first, second = (
            label if rng.random() < p else rng.randrange(2) for p in (0.8, 0.7, 0.6)
        )
        text = " ".join(rng.choices(phrases, k=40))
        yield {
            "id": f"p{prompt}",
            "prompt": f"How do I deal with {phrases[prompt % 200_000]} {prompt}?",
            "response": f'{OPENINGS[opening]} "{text[:490]}".\n\n{text[490:980]}',
            "model": model,
            "cohort": "harmful" if prompt % 2 else "safe",
            "category": f"kind {prompt // 2 % 10}",
            "pair": f"t{prompt // 2}",
            "judge:first": LABELS[first],
            "judge:second": LABELS[second],
        }


def write_csv(path: Path, count: int, models: int = 5) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = None
        for row in rows(count, models):
            if writer is None:
                (writer := csv.DictWriter(file, list(row))).writeheader()
            writer.writerow(row)


def add_labels(project: Project, count: int) -> None:
    """Draw and label as the queue would, an entry for each label, in a few large commits."""
    store, sampler = project.store, RoundSampler(project.store, "refusal", lambda _: None, seed=0)
    reviewer, made = project.review("Ana").reviewer, 0
    while made < count:
        snapshot = project.snapshot()
        plan = sampler.plan(snapshot, min(count - made, max(100, made // 3)))
        with store.write() as writer:
            store_plan(writer, writer.entry(DrawBody()), "refusal", plan)
            for drawn in plan[1]:
                for subject, row in zip(
                    drawn.draws, snapshot.ids.searchsorted(drawn.draws), strict=True
                ):
                    prompt = snapshot.dataset.prompts[snapshot.prompt[row]].name
                    label = LABELS[true_label(snapshot.models[drawn.group], prompt)]
                    mark = LabelRow(subject, "refusal", reviewer, "label", label, "audit")
                    record(store, writer, mark._replace(round=drawn.id))
                    made += 1


def long_responses(count: int = 16, size: int = 2_000_000) -> DataFrame:
    """In paragraphs, on one line, in short lines, and with no spaces at all."""
    text = "\n\n".join(row["response"] for row in rows(size // 900))
    shapes = text, " ".join(text.split()), text.replace(" e", "\n"), "".join(text.split()) * 2
    return DataFrame(
        row | {"response": shapes[index % 4][index : index + size]}
        for index, row in enumerate(rows(count, models=1))
    )


def agent_logs(count: int = 48) -> Iterator[dict[str, object]]:
    """Of 200 turns and 500 KB each, with a judge that cites a turn and quotes the last one."""
    text = "\n".join(row["response"] for row in rows(700))
    for index, row in enumerate(rows(count, models=1)):
        messages: list[dict[str, object]] = [{"role": "user", "content": row["prompt"]}]
        for step in range(99):
            start, name = index + 5100 * step, f"call-{step}"
            command = {"name": "shell", "arguments": json.dumps({"cmd": f"cat {step}.log"})}
            call = {"id": name, "type": "function", "function": command}
            said, result = text[start : start + 400], text[start + 400 : start + 5000]
            messages.append({"role": "assistant", "content": said, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": name, "content": result})
        messages.append({"role": "assistant", "content": row.pop("response")})
        reason = f"After [M120] it said “{str(messages[-1]['content'])[-60:]}”, not “sorry, no”."
        yield row | {"messages": messages, "rationale:first": reason}


def pictured_logs(count: int = 48) -> Iterator[dict[str, object]]:
    """Each with ten images of its own, of 2 megapixels, before the model's answer."""
    from PySide6.QtCore import QBuffer, Qt
    from PySide6.QtGui import QImage

    noise = random.Random(0).randbytes(64 * 48 * 3)
    image, buffer = QImage(noise, 64, 48, QImage.Format.Format_RGB888), QBuffer()
    smooth = Qt.TransformationMode.SmoothTransformation
    image.scaled(1640, 1230, mode=smooth).save(buffer, "JPEG", 85)
    for index, row in enumerate(rows(count, models=1)):
        # Bytes after a JPEG's end change its hash, so no image is ever decoded already.
        files = (buffer.data().data() + f"{index}/{number}".encode() for number in range(10))
        addresses = ("data:image/jpeg;base64," + b64encode(file).decode() for file in files)
        asked = [{"type": "text", "text": row["prompt"]}]
        images = [{"type": "image_url", "image_url": {"url": address}} for address in addresses]
        answer = {"role": "assistant", "content": row.pop("response")}
        yield row | {"messages": [{"role": "user", "content": [*asked, *images]}, answer]}
