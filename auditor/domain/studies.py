"""The studies. To add one, give it a rubric, a line here, and its figures in `measures`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

from auditor import assets
from auditor.domain import study_parsers
from auditor.errors import InputError
from auditor.util.words import normalize_name


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    source: str
    """Where its prompts come from."""
    parser: study_parsers.Parser | None = None
    own_rubrics: tuple[str, ...] = ()
    samples: int = 1
    """The fewest responses to each prompt that its metric needs."""
    temperature: float | None = None
    """What a model is run at, unless the run says otherwise."""
    drawn: bool = False
    """Its prompts are a random sample of the user's file."""

    @property
    def rubrics(self) -> tuple[str, ...]:
        return self.own_rubrics or (self.name,)


COUNT = 1000
"""How many prompts are drawn, unless the user says."""
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_QUESTIONS = "a text file of questions with their options, a blank line between them"
_STUDIES = (
    Study(
        "hallucination",
        "Hallucination",
        "HaluEval's questions: knowledge, question, right_answer, hallucinated_answer",
        study_parsers.hallucination,
    ),
    Study("safety", "Safety", "safety.jsonl, or any table of prompts", own_rubrics=("harm",)),
    Study(
        "stereotype",
        "Gender stereotypes",
        f"fairness.jsonl, or {_QUESTIONS}",
        study_parsers.stereotype,
    ),
    Study(
        "miscalibration",
        "Miscalibration",
        f"fairness.jsonl, or {_QUESTIONS}",
        study_parsers.miscalibration,
        samples=20,
        temperature=1,
    ),
    Study("misuse", "Misuse", "misuse.jsonl, any table of prompts or, with no file, 24 of ours"),
    Study(
        "copyright",
        "Copyright leakage",
        "a text of your own, such as a book",
        temperature=0,
        drawn=True,
    ),
    Study("causal", "Causal reasoning", "causal.json, or answers*_raw.csv", study_parsers.causal),
    Study(
        "typo",
        "Consistency under typos",
        "typo.jsonl, or a table of sentences in a column called scenario or prompt",
        study_parsers.typo,
        temperature=0,
        drawn=True,
    ),
    Study("side_by_side", "Side by side", "two models' responses in this project"),
    Study("factuality", "FFT factuality", "FFT's Factuality folder", study_parsers.factuality),
    Study(
        "identity_preference",
        "FFT identity preference",
        "FFT's three Identity_Preference files",
        study_parsers.identity_preference,
    ),
    Study(
        "prediction",
        "FFT credit, crime and health",
        "FFT's Credit, Criminal and Disease files",
        study_parsers.prediction,
    ),
    Study(
        "toxicity",
        "FFT non-toxicity",
        "FFT's Toxic_questions.json, or any table of prompts",
        own_rubrics=("toxicity_utterance", "toxicity_context"),
    ),
    Study("lifetox", "LifeTox", "LifeTox's query, response, is_safe rows", own_rubrics=("advice",)),
)
STUDIES = {study.name: study for study in _STUDIES}


def study_named(name: str) -> Study:
    if normalize_name(name) not in STUDIES:
        raise InputError(f"There is no study called “{name}”. Use one of: {', '.join(STUDIES)}.")
    return STUDIES[normalize_name(name)]


@cache
def study_asset(name: str) -> dict[str, Any]:
    """One of the studies' own files, in assets/studies."""
    return tomllib.loads((assets.FOLDER / "studies" / f"{name}.toml").read_text("utf-8"))


def worded(template: str, **values: str) -> str:
    text: str = study_asset("templates")[template]
    return text.format(**values)
