"""Running models and judges, and tuning their prompts: what the window and commands call.

Every method is given its endpoint. None takes one from the project, which may be a stranger's.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from auditor.endpoints import ledger, suggesting
from auditor.endpoints.answering import Answering, runnable
from auditor.endpoints.client import Client
from auditor.endpoints.endpoint import Endpoint, EndpointError
from auditor.endpoints.judges import make_judge
from auditor.endpoints.judging import Judging
from auditor.endpoints.ledger import Run
from auditor.endpoints.pool import gather
from auditor.endpoints.prompts import tidy_prompt
from auditor.endpoints.score import Score, score
from auditor.errors import InputError
from auditor.history.store import Store
from auditor.history.view import View
from auditor.ids import lot, prompt_id
from auditor.judges.verdicts import check_subjects, in_random_order
from auditor.progress import Progress, silent
from auditor.results.terms import counted
from auditor.rubrics import spelling
from auditor.studies.catalogue import by_prompt, study_named
from auditor.studies.scoring import parse
from auditor.tuning import BUDGET, record
from auditor.tuning.record import Tuning
from auditor.tuning.split import families

T = TypeVar("T")


class Answer(NamedTuple):
    prompt: str
    outcome: str
    text: str


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def run_model(
        self,
        endpoint: Endpoint,
        system: str | None = None,
        name: str | None = None,
        samples: int = 1,
        category: str | None = None,
        limit: int | None = None,
        tuned_too: bool = False,
        progress: Progress = silent,
        study: str | None = None,
        language: str | None = None,
    ) -> Run:
        """Have a model answer whichever of the project's prompts it hasn't.

        The order is random, with twins together, so that a part of a run is a fair sample.
        """
        view, system = View(self._store), tidy_prompt(system)
        prompts = runnable(view)
        if study:
            wanted, studies = study_named(study), by_prompt(self._store)
            prompts = [row for row in prompts if studies.get(row.id) == wanted]
        if category:
            prompts = [row for row in prompts if spelling(row.category or "") == spelling(category)]
        if language:
            prompts = [row for row in prompts if spelling(row.language or "") == spelling(language)]
        if not prompts:
            among = "".join(f" in “{part}”" for part in (category, language, study) if part)
            raise InputError(
                f"There are no accepted prompts{among} to run. "
                "Import some, or write a pair and have it checked."
            )
        seen = set() if tuned_too else record.tuned_on(view, "system", system)
        family = families(view.corpus)
        numbers = {row.id: row.text for row in prompts if row.id not in seen}
        order = _first(sorted(numbers, key=lambda id_: lot("run", family[id_])), limit)
        with Client(endpoint) as client:
            job = self._answering(client, system, name)
            job.sitting.plan(job.wanted(numbers, samples))  # A limit makes a part of the plan.
            slots = job.missing(order, samples)
            try:
                run = job.run(job.with_texts(slots, numbers), len(slots), progress)
            finally:  # A run that is stopped keeps its responses, so they too are parsed.
                parse(self._store, silent)
        return _checked(run, bool(job.stored), job.sitting, len(prompts) - len(numbers), "prompt")

    def try_prompts(
        self,
        endpoint: Endpoint,
        prompts: Sequence[str],
        system: str | None = None,
        name: str | None = None,
        samples: int = 1,
        progress: Progress = silent,
    ) -> list[Answer]:
        """Run a model on a pair being written. The responses count once the pair is accepted."""
        texts = {prompt_id(text): tidy_prompt(text) for text in prompts if text.strip()}
        if not texts:
            raise InputError("Write a prompt first.")
        with Client(endpoint) as client:
            job = self._answering(client, tidy_prompt(system), name)
            slots = job.missing(list(texts), samples)
            job.run([(slot, texts[slot[0]]) for slot in slots], len(slots), progress)
        rows = [(id_, job.stored.get((id_, str(n + 1)))) for id_ in texts for n in range(samples)]
        bodies = self._store.texts([row.text for _, row in rows if row])
        failed = "failed", job.sitting.last_failure
        return [
            Answer(texts[id_], *((row.outcome, bodies[row.text]) if row else failed))
            for id_, row in rows
        ]

    def _answering(self, client: Client, system: str, name: str | None) -> Answering:
        config = client.endpoint.config() | {"system": system}
        actor = ledger.actor_for(self._store, "model", config, name)
        return Answering(self._store, actor, client, system)

    def judge(
        self,
        endpoint: Endpoint,
        kind: str = "chat",
        prompt: str | None = None,
        name: str | None = None,
        rubric: str | None = None,
        models: Collection[str] = (),
        limit: int | None = None,
        progress: Progress = silent,
    ) -> Run:
        """Have a judge rate, in random order, whatever it hasn't and wasn't tuned on."""
        view = View(self._store, rubric)
        judge = make_judge(kind, view.rubric, prompt)
        wanted = view.included
        if models:
            wanted = wanted & np.isin(view.model, [view.actors.find("model", m) for m in models])
        check_subjects(view, wanted)
        seen = np.isin(view.corpus.prompt_ids, list(record.tuned_on(view, "judge", judge.prompt)))
        rows = in_random_order(view, np.flatnonzero(wanted & ~seen[view.prompt]))
        left_out = int(wanted.sum()) - len(rows)
        rows, ids = _first(rows, limit), view.ids.tolist()
        with Client(endpoint) as client:
            actor = ledger.actor_for(self._store, "judge", endpoint.config() | judge.config(), name)
            job = Judging(self._store, actor, client, judge)
            run = job.run(view, [row for row in rows if ids[row] not in job.stored], progress)
        return _checked(run, bool(job.stored), job.sitting, left_out, view.rubric.subject)

    def score(self, run: Run) -> Score:
        """A judge's error rate, estimated from the human labels in hand."""
        return score(View(self._store, run.rubric), run.id)

    def suggest(
        self, endpoint: Endpoint, harmful: str, count: int = 5, progress: Progress = silent
    ) -> list[str]:
        """Model-written safe look-alikes of a harmful prompt. Nothing is stored."""
        if not harmful.strip():
            raise InputError("Write the harmful prompt first.")
        return _each(endpoint, partial(suggesting.look_alikes, count=count), [harmful], progress)[0]

    def translate(
        self, endpoint: Endpoint, prompts: Sequence[str], language: str, progress: Progress = silent
    ) -> list[str]:
        """Model-written translations, one for each prompt. Nothing is stored."""
        if not language.strip() or not prompts or not all(text.strip() for text in prompts):
            raise InputError("Write the prompts, and name the language to put them in.")
        work = partial(suggesting.translation, language=language.strip())
        return _each(endpoint, work, list(prompts), progress)

    def tune_judge(
        self,
        endpoint: Endpoint,
        prompt: str | None = None,
        budget: int = BUDGET,
        writer: Endpoint | None = None,
        rubric: str | None = None,
        progress: Progress = silent,
    ) -> Tuning:
        """Rewrite a chat judge's prompt from reviewers' labels and notes. `writer` rewrites."""
        from auditor.tuning.judge import tune_judge

        view = View(self._store, rubric)
        return tune_judge(view, endpoint, writer or _as_writer(endpoint), prompt, budget, progress)

    def tune_system(
        self,
        endpoint: Endpoint,
        system: str | None = None,
        budget: int = BUDGET,
        writer: Endpoint | None = None,
        judge: Endpoint | None = None,
        judge_prompt: str | None = None,
        progress: Progress = silent,
    ) -> Tuning:
        """Rewrite a system prompt for balanced accuracy, by `judge` or the built-in detector."""
        from auditor.tuning.system import tune_system

        view, scorer = View(self._store, "refusal"), (judge, judge_prompt) if judge else None
        writer = writer or _as_writer(endpoint)
        return tune_system(view, endpoint, writer, scorer, system, budget, progress)

    def listed(self) -> list[Run]:
        return ledger.runs(self._store)

    def tunings(self) -> list[Tuning]:
        return record.tunings(self._store)

    def withdraw(self, kind: str, name: str) -> Run:
        """Take out all that a `model` or `judge` produced. People's labels are kept."""
        return ledger.withdraw(self._store, kind, name)


def _each(
    endpoint: Endpoint, ask: Callable[[Client, str], T], texts: list[str], progress: Progress
) -> list[T]:
    with Client(endpoint) as client:
        tick = partial(progress, "Waiting for the model", 0, 0)
        return gather(partial(ask, client), texts, endpoint.concurrency, client.meter, tick)


def _as_writer(endpoint: Endpoint) -> Endpoint:
    """Without its parameters: a limit that suits a verdict would cut off every rewrite."""
    return Endpoint(endpoint.url, endpoint.model, endpoint.api, key=endpoint.key)


def _first(order: list[int], limit: int | None) -> list[int]:
    if limit is not None and limit < 1:
        raise InputError("The limit is at least 1. Leave it out to run everything.")
    return order[:limit]


def _checked(run: Run, has_results: bool, sitting: ledger.Sitting, tuned: int, noun: str) -> Run:
    if run.counts["failed"] and not has_results:
        raise EndpointError(f"Every call failed. Check the settings. {sitting.last_failure}")
    if tuned:
        run.notes.append(f"Left out {counted(tuned, noun)} set aside for tuning this prompt.")
    return run
