"""Reading a project's rows as the cases that judges are shown."""

from collections.abc import Iterator, Sequence

from auditor.domain.reply import only_two_texts, spoken
from auditor.domain.transcript import Transcript, Turn
from auditor.errors import InputError
from auditor.history.scope import other_column
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Case, Job
from auditor.stats.types import Bools

_BATCH = 500


def check_subjects(snapshot: Snapshot, wanted: Bools) -> None:
    if not wanted.any():
        raise InputError(f"There are no {snapshot.rubric.subject}s to judge. Import or run some.")


def cases(snapshot: Snapshot, rows: Sequence[int], columns: Sequence[str] = ()) -> Iterator[Job]:
    """Each row's case. The columns that the rubric shows follow the prompt, as notes."""
    dataset, shows = snapshot.dataset, snapshot.rubric.shows
    noted = [name for name in shows if name != "prompt" and not snapshot.about_prompts]
    values = {name: other_column(dataset, name) for name in (*noted, *columns)}
    for start in range(0, len(rows), _BATCH):
        batch = list(rows[start : start + _BATCH])
        prompts = dataset.prompt_text[snapshot.prompt[batch]].tolist()
        responses = snapshot.text[batch].tolist()
        texts = snapshot.store.texts({*prompts, *responses})
        ids = snapshot.ids[batch].tolist()
        transcripts, tasks = snapshot.transcripts(batch), dataset.tasks(snapshot.prompt[batch])
        for row, id_, prompt, response in zip(batch, ids, prompts, responses, strict=True):
            stored = {name: values[name][row] or "" for name in columns}
            stored |= {"prompt": texts[prompt], "response": texts[response]}
            notes = (f"\n\n[For the judge, {n}: {values[n][row]}]" for n in noted if values[n][row])
            shown = _shown(spoken(next(transcripts)), "prompt" in shows, "".join(notes))
            yield (
                id_,
                Case(shown, snapshot.about_prompts, stored, snapshot.store.image, next(tasks)),
            )


def _shown(transcript: Transcript, with_prompt: bool, notes: str) -> Transcript:
    """The turns that a reviewer sees, in the same places, and the notes."""
    if only_two_texts(transcript):
        asked, *reply = transcript.turns
        return Transcript((Turn.saying("user", asked.words * with_prompt + notes), *reply))
    turns = transcript.turns if with_prompt else transcript.without_prompt().turns
    return Transcript((*turns, Turn.saying("system", notes.strip())) if notes else turns)
