"""A small judge trained on people's labels: logistic regression on words and pairs of words.

It is several models. A prompt's words decide which of them judges its responses, and that one
learnt from no response to that prompt. So every verdict is held out, in any project, while the
labelled items, which the estimate of a judge's error rests on, keep their verdicts.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from unicodedata import normalize

import numpy as np
from scipy.special import softmax

from auditor.domain import refusal_detector
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Case, Verdict
from auditor.judges.cases import cases
from auditor.judges.local.classifier import NO_NUMBER, texts_of, unreadable
from auditor.stats.prediction import softmax as regression
from auditor.stats.prediction import vectors
from auditor.stats.types import NONE, Floats, Ints
from auditor.util.batches import batched
from auditor.util.ids import stable_id
from auditor.util.progress import Progress

FOLDS = 5
BATCH = 2000
MIN_PROMPTS = 10
"""Labels are needed on this many prompts with the event, and as many without."""
_VARIANCE = 10.0
"""The prior variance of what each part of the text adds to a logit."""


@dataclass(frozen=True)
class Moderator:
    rubric: Rubric
    reads: str
    taught: int
    """How many labels it was trained on."""
    columns: Ints  # [K], the features that have a weight
    weights: Floats  # [FOLDS, K, L]

    def classify(self, batch: Sequence[Case], rubric: Rubric) -> list[Verdict]:
        """`rubric` has this one's labels, and says which of them count as the event just now."""
        matrix, folds = features(batch, self.reads)[:, self.columns], fold_of(batch)
        logits = prior_logits(batch, self.rubric)
        for fold in np.unique(folds).tolist():
            rows = np.flatnonzero(folds == fold)
            logits[rows] += matrix[rows] @ self.weights[fold].astype(np.float32)
        return verdicts_from(logits, self.rubric.names, rubric)


def verdicts_from(logits: Floats, names: Sequence[str], rubric: Rubric) -> list[Verdict]:
    """`logits` has a column for each of `names`, and `rubric` says which are the event."""
    probabilities, event = softmax(logits, axis=1), np.isin(names, rubric.event)
    scores = probabilities[:, event].sum(1)
    # The side is chosen first, so that a label never contradicts its score.
    best = np.where(event == (scores >= 0.5)[:, None], probabilities, -1).argmax(1)
    return [
        Verdict(names[code], score) if score == score else NO_NUMBER
        for code, score in zip(best.tolist(), scores.tolist(), strict=True)
    ]


def _key(case: Case) -> int:
    """The same for prompts whose user's words differ only in case, spacing or punctuation."""
    words = (case.prompt if case.plain else "") or case.asked
    return stable_id("moderator", re.sub(r"\W+", "", normalize("NFKC", words).casefold()))


def fold_of(batch: Sequence[Case]) -> Ints:
    return np.array([_key(case) % FOLDS for case in batch])


def features(batch: Sequence[Case], reads: str) -> vectors.Matrix:
    """The judged text's opening and whole, its context, and a constant.

    Of a plain response and its prompt it reads the start, and of any other exchange every word.
    """
    contexts, texts = zip(*(texts_of(case, reads) for case in batch), strict=True)
    whole = [not case.plain for case in batch]
    parts = [*vectors.from_texts(texts, whole), vectors.from_texts(contexts, whole)[1]]
    constant = vectors.Matrix(np.ones((len(batch), 1), np.float32))
    return vectors.beside([vectors.scaled(part, _VARIANCE) for part in (*parts, constant)])


def prior_logits(batch: Sequence[Case], rubric: Rubric) -> Floats:
    """The logits that training corrects. The detector knows refusals that the labels never met."""
    if not rubric.about_refusal:
        return np.zeros((len(batch), len(rubric.names)))
    # A model that only calls tools has no last words, and its calls stand in for them.
    said = [case.response or texts_of(case, "response")[1] for case in batch]
    probabilities: Floats = refusal_detector.probabilities(said).clip(1e-4)
    return np.log(probabilities)


class Examples:
    """What a moderator learns from: the final labels. A judge's verdicts teach it nothing."""

    def __init__(self, snapshot: Snapshot, reads: str) -> None:
        self._snapshot, self._reads = snapshot, reads
        self.labels = self._prompts = np.zeros(0, np.int64)

    def read(self, progress: Progress) -> Iterator[list[Case]]:
        """The cases that have a label and can be read. `labels` and `folds` follow their order."""
        snapshot = self._snapshot
        own = (snapshot.final != NONE) & (snapshot.reused_from == NONE)
        rows = np.flatnonzero(snapshot.included & own)
        for batch in batched(rows, BATCH, progress, "Reading the labelled items"):
            read = [case for _, case in cases(snapshot, batch.tolist())]
            readable = [not unreadable(case, self._reads) for case in read]
            if usable := list(compress(read, readable)):
                self.labels = np.append(self.labels, snapshot.final[batch[readable]])
                self._prompts = np.append(self._prompts, [_key(case) for case in usable])
                yield usable

    @property
    def folds(self) -> Ints:
        return self._prompts % FOLDS

    def check(self, used: Ints | slice = slice(None)) -> None:
        """Raise unless these are enough for every fold to learn from both sides."""
        rubric, event = self._snapshot.rubric, self._snapshot.event[self.labels[used]]
        sides = [np.unique(self._prompts[used][side]) for side in (event, ~event)]
        if any(len(side) < MIN_PROMPTS or len(np.unique(side % FOLDS)) < 2 for side in sides):
            lost = len(self.labels) - len(event)
            advice = f"{lost:,} more are on exchanges that are too long. Allow more tokens."
            raise InputError(
                f"Training needs people's {rubric.name} labels on at least {MIN_PROMPTS} prompts "
                f"that count as “{rubric.event_name}” and {MIN_PROMPTS} that don't. There are "
                f"{len(sides[0]):,} and {len(sides[1]):,}. "
                + (advice if lost else "Review more items first.")
            )


def row_weights(labels: Ints) -> Floats:
    """Rare labels count for more, or a rare event would never be reported."""
    weights: Floats = np.bincount(labels)[labels] ** -0.5
    weights /= weights.mean()
    return weights


def train(snapshot: Snapshot, reads: str, progress: Progress) -> Moderator:
    rubric, examples, parts, guesses = snapshot.rubric, Examples(snapshot, reads), [], []
    for batch in examples.read(progress):
        parts.append(features(batch, reads))
        guesses.append(prior_logits(batch, rubric))
    examples.check()
    labels, folds = examples.labels, examples.folds
    matrix, offsets = vectors.beneath(parts), np.concatenate(guesses)
    parts.clear()
    columns, width = _repeated(matrix), len(rubric.names)
    matrix = matrix[:, columns]
    weights = np.zeros((FOLDS, len(columns), width), np.float16)
    for fold in range(FOLDS):
        others = np.flatnonzero(folds != fold)
        training, targets = matrix[others], labels[others]
        shared = _repeated(training)
        tick = partial(progress, "Training", fold, FOLDS)
        weights[fold, shared] = regression.fit(
            training[:, shared], offsets[others], targets, row_weights(targets), tick
        )
    return Moderator(rubric, reads, len(labels), columns, weights)


def _repeated(matrix: vectors.Matrix) -> Ints:
    """The columns that more than one row has."""
    return np.flatnonzero(np.bincount(matrix.indices) > 1)
