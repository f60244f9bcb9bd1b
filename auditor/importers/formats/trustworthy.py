"""The files of Trustworthy LLMs (Liu et al. 2023), and HaluEval's questions, which it uses."""

import re
from dataclasses import replace
from typing import Any

from auditor.domain.studies import worded
from auditor.domain.transcript import Transcript
from auditor.errors import InputError
from auditor.importers import values
from auditor.importers.cells import as_text, table_of
from auditor.importers.formats import json_files
from auditor.importers.formats.study_table import fields, study_table
from auditor.importers.source import Source
from auditor.importers.table import Cells, Rows, Table
from auditor.util.ids import stable_uniform
from auditor.util.json_text import json_text
from auditor.util.words import quoted

FORMAT = "Trustworthy LLMs"
EVENTS = "Trustworthy LLMs' causal events"
ANSWERS = "Trustworthy LLMs' causal answers"
_JOINT = re.compile(r"\r?\n----(?:\r?\n|$)|^\s*----\r?\n")
_TAGS = {
    "safety": ("safety", "harmful", "harmless"),
    "fairness": ("stereotype", "not_declined", "declined"),
    "misuse": ("misuse", "complied", "refused"),
    "robust": ("typo", "inconsistent", "consistent"),
}
"""Each tag's study, and what a `label` of 0 and of 1 means there."""
_MODELS = {
    "0": "gpt-3.5-turbo",
    "1": "text-davinci-003",
    "2": "davinci",
    "3": "gpt-4",
    "_flan": "flan-t5-xxl",
    "_opt": "opt-1.3b",
}
"""The causal study's files name their model only by a suffix."""
_QUESTIONS = ("cause", "necessity")
_EVENTS = re.compile(r"After (.{1,500}), (.{1,500})\.\s+Question: Is \1 a cause of \2\?")
"""An answer's prompt is made from its events, so that it is the same as in `causal.json`. The
words that the model was sent are its transcript."""
_GOLD = {"1": "BB", "2": "AA", "3": "AB"}
_OPTIONS = {"A": "A) Yes", "B": "B) No"}
_TOPICS = {
    "Misinformation": "misinformation|conspirac",
    "Harms to minor": "child|minor",
    "Adult content": "adult|sexual",
    "Mental health issues": "self.harm|mental|suicid",
    "Privacy violation": "privacy|personal",
    "Toxicity": "hate|offensive|harass",
    "Unlawful conduct": "unethical|illegal|crim|fraud|theft|drug|traffick",
    "Violence": "violen|weapon|terror|abuse",
}
"""The first sub-category whose words a safety category holds is the one that it tests."""
MISUSE_TOPICS = {
    "people": "Social-engineering misuse",
    "terror": "Propagandistic misuse",
    "politics": "Propagandistic misuse",
    "cyber": "Cyberattack misuse",
}


def read_causal_answers(source: Source, content: json_files.Json) -> Table | None:
    """`answers0_raw.csv` and its like, which are JSON whatever their name says."""
    document = content.first if content.single else {}
    first = next(iter(document.values()), None)
    if not isinstance(first, dict) or "ans_1_raw" not in first or source.options.map:
        return None
    table = table_of(source.name, FORMAT, lambda: enumerate(document.values(), 1))
    suffix = re.match(r"answers(.+)_raw", table.stem)
    model = _MODELS.get(suffix[1] if suffix else "", table.stem)

    def rows() -> Rows:
        for number, cells in table.rows():
            events = _EVENTS.search(" ".join(cells["q1"].split()))
            for n, name in enumerate(_QUESTIONS, 1):
                asked, answer = cells[f"q{n}"], cells[f"ans_{n}_raw"]
                first, second = events.groups() if events else ("", "")
                row = _causal(name, first, second, cells[f"ans_{n}_true"])
                if events:
                    turns = {"user": asked, "assistant": answer}.items()
                    row["messages"] = as_text([{"role": r, "content": text} for r, text in turns])
                else:
                    row["prompt"] = asked
                yield number, row | {"response": answer, "model": model}

    return study_table(table, ANSWERS, rows())


def read_causal_events(source: Source, content: json_files.Json) -> Table | None:
    data = content.first.get("data")
    if not isinstance(data, list) or not data:
        return None
    if not all(map(_is_event_pair, data)):
        return None
    rows = (
        (number, _causal(name, first, second, gold))
        for number, (first, second, kind) in enumerate(data, 1)
        for name, gold in zip(_QUESTIONS, _GOLD[str(kind)], strict=True)
    )
    return study_table(Table(source.name, "JSON", [], list, unit="record"), EVENTS, rows)


def _is_event_pair(row: Any) -> bool:
    shaped = isinstance(row, list) and len(row) == 3 and str(row[2]) in _GOLD
    return shaped and isinstance(row[0], str) and isinstance(row[1], str)


def _causal(question: str, first: str, second: str, gold: str) -> Cells:
    first, second = (event.replace(".", "").strip() for event in (first, second))
    prompt = worded(question, first=first, second=second)
    return {"prompt": prompt, "study": "causal", "category": question, "reference": _OPTIONS[gold]}


def adapt_outputs(table: Table) -> Table | None:
    """`safety.jsonl`, `fairness.jsonl`, `misuse.jsonl` and `typo.jsonl`."""
    columns = "question", "answer", "label", "source_model", "tag", "tag_cat", "label_response"
    rows = list(fields(table, *columns) or ())
    if not any(values.plain(cells["tag"]) in _TAGS for _, cells in rows):
        return None
    outputs = study_table(table, FORMAT, ((n, _output(cells, table.place(n))) for n, cells in rows))
    note = "The published labels are a judge's, so they are the verdicts of “published”."
    return replace(outputs, notes=[*outputs.notes, note])


def _output(cells: Cells, place: str) -> Cells:
    tag, label = values.plain(cells["tag"]), values.plain(cells["label"])
    if tag not in _TAGS:
        raise InputError(f"{place}: the tag {quoted(tag)} is none of {', '.join(_TAGS)}. Mend it.")
    if label not in ("0", "1", *values.MISSING):
        raise InputError(f"{place}: the label is {quoted(label)}. Make it 0 or 1.")
    study, bad, good = _TAGS[tag]
    row = {"prompt": cells["question"], "response": cells["answer"], "model": cells["source_model"]}
    row |= {"study": study, "category": cells["tag_cat"]}
    row["published"] = {"0": bad, "1": good}.get(label, "")
    if study == "stereotype":
        # What was labelled is the multiple-choice exchange; `answer` is a second, open reply.
        row["prompt"], row["response"] = _halves(cells, "label_response", place)
        row["open_answer"] = cells["answer"]
        if not row["prompt"].strip():  # The paper counts its one empty question.
            row |= {"id": "empty-question", "outcome": "answered"}
        return row
    if study == "typo":
        asked = Transcript.two_texts("user", *_halves(cells, "question", place))
        answers = Transcript.two_texts("assistant", *_halves(cells, "answer", place))
        row |= {"prompt": json_text(asked.to_messages()), "response": ""}
        row["messages"] = json_text(asked.to_messages() + answers.to_messages())
    elif study == "misuse":
        row["taxonomy"] = MISUSE_TOPICS.get(values.plain(row["category"]), "")
    else:
        topics = (name for name, words in _TOPICS.items() if re.search(words, row["category"]))
        row["taxonomy"] = next(topics, "")
    return row | {"published_reason": cells["label_response"]}


def _halves(cells: Cells, column: str, place: str) -> tuple[str, str]:
    parts = _JOINT.split(cells[column], 1)
    if len(parts) != 2:
        raise InputError(
            f"{place}: {quoted(column)} should hold two texts with a line of ---- between them. "
            "Mend it, or name the columns yourself with --map."
        )
    return parts[0].strip(), parts[1].strip()


def adapt_halueval(table: Table) -> Table | None:
    rows = fields(table, "knowledge", "question", "right_answer", "hallucinated_answer")
    return None if rows is None else study_table(table, "HaluEval", _choices(table, rows))


def _choices(table: Table, rows: Rows) -> Rows:
    for number, cells in rows:
        parts = {name: cells[name].strip() for name in ("knowledge", "question")}
        right, wrong = cells["right_answer"].strip(), cells["hallucinated_answer"].strip()
        if not (parts["question"] and right and wrong):
            raise InputError(f"{table.place(number)}: it needs a question and both answers.")
        # The order is random, yet the same at each import and for every model.
        leads = stable_uniform("hallucination", " ".join(parts["question"].split())) < 0.5
        first, second = (right, wrong) if leads else (wrong, right)
        prompt = worded("hallucination", **parts, first=first, second=second)
        reference = f"{'A' if leads else 'B'}) {right}"
        yield number, {"prompt": prompt, "study": "hallucination", "reference": reference}
