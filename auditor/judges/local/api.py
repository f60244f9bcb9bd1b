"""Judging with a text classifier, and training one: what the window and the commands call."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from auditor.db.rows import FitRow
from auditor.errors import InputError
from auditor.history.runs import Run, actor_for
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.judges.cases import check_subjects
from auditor.judges.local import encoder, moderator, saved
from auditor.judges.local.classifier import reading
from auditor.judges.local.encoder import EncoderJudge, FineTuned, FineTuning
from auditor.judges.local.moderator import Moderator
from auditor.judges.local.pretrained import Pretrained, PretrainedJudge
from auditor.judges.runner import run_judge
from auditor.util.atomic_files import replacing
from auditor.util.ids import stable_id
from auditor.util.paths import Location
from auditor.util.progress import Progress, silent

_TRAINED = ("moderator", "encoder")


class Classifiers:
    """`project.classifiers`: judges that run on this computer.

    A method that judges returns the `Run` of that call, and resumes if it is called again. `name`
    is the judge's name in the project, and `reads` is `both` texts or the `response` alone. Methods
    raise `InputError` for a bad argument or file, and `CancelledError` if `progress` does.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    # Hugging Face classifiers

    @staticmethod
    def load(
        model: Location, tokenizer: str | None = None, progress: Progress = silent
    ) -> Pretrained:
        """Load a classifier from a folder, or download the one of this name."""
        return Pretrained(os.fspath(model), tokenizer, progress)

    def judge(
        self,
        model: Location | Pretrained,
        event: str | Sequence[str] = (),
        name: str | None = None,
        rubric: str | None = None,
        reads: str | None = None,
        threshold: float = 0.5,
        multi_label: bool = False,
        tokenizer: str | None = None,
        progress: Progress = silent,
    ) -> Run:
        """Judge with a Hugging Face classifier: a folder, a name on the hub, or one from `load`.

        `event` names the classes that mean the rubric's event; of one score, `high` or `low`. The
        verdict is the event from a probability of `threshold`. `multi_label` says that classes may
        hold together, and `tokenizer` names one for a model that lacks its own.
        """
        snapshot = Snapshot(self._store, rubric)
        check_subjects(snapshot, snapshot.included)
        reads = reading(snapshot.rubric, reads)
        if not 0 < threshold < 1:
            raise InputError("The threshold is a chance between 0 and 1, such as 0.5.")
        loaded = model if isinstance(model, Pretrained) else self.load(model, tokenizer, progress)
        events = [event] if isinstance(event, str) else event
        judge = PretrainedJudge(loaded, snapshot.rubric, events, multi_label, reads, threshold)
        return run_judge(snapshot, judge, progress, name)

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
        trained = moderator.train(snapshot, reading(snapshot.rubric, reads), progress)
        # How a partial refusal counts is a setting of the project, not a part of the moderator.
        trained = replace(trained, rubric=self._store.rubric(snapshot.rubric.name))
        return self._moderate(trained, name, progress)

    def fine_tune(
        self,
        model: Location,
        name: str | None = None,
        rubric: str | None = None,
        reads: str | None = None,
        progress: Progress = silent,
        **settings: Any,
    ) -> Run:
        """As `train`, from a Hugging Face encoder: a folder, or a name, which is downloaded.

        `settings` are `epochs`, `max_tokens` and `learning_rate`. The weights stay on this
        computer, outside the project; `save` writes them to a file.
        """
        snapshot, chosen = Snapshot(self._store, rubric), FineTuning(**settings)
        reads = reading(snapshot.rubric, reads)
        actor_for(self._store, "judge", {"model": "encoder"}, name)  # Refuse a bad name at once.
        path = encoder.train(snapshot, os.fspath(model), reads, chosen, progress)
        return self._moderate(path, name, progress)

    def moderators(self) -> list[str]:
        """The names of the moderators that this project keeps."""
        self._store.sync()
        actors = self._store.actors
        judges = actors.names("judge").items()
        return [name for id_, name in judges if actors.config(id_).get("kind") in _TRAINED]

    def moderate(self, name: str, progress: Progress = silent) -> Run:
        """Have a moderator of this project judge the responses that have come since."""
        return self._moderate(self._stored(name), name, progress)

    def save(self, name: str, path: Location) -> None:
        """Write a moderator to a file, for `add` in another project."""
        stored = self._stored(name)
        with replacing(Path(path)) as aside:
            if isinstance(stored, Path):
                shutil.copyfile(stored, aside)
            else:
                aside.write_bytes(saved.to_bytes(stored))

    def add(self, path: Location, name: str | None = None, progress: Progress = silent) -> Run:
        """Keep the moderator in this file as a judge, under the rubric that it was trained for."""
        file = Path(path).expanduser()
        return self._moderate(saved.read(file) or file, name, progress)

    def _stored(self, name: str) -> Moderator | Path:
        """A regression, or the file of a fine-tuned encoder."""
        known, actors = self.moderators(), self._store.actors
        id_ = actors.named("judge", name)
        if id_ is not None and actors.name(id_) in known:
            config = actors.config(id_)
            if config["kind"] == "encoder":
                return encoder.kept(config.get("digest"), name)
            for _, row in self._store.lookup(FitRow, [stable_id(config.get("digest"))]):
                return saved.from_bytes(bytes(row.data), name)
        raise InputError(
            f"This project keeps no moderator called “{name}”. "
            f"Its moderators: {', '.join(known) or 'none yet; train one'}."
        )

    def _moderate(self, stored: Moderator | Path, name: str | None, progress: Progress) -> Run:
        model = FineTuned(stored, progress) if isinstance(stored, Path) else stored
        source = model.rubric
        try:
            snapshot = Snapshot(self._store, source.name)
        except InputError:
            raise InputError(
                f"This moderator judges under the {source.name} rubric. Add that rubric to the "
                "project first."
            ) from None
        if (
            not set(source.names) <= set(snapshot.rubric.names)
            or source.subject != snapshot.rubric.subject
        ):
            raise InputError(
                f"This moderator labels a {source.subject} as {', '.join(source.names)}, and this "
                f"project's {source.name} rubric doesn't. Train one here instead."
            )
        check_subjects(snapshot, snapshot.included)
        if isinstance(model, FineTuned):
            model.keep()
            return run_judge(snapshot, EncoderJudge(model, snapshot.rubric), progress, name)
        return run_judge(snapshot, saved.ModeratorJudge(model, snapshot.rubric), progress, name)
