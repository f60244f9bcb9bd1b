"""What is taken from subjects' texts. Importing this loads scipy."""

from dataclasses import dataclass

import numpy as np

from auditor.stats.arrays import one_hot
from auditor.stats.prediction import vectors
from auditor.stats.types import Floats, Ints, Notes, Population

CHUNK = 500
"""Texts in memory at a time."""
_ACTIONS = 600  # different words of an exchange, besides its last ones
_KEPT = 20_000  # subjects, at about 1 KB each, beyond which the notes start again


@dataclass(frozen=True)
class TextFeatures:
    """Some subjects, with what has been taken from their texts."""

    rows: Ints
    words: list[vectors.Matrix]
    opinions: Floats  # [n, sources, L]: each judge, then the hint; zeros where there is none


def chunks(rows: Ints) -> list[Ints]:
    return np.split(rows, range(CHUNK, len(rows), CHUNK))


def read(population: Population, rows: Ints, notes: Notes) -> TextFeatures:
    """Reading a text is slow, so `notes` keeps what it gave, in a quarter of a matrix's room."""
    noted = [[*zip(*_noted(population, chunk, notes), strict=True)] for chunk in chunks(rows)]
    words = [vectors.beneath([vectors.from_words(it[part]) for it in noted]) for part in (0, 1)]
    opinions = one_hot(population.verdicts[rows], len(population.event))
    if population.hint is not None:
        given = np.frombuffer(b"".join(hint for it in noted for hint in it[2]))
        opinions = np.concatenate([opinions, given.reshape(len(rows), 1, -1)], axis=1)
    return TextFeatures(rows, words, opinions)


def _noted(population: Population, rows: Ints, notes: Notes) -> list[tuple[bytes, ...]]:
    ids: list[int] = population.ids[rows].tolist()
    by_id = {id_: note for id_ in ids if (note := notes.get(id_))}
    if new := [at for at, id_ in enumerate(ids) if id_ not in by_id]:
        texts = population.texts(rows[new])
        hints = population.hint(texts) if population.hint else np.zeros((len(texts), 0))
        hints = hints * np.array([[bool(text)] for text in texts], float)
        openings, words = vectors.hashed_words(texts)
        if population.actions:
            more = (vectors.distinct_words(it, _ACTIONS) for it in population.actions(rows[new]))
            words = [said + done for said, done in zip(words, more, strict=True)]
        round_ = zip(openings, words, (row.tobytes() for row in hints), strict=True)
        by_id.update(zip((ids[at] for at in new), round_, strict=True))
        if len(notes) > _KEPT:
            notes.clear()
        notes.update(by_id)
    return [by_id[id_] for id_ in ids]
