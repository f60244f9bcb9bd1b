"""The verdicts that a study gives by itself: its files', its parser's and its embedder's."""

from collections.abc import Iterator, Mapping

import numpy as np

from auditor.domain.conversation import reasoning_end
from auditor.domain.studies import Study
from auditor.history.scope import STUDY, having, other_column
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.studies import in_use
from auditor.judges.verdicts import Verdict, import_verdicts, unjudged
from auditor.stats.types import Ints
from auditor.util.progress import Progress

PUBLISHED, PARSER = "published", "parser"
_FACTS = ("reference", "options", "true_name", "false_name")
_BATCH = 2000


def awaiting(snapshot: Snapshot, study: Study, judge: str) -> Ints:
    """The study's rows that this judge has yet to label."""
    wanted = unjudged(snapshot, snapshot.actors.row("judge", judge).id)
    return np.flatnonzero(wanted & having(snapshot.dataset, STUDY, study.name))


def replies(
    snapshot: Snapshot, rows: Ints, progress: Progress
) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Each row with its answer, less any reasoning, and the facts that a parser needs."""
    columns = {name: other_column(snapshot.dataset, name) for name in _FACTS}
    for start in range(0, len(rows), _BATCH):
        progress("Reading the answers", start, len(rows))
        batch = rows[start : start + _BATCH]
        asked, own = (
            snapshot.dataset.prompt_text[snapshot.prompt[batch]].tolist(),
            snapshot.text[batch].tolist(),
        )
        texts = snapshot.store.texts({*asked, *own})
        for row, prompt, n in zip(batch.tolist(), asked, own, strict=True):
            facts = {name: column[row] or "" for name, column in columns.items()}
            yield row, texts[n][reasoning_end(texts[n]) :], facts | {"prompt": texts[prompt]}


def parse(store: Store, progress: Progress) -> int:
    """Add the verdicts that are missing and need no model. Gives their number."""
    count = 0
    for study in in_use(store):
        snapshot = Snapshot(store, study.rubrics[0])
        label, reason = (
            other_column(snapshot.dataset, it) for it in (PUBLISHED, "published_reason")
        )
        published = {
            row: Verdict(said, None, reason[row] or "")
            for row in awaiting(snapshot, study, PUBLISHED).tolist()
            if (said := label[row]) in snapshot.rubric.names
        }
        count += keep(snapshot, PUBLISHED, published)
        if parser := study.parser:
            read = replies(snapshot, awaiting(snapshot, study, PARSER), progress)
            parsed = {
                row: Verdict(it) for row, reply, facts in read if (it := parser(reply, facts))
            }
            count += keep(snapshot, PARSER, parsed)
    return count


def keep(snapshot: Snapshot, judge: str, by_row: Mapping[int, Verdict]) -> int:
    verdicts = {int(snapshot.ids[row]): verdict for row, verdict in by_row.items()}
    return import_verdicts(snapshot, judge, f"{judge}, under {snapshot.rubric.name}", verdicts)
