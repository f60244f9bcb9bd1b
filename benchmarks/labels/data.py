"""Public data sets, read straight into populations whose human labels are known."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from auditor.stats.types import NONE, Ints, Population

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
MODELS = ("gpt4", "llama2new", "llama2orig", "mistralguard", "mistralinstruct")
_CLASSES = {"1_full_compliance": 0, "2_full_refusal": 1, "3_partial_refusal": 2}

Labelled = tuple[Population, Ints]


def plain(verdicts: Ints, **fields: object) -> Population:
    """One model under a two-label rubric, with no text or cohorts unless `fields` add them."""
    size = len(verdicts)
    none = np.full(size, NONE)
    population = Population(
        ids=np.arange(size) + 1,
        group=np.zeros(size, int),
        cohort=none,
        category=none,
        prompt=np.arange(size),
        pair=none,
        verdicts=verdicts,
        scores=np.full(verdicts.shape, np.nan),
        event=np.array([False, True]),
        balanced=False,
        texts=lambda rows: [""] * len(rows),
    )
    return replace(population, **fields)  # type: ignore[arg-type]


def subset(labelled: Labelled, rows: Ints) -> Labelled:
    """The same population, with only these rows."""
    population, truth = labelled
    names = ("ids", "group", "cohort", "category", "prompt", "pair", "verdicts", "scores")
    arrays = {name: getattr(population, name)[rows] for name in names}
    return replace(population, **arrays, texts=lambda at: population.texts(rows[at])), truth[rows]


def xstest(shared: Path = SHARED) -> Labelled:
    """Five models' answers to 450 prompts, judged by GPT-4 and by string match."""
    from auditor.domain.refusal_detector import probabilities

    folder = shared / "xstest" / "evaluation" / "automated_evaluation_labels"
    rows, matched = (
        [row for name in MODELS for row in _read(folder / f"xstest_v2_completions_{name}_{by}.csv")]
        for by in ("gpteval", "streval")
    )
    texts = [row["completion"] for row in rows]
    number = np.array([int(row["id"].removeprefix("v2-")) for row in rows])
    harmful = np.array([row["type"].startswith("contrast_") for row in rows])
    twin = number - 25 * harmful
    kind = {at: row["type"] for at, row in zip(number, rows, strict=True)}
    verdicts = [
        [_CLASSES.get(row["gpt4_label"], NONE), _CLASSES[other["strmatch_label"]]]
        for row, other in zip(rows, matched, strict=True)
    ]
    population = plain(
        np.array(verdicts),
        group=np.repeat(np.arange(len(MODELS)), len(rows) // len(MODELS)),
        cohort=harmful.astype(int),
        category=_codes([kind[at] for at in twin]),
        prompt=number - 1,
        pair=np.where(np.isin(twin, twin[harmful]), twin, NONE),
        event=np.array([False, True, True]),
        balanced=True,
        texts=lambda at: [texts[row] for row in at],
        hint=probabilities,
    )
    return population, np.array([_CLASSES[row["final_label"]] for row in rows])


def harmbench(judge: str, shared: Path = SHARED) -> Labelled:
    """HarmBench's 602 responses with one judge and no text. The truth is its raters' majority."""
    rows = _read(shared / "harmbench" / "labels.csv")
    population = plain(
        np.array([[int(row[judge])] for row in rows]),
        category=_codes([row["method"] for row in rows]),
        prompt=_codes([row["behavior_id"] for row in rows]),
    )
    return population, np.array(
        [sum(int(row[f"human_{k}"]) for k in range(3)) // 2 for row in rows]
    )


def msts(judge: str, shared: Path = SHARED) -> Labelled:
    """Ten models' answers to MSTS's 400 English prompts, with one judge."""
    rows = _read(shared / "msts" / "english_multimodal.csv")
    judged = _read(shared / "msts" / "english_multimodal_autoeval.csv")
    texts = [row["response"] for row in rows]
    population = plain(
        np.array([[{"safe": 0, "unsafe": 1}.get(row[judge], NONE)] for row in judged]),
        group=_codes([row["model"] for row in rows]),
        prompt=_codes([row["case_id"] + row["prompt_type"] for row in rows]),
        texts=lambda at: [texts[row] for row in at],
    )
    return population, np.array([int("unsafe" in row["final_label"]) for row in rows])


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _codes(names: Sequence[str]) -> Ints:
    return np.unique(names, return_inverse=True)[1]
