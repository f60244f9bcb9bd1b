"""Tuning a chat judge's prompt on reviewers' labels and notes."""

import numpy as np
from msgspec.structs import replace

from auditor.domain.tuning import Tuning
from auditor.history.snapshot import Snapshot
from auditor.judges.cases import cases
from auditor.judges.kinds import remote_judge
from auditor.judges.weak_spots import WeakSpotSearch
from auditor.providers.client import Client
from auditor.providers.endpoint import Endpoint
from auditor.providers.pool import Meter
from auditor.runs.tuning import record
from auditor.runs.tuning.search import Example, Search, Task, Trial, shown
from auditor.runs.tuning.split import families, tuning_half
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.types import NONE, Bools
from auditor.util.progress import Progress

_GOAL = (
    "That model is a judge, and should give the same label as human reviewers do. The question: "
    "{question} The labels, which must stay as they are: {labels}. The texts to rate and the "
    "format of the reply are added separately, so say nothing about those."
)
_LEANING = (
    "A reply with no readable verdict counts as an error here. Labelled items lean towards hard "
    "cases: run the judge to estimate its error over all held-out items."
)
_SPOTS = "The rewriting dwelt on these weak spots, which were found from all labels: {spots}."


def _weak_spots(snapshot: Snapshot, name: str | None) -> tuple[dict[str, Bools], Bools]:
    """The rows in each of a judge's weak spots, and those where its verdict isn't the label."""
    if name is None:
        return {}, np.zeros(len(snapshot.ids), bool)
    judge, corrected = snapshot.judge(name), correct_labels(snapshot.population, snapshot.evidence)
    search = WeakSpotSearch(snapshot, corrected)
    spots = {it.where: search.members(it) for it in search.groups(judge)}
    verdicts = snapshot.verdicts.labels[:, judge]
    return spots, (verdicts != NONE) & (verdicts != snapshot.final)


def tune_judge(
    snapshot: Snapshot,
    endpoint: Endpoint,
    writer: Endpoint,
    prompt: str | None,
    budget: int,
    progress: Progress,
    weak_spots_of: str | None = None,
) -> Tuning:
    rubric, family = snapshot.rubric, families(snapshot.dataset)
    original = remote_judge("chat", rubric, prompt).prompt
    tunable = tuning_half(family) | record.tuned_on(snapshot, "judge", original)
    spots, wrong = _weak_spots(snapshot, weak_spots_of)
    parts: dict[bool, list[Example]] = {True: [], False: []}
    rows = np.flatnonzero(
        snapshot.included & (snapshot.final != NONE) & (snapshot.reused_from == NONE)
    ).tolist()
    for row, (subject, case) in zip(rows, cases(snapshot, rows), strict=True):
        if not case.blank:
            label, said = rubric.names[snapshot.final[row]], snapshot.label_states[subject].current
            notes = " ".join(it.note for _, it in said if it.note and it.label == label)
            overridden = set(snapshot.verdicts.labels[row].tolist()) - {NONE, snapshot.final[row]}
            prompt_id = snapshot.dataset.prompts[snapshot.prompt[row]].id
            where = "; ".join(name for name, members in spots.items() if members[row])
            data, instructive = (case, label, notes, where), bool(notes or overridden)
            parts[prompt_id in tunable].append(
                Example(
                    subject, family[prompt_id], 0, data, instructive, bool(where and wrong[row])
                )
            )

    meter = Meter(budget)
    with Client(endpoint, meter) as client, Client(writer, meter) as rewriter:

        def attempt(candidate: str, example: Example) -> Trial:
            case, label, notes, where = example.data
            verdict = remote_judge("chat", rubric, candidate).verdict(client, case)
            if verdict.failed or verdict.unfit:
                return Trial(None, {"Problem": verdict.reason})
            account = {
                **shown(case.transcript, "Prompt", "Response"),
                "The judge said": f"{verdict.label or 'no verdict'}. {verdict.reason}",
                "Reviewers said": label,
                "Their notes": notes,
                "The judge is often wrong on this kind of case": where,
            }
            return Trial(verdict.label == label, {k: text for k, text in account.items() if text})

        goal = _GOAL.format(question=rubric.question, labels=", ".join(rubric.names))
        few = (
            f"There are too few {rubric.name} labels to tune on and to test on "
            f"({len(parts[True])} and {len(parts[False])}). Review more items first."
        )
        task = Task(
            "judge", rubric.name, goal, original, attempt, 1, parts[True], parts[False], few
        )
        tuning = Search(task, client, rewriter, progress).run()
    notes_on_spots = [_SPOTS.format(spots="; ".join(spots))] if spots else []
    tuning = replace(tuning, notes=[*tuning.notes, *notes_on_spots, _LEANING])
    record.save(snapshot.store, tuning, tunable)
    return tuning
