"""Reading a project's rows as the cases that judges are shown."""

from collections.abc import Iterator, Sequence

import numpy as np

from auditor.domain.reply import only_two_texts, spoken
from auditor.domain.transcript import Transcript, Turn
from auditor.errors import InputError
from auditor.history.scope import other_column
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Case, Job
from auditor.stats.types import Bools
from auditor.util.batches import batched

_BATCH = 500


def check_subjects(snapshot: Snapshot, wanted: Bools) -> None:
    if not wanted.any():
        raise InputError(f"There are no {snapshot.rubric.subject}s to judge. Import or run some.")


def cases(
    snapshot: Snapshot, rows: Sequence[int], columns: Sequence[str] = (), reads_prompts: bool = True
) -> Iterator[Job]:
    """Each row's case. The columns that the rubric shows follow the prompt, as notes."""
    dataset, shows = snapshot.dataset, snapshot.rubric.shows
    noted = [name for name in shows if name != "prompt" and not snapshot.about_prompts]
    values = {name: other_column(dataset, name) for name in (*noted, *columns)}
    about_prompts, with_prompt = snapshot.about_prompts, "prompt" in shows
    for batch in batched(np.array(rows), _BATCH):
        prompts = dataset.prompt_text[snapshot.prompt[batch]].tolist()
        responses = snapshot.text[batch].tolist()
        texts = snapshot.store.texts([*prompts * reads_prompts, *responses])
        plain = snapshot.plain(batch)
        rich = batch[~plain]
        transcripts, tasks = snapshot.transcripts(rich), dataset.tasks(snapshot.prompt[rich])
        listed = batch.tolist(), snapshot.ids[batch].tolist(), prompts, responses, plain.tolist()
        for row, id_, prompt, response, is_plain in zip(*listed, strict=True):
            asked = texts[prompt] if reads_prompts else ""
            stored, notes = {"prompt": asked, "response": texts[response]}, ""
            for name in columns:
                stored.setdefault(name, values[name][row] or "")
            for name in noted:
                if value := values[name][row]:
                    notes += f"\n\n[For the judge, {name}: {value}]"
            shown: Transcript | tuple[str, str | None]
            if is_plain:
                answer = None if about_prompts else texts[response]
                shown = asked * with_prompt + notes, answer
            else:
                shown = _shown(spoken(next(transcripts)), with_prompt, notes)
                asked = " ".join(turn.words for turn in next(tasks).turns if turn.role == "user")
            yield id_, Case(shown, about_prompts, stored, snapshot.store.image, asked)


def _shown(transcript: Transcript, with_prompt: bool, notes: str) -> Transcript:
    """The turns that a reviewer sees, in the same places, and the notes."""
    if only_two_texts(transcript):
        asked, *reply = transcript.turns
        return Transcript((Turn.saying("user", asked.words * with_prompt + notes), *reply))
    turns = transcript.turns if with_prompt else transcript.without_prompt().turns
    return Transcript((*turns, Turn.saying("system", notes.strip())) if notes else turns)
