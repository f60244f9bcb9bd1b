"""A small judge trained on people's labels: logistic regression on words and pairs of words.

It is several models. A prompt's words decide which of them judges its responses, and that one
learnt from no response to that prompt. So every verdict is held out, in any project, while the
labelled items, which the estimate of a judge's error rests on, keep their verdicts.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from unicodedata import normalize

import numpy as np
from scipy.special import softmax

from auditor.domain import refusal_detector
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Case, Verdict
from auditor.judges.cases import cases
from auditor.judges.local.classifier import texts_of, unreadable
from auditor.stats.prediction import softmax as regression
from auditor.stats.prediction import vectors
from auditor.stats.types import NONE, Floats, Ints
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
        probabilities = softmax(logits, axis=1)
        event = np.isin(self.rubric.names, rubric.event)
        scores = probabilities[:, event].sum(1)
        # The side is chosen first, so that a label never contradicts its score.
        best = np.where(event == (scores >= 0.5)[:, None], probabilities, -1).argmax(1)
        results = zip(best.tolist(), scores.tolist(), strict=True)
        return [Verdict(self.rubric.names[code], score) for code, score in results]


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


def train(snapshot: Snapshot, reads: str, progress: Progress) -> Moderator:
    """Learn from the final labels. A judge's verdicts teach it nothing."""
    rubric, parts, guesses, codes = snapshot.rubric, [], [], []
    keys: list[int] = []
    rows = np.flatnonzero(
        snapshot.included & (snapshot.final != NONE) & (snapshot.reused_from == NONE)
    )
    for start in range(0, len(rows), BATCH):
        progress("Reading the labelled items", start, len(rows))
        batch = rows[start : start + BATCH]
        labelled = zip(cases(snapshot, batch.tolist()), snapshot.final[batch].tolist(), strict=True)
        if with_text := [(c, code) for (_, c), code in labelled if not unreadable(c, reads)]:
            examples = [case for case, _ in with_text]
            parts.append(features(examples, reads))
            guesses.append(prior_logits(examples, rubric))
            keys += map(_key, examples)
            codes += [code for _, code in with_text]
    labels, prompts = np.array(codes, np.int64), np.array(keys, np.int64)
    event, folds = snapshot.event[labels], prompts % FOLDS
    sides = [np.unique(prompts[side]) for side in (event, ~event)]
    if any(len(side) < MIN_PROMPTS or len(np.unique(side % FOLDS)) < 2 for side in sides):
        raise InputError(
            f"Training needs people's {rubric.name} labels on at least {MIN_PROMPTS} prompts that "
            f"count as “{rubric.event_name}” and {MIN_PROMPTS} that don't. There are "
            f"{len(sides[0]):,} and {len(sides[1]):,}. Review more items first."
        )
    matrix, offsets = vectors.beneath(parts), np.concatenate(guesses)
    parts.clear()
    columns, width = _repeated(matrix), len(rubric.names)
    matrix = matrix[:, columns]
    weights = np.zeros((FOLDS, len(columns), width), np.float16)
    for fold in range(FOLDS):
        others = np.flatnonzero(folds != fold)
        training, targets = matrix[others], labels[others]
        shared = _repeated(training)
        # Rare labels count for more, or a rare event would never be reported.
        counts = np.bincount(targets)[targets] ** -0.5
        tick = partial(progress, "Training", fold, FOLDS)
        weights[fold, shared] = regression.fit(
            training[:, shared], offsets[others], targets, counts / counts.mean(), tick
        )
    return Moderator(rubric, reads, len(labels), columns, weights)


def _repeated(matrix: vectors.Matrix) -> Ints:
    """The columns that more than one row has."""
    return np.flatnonzero(np.bincount(matrix.indices) > 1)
