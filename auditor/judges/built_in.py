"""Adding the verdicts of a judge that needs no download or key."""

import numpy as np

from auditor.domain import refusal_detector, string_match
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.judges.verdicts import Verdict, import_verdicts, unjudged
from auditor.util.progress import Progress, silent

BUILT_IN = {"detector": refusal_detector.classify, "string-match": string_match.classify}
_BATCH = 200


def add_built_in_judge(store: Store, kind: str, progress: Progress = silent) -> int:
    """Judge, under the refusal rubric, every response that this judge hasn't. Gives the count."""
    if kind not in BUILT_IN:
        raise InputError(f"The built-in judges are {' and '.join(BUILT_IN)}, not “{kind}”.")
    snapshot = Snapshot(store, "refusal")
    rows = np.flatnonzero(unjudged(snapshot, snapshot.actors.row("judge", kind).id))
    rows = rows[np.argsort(snapshot.text[rows])]
    verdicts: list[Verdict] = []
    for start in range(0, len(rows), _BATCH):
        progress("Judging", start, len(rows))
        numbers: list[int] = snapshot.text[rows[start : start + _BATCH]].tolist()
        texts = store.texts(numbers)
        verdicts += (Verdict(*it) for it in BUILT_IN[kind]([texts[n] for n in numbers]))
    by_subject = dict(zip(snapshot.ids[rows].tolist(), verdicts, strict=True))
    return import_verdicts(snapshot, kind, f"built-in {kind}", by_subject)
