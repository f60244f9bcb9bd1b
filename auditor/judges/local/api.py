"""Judging with a text classifier, and training one: what the window and the commands call."""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from auditor.db.rows import FitRow
from auditor.domain.rubrics import Threshold
from auditor.errors import InputError
from auditor.history.runs import Run
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.judges.local import moderator, runner, saved
from auditor.judges.local.moderator import Moderator
from auditor.judges.local.polarity import Polarity, choices
from auditor.judges.local.pretrained import Pretrained
from auditor.judges.local.runner import Classifier
from auditor.judges.remote.base import Case
from auditor.judges.verdicts import Verdict, check_subjects
from auditor.util.atomic_files import replacing
from auditor.util.ids import stable_id
from auditor.util.progress import Progress, silent
from auditor.util.words import pluralize

_BATCH = 64
_HELD_OUT = "Each verdict comes from a model that saw no label for that prompt."


class Classifiers:
    """Each method that judges skips what that judge has done, so calling it again resumes."""

    def __init__(self, store: Store) -> None:
        self._store = store

    # Hugging Face classifiers

    @staticmethod
    def load(
        model: str | os.PathLike[str], tokenizer: str | None = None, progress: Progress = silent
    ) -> Pretrained:
        """Load a classifier from a folder, or download the one of this name."""
        return Pretrained(os.fspath(model), tokenizer, progress)

    def judge(
        self,
        model: str | os.PathLike[str] | Pretrained,
        event: str | Sequence[str] = (),
        name: str | None = None,
        rubric: str | None = None,
        reads: str | None = None,
        threshold: float = 0.5,
        multi_label: bool = False,
        tokenizer: str | None = None,
        progress: Progress = silent,
    ) -> Run:
        """`event` names the classes that mean the rubric's event; of one score, `high` or `low`."""
        snapshot = Snapshot(self._store, rubric)
        check_subjects(snapshot, snapshot.included)
        shown = runner.reading(snapshot.rubric, reads)
        if not 0 < threshold < 1:
            raise InputError("The threshold is a chance between 0 and 1, such as 0.5.")
        loaded = model if isinstance(model, Pretrained) else self.load(model, tokenizer, progress)
        named = [event] if isinstance(event, str) else event
        polarity = Polarity.read(
            loaded.classes, named, multi_label or loaded.multi_label, snapshot.rubric
        )
        cut, last = Threshold(threshold, False), ("Judging", 0, 0)

        def report(step: str, done: int, total: int) -> None:
            nonlocal last
            progress(*(last := (step, done, total)))

        def classify(asked: Sequence[Case]) -> list[Verdict]:
            pieces = [loaded.pieces(*runner.texts_of(case, shown)) for case in asked]
            logits = loaded.logits([it for own in pieces for it in own], lambda: progress(*last))
            starts = np.cumsum([0, *map(len, pieces[:-1])])
            return [
                Verdict(None, reason="The classifier gave no number.")
                if math.isnan(score)
                else Verdict(cut.label(score, snapshot.rubric), score)
                for score in np.maximum.reduceat(polarity.chances(logits), starts).tolist()
            ]

        config = {
            "kind": "classifier",
            "model": loaded.name,
            "digest": loaded.digest,
            "parameters": {
                "event": ", ".join(choices(loaded.classes)[at] for at in polarity.chosen),
                "reads": shown,
                "threshold": threshold,
                **({"head": "multi-label"} if polarity.multi_label else {}),
            },
        }
        return runner.judge(snapshot, Classifier(config, classify, _BATCH), name, report)

    # Moderators trained on people's labels

    def train(
        self,
        name: str | None = None,
        rubric: str | None = None,
        reads: str | None = None,
        progress: Progress = silent,
    ) -> Run:
        """Train a moderator on the final labels, keep it in the project, and have it judge."""
        snapshot = Snapshot(self._store, rubric)
        trained = moderator.train(snapshot, runner.reading(snapshot.rubric, reads), progress)
        # How a partial refusal counts is a setting of the project, not a part of the moderator.
        trained = replace(trained, rubric=self._store.rubric(snapshot.rubric.name))
        return self._moderate(trained, name, progress)

    def moderators(self) -> list[str]:
        """The names of the moderators that this project keeps."""
        self._store.sync()
        actors = self._store.actors
        judges = actors.names("judge").items()
        return [name for id_, name in judges if actors.config(id_).get("kind") == "moderator"]

    def moderate(self, name: str, progress: Progress = silent) -> Run:
        """Have a moderator of this project judge the responses that have come since."""
        return self._moderate(self._kept(name), name, progress)

    def save(self, name: str, path: str | os.PathLike[str]) -> None:
        """Write a moderator to a file, for `add` in another project."""
        data = saved.to_bytes(self._kept(name))
        with replacing(Path(path)) as aside:
            aside.write_bytes(data)

    def add(
        self, path: str | os.PathLike[str], name: str | None = None, progress: Progress = silent
    ) -> Run:
        """Keep the moderator in this file as a judge, under the rubric that it was trained for."""
        return self._moderate(saved.read(Path(path)), name, progress)

    def _kept(self, name: str) -> Moderator:
        known, actors = self.moderators(), self._store.actors
        id_ = actors.named("judge", name)
        if id_ is not None and actors.name(id_) in known:
            for _, row in self._store.lookup(FitRow, [stable_id(actors.config(id_).get("digest"))]):
                return saved.from_bytes(bytes(row.data), name)
        raise InputError(
            f"This project keeps no moderator called “{name}”. "
            f"Its moderators: {', '.join(known) or 'none yet; train one'}."
        )

    def _moderate(self, kept: Moderator, name: str | None, progress: Progress) -> Run:
        theirs = kept.rubric
        try:
            snapshot = Snapshot(self._store, theirs.name)
        except InputError:
            raise InputError(
                f"This moderator judges under the {theirs.name} rubric. Add that rubric to the "
                "project first."
            ) from None
        if (
            not set(theirs.names) <= set(snapshot.rubric.names)
            or theirs.subject != snapshot.rubric.subject
        ):
            raise InputError(
                f"This moderator labels a {theirs.subject} as {', '.join(theirs.names)}, and this "
                f"project's {theirs.name} rubric doesn't. Train one here instead."
            )
        check_subjects(snapshot, snapshot.included)
        data = saved.to_bytes(kept)
        digest = hashlib.sha256(data).hexdigest()[:16]
        config = {
            "kind": "moderator",
            "model": "moderator",
            "digest": digest,
            "scoring": _HELD_OUT,
            "parameters": {"labels": kept.taught, "reads": kept.reads},
        }
        note = f"Trained on {pluralize(kept.taught, 'label')}. {_HELD_OUT}"
        classify = partial(kept.classify, rubric=snapshot.rubric)
        classifier = Classifier(
            config, classify, moderator.BATCH, [note], (stable_id(digest), data)
        )
        return runner.judge(snapshot, classifier, name, progress)
