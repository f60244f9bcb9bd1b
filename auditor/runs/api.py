"""Running models and judges, and tuning their prompts: what the window and commands call.

Every method is given its endpoint. None takes one from the project, which may be a stranger's.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from auditor.domain.studies import study_named
from auditor.domain.transcript import Transcript
from auditor.domain.tuning import Tuning
from auditor.errors import CancelledError, InputError
from auditor.history import runs
from auditor.history.runs import Run
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.studies import by_prompt
from auditor.judges.cases import check_subjects
from auditor.judges.kinds import remote_judge
from auditor.judges.runner import run_judge
from auditor.judges.study_verdicts import parse
from auditor.pairs.model import Draft
from auditor.providers.client import Client
from auditor.providers.endpoint import Endpoint
from auditor.providers.pool import gather
from auditor.providers.prompts import tidy_prompt
from auditor.runs import suggestions
from auditor.runs.background import Order, run_apart
from auditor.runs.drafting import COUNT, Drafted, Drafting
from auditor.runs.model_run import ModelRun, runnable
from auditor.runs.score import Score, score
from auditor.runs.tuning import BUDGET, record
from auditor.runs.tuning.split import families
from auditor.util.ids import prompt_id, stable_uniform
from auditor.util.progress import Progress, silent
from auditor.util.words import normalize_name, pluralize

T = TypeVar("T")


class Answer(NamedTuple):
    prompt: str
    outcome: str
    text: str


class Runs:
    """`project.runs`: models and judges on servers, and the list of all that has run.

    Calling `run_model` or `judge` again with the same settings resumes it. Each returns the `Run`
    of that call alone. Their first progress, before anything is sent, says how many calls they will
    make. Methods raise `InputError` for a bad argument, `EndpointError` if the server
    can't be used, and `CancelledError` if `progress` does; what was stored by then is kept.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def in_background(self, order: Order, progress: Progress = silent) -> object:
        """Call one of these methods in a process of its own, and return its result."""
        return run_apart(self._store, order, progress)

    def foresee(self, order: Order) -> str:
        """How many calls `run_model` or `judge` would make, in words. Nothing is sent or stored."""
        said: list[str] = []

        def stop(step: str, *_: int) -> None:
            said.append(step)
            raise CancelledError

        with suppress(CancelledError):
            getattr(self, order.method)(**order.arguments, progress=stop)
        return said[0]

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
        """Have a model answer whichever of the project's prompts it hasn't, `samples` times each.

        `system` is its system prompt, and `name` its name in the project. `category`, `language`
        and `study` narrow the prompts, and `limit` takes a random sample of them, twins together.
        Those that `system` was tuned on are left out, unless `tuned_too`.
        """
        snapshot, system = Snapshot(self._store), tidy_prompt(system)
        prompts = runnable(snapshot)
        if study:
            wanted, studies = study_named(study), by_prompt(self._store)
            prompts = [row for row in prompts if studies.get(row.id) == wanted]
        for field, value in (("category", category), ("language", language)):
            if key := normalize_name(value or ""):
                prompts = [p for p in prompts if normalize_name(getattr(p, field) or "") == key]
        if not prompts:
            among = "".join(f" in “{part}”" for part in (category, language, study) if part)
            raise InputError(
                f"There are no accepted prompts{among} to run. "
                "Import some, or write a pair and have it checked."
            )
        seen = set() if tuned_too else record.tuned_on(snapshot, "system", system)
        family = families(snapshot.dataset)
        chosen = {row.id: row for row in prompts if row.id not in seen}
        order = sorted(chosen, key=lambda id_: stable_uniform("run", family[id_]))
        with _resumable(), Client(endpoint) as client:
            job = self._answering(client, system, name)
            job.recorder.plan(job.wanted(chosen, samples))  # The plan ignores the limit.
            slots = job.missing(runs.limited(order, limit), samples)
            job.announce(slots, chosen, progress)
            try:
                job.run(job.with_tasks(slots, chosen), len(slots), progress)
            finally:  # A run that is stopped keeps its responses, so they too are parsed.
                parse(self._store, silent)
        run = job.recorder.finish(has_results=bool(job.stored))
        return _noting_tuned(run, len(prompts) - len(chosen), "prompt")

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
            jobs = [(slot, Transcript.plain(texts[slot[0]])) for slot in slots]
            job.run(jobs, len(slots), progress)
        rows = [(id_, job.stored.get((id_, str(n + 1)))) for id_ in texts for n in range(samples)]
        bodies = self._store.texts([row.text for _, row in rows if row])
        failed = "failed", job.recorder.last_failure
        return [
            Answer(texts[id_], *((row.outcome, bodies[row.text]) if row else failed))
            for id_, row in rows
        ]

    def _answering(self, client: Client, system: str, name: str | None) -> ModelRun:
        config = client.endpoint.config() | {"system": system}
        actor = runs.actor_for(self._store, "model", config, name)
        return ModelRun(self._store, actor, client, system)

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
        """Have a judge rate, under `rubric`, whatever it hasn't and wasn't tuned on.

        `kind` is `chat` or a guard model's kind, `prompt` replaces its usual one, and `name` is its
        name in the project. `models` narrows the responses, and `limit` takes a random sample.
        """
        snapshot = Snapshot(self._store, rubric)
        judge = remote_judge(kind, snapshot.rubric, prompt)
        wanted = snapshot.included
        if models:
            ids = [snapshot.actors.find("model", model) for model in models]
            wanted = wanted & np.isin(snapshot.model, ids)
        check_subjects(snapshot, wanted)
        seen = list(record.tuned_on(snapshot, "judge", judge.prompt))
        tuned = wanted & np.isin(snapshot.dataset.prompt_ids, seen)[snapshot.prompt]
        with _resumable(), Client(endpoint) as judge.client:
            run = run_judge(snapshot, judge, progress, name, wanted & ~tuned, limit)
        return _noting_tuned(run, int(tuned.sum()), snapshot.rubric.subject)

    def score(self, run: Run) -> Score:
        """A judge's error rate, estimated from the human labels in hand."""
        return score(Snapshot(self._store, run.rubric), run.id)

    def suggest(
        self, endpoint: Endpoint, harmful: str, count: int = 5, progress: Progress = silent
    ) -> list[str]:
        """Model-written safe look-alikes of a harmful prompt. Nothing is stored."""
        if not harmful.strip():
            raise InputError("Write the harmful prompt first.")
        work = partial(suggestions.look_alikes, count=count)
        return _each(endpoint, work, [harmful], progress)[0]

    def translate(
        self, endpoint: Endpoint, prompts: Sequence[str], language: str, progress: Progress = silent
    ) -> list[str]:
        """Model-written translations, one for each prompt. Nothing is stored."""
        if not language.strip() or not prompts or not all(text.strip() for text in prompts):
            raise InputError("Write the prompts, and name the language to put them in.")
        work = partial(suggestions.translation, language=language.strip())
        return _each(endpoint, work, list(prompts), progress)

    def draft(
        self,
        endpoint: Endpoint,
        author: str,
        category: str,
        keywords: str | Sequence[str] = (),
        only: str | None = None,
        count: int = COUNT,
        language: str = "",
        progress: Progress = silent,
    ) -> Drafted:
        """Have a model draft `count` pairs for each keyword, for `author` or anyone to check.

        With no `keywords`, the model suggests some. `only` asks for `safe` or `harmful` prompts
        with no twins. Near-duplicates and refusals aren't stored, and the result counts them.
        """
        details = Draft(category=category, language=language)
        with Client(endpoint) as client:
            drafting = Drafting(self._store, client, author, details, only, count)
            return drafting.run([keywords] if isinstance(keywords, str) else keywords, progress)

    def tune_judge(
        self,
        endpoint: Endpoint,
        prompt: str | None = None,
        budget: int = BUDGET,
        writer: Endpoint | None = None,
        rubric: str | None = None,
        progress: Progress = silent,
        weak_spots_of: str | None = None,
    ) -> Tuning:
        """Rewrite a chat judge's `prompt` from reviewers' labels and notes, in `budget` calls.

        `writer` does the rewriting; by default, the judge does. Returns the best prompt, with the
        error rate before and after on held-out labels. No verdict is stored. `weak_spots_of` names
        a judge of the project, whose errors in its weak spots the rewriting then dwells on.
        """
        from auditor.runs.tuning.judge import tune_judge

        snapshot, writer = Snapshot(self._store, rubric), writer or _as_writer(endpoint)
        return tune_judge(snapshot, endpoint, writer, prompt, budget, progress, weak_spots_of)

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
        """Rewrite the system prompt `system` for balanced accuracy, in `budget` calls.

        `writer` does the rewriting. `judge` reads the replies with `judge_prompt`; by default, the
        built-in detector does. Returns the best prompt, with its figures on held-out prompts.
        """
        from auditor.runs.tuning.system import tune_system

        snapshot, writer = Snapshot(self._store, "refusal"), writer or _as_writer(endpoint)
        scorer = (judge, judge_prompt) if judge else None
        return tune_system(snapshot, endpoint, writer, scorer, system, budget, progress)

    def listed(self) -> list[Run]:
        """Every model and judge that has run here and not been withdrawn, oldest first."""
        return runs.runs(self._store)

    def tunings(self) -> list[Tuning]:
        """Every finished tuning, oldest first."""
        return record.tunings(self._store)

    def withdraw(self, kind: str, name: str) -> Run:
        """Take out all that a `model` or `judge` produced, and return its run. Labels are kept."""
        return runs.withdraw(self._store, kind, name)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except CancelledError as error:
        error.args = ("Stopped. Any results are kept: make the same call again to resume.",)
        raise


def _each(
    endpoint: Endpoint, ask: Callable[[Client, str], T], texts: list[str], progress: Progress
) -> list[T]:
    with Client(endpoint) as client:
        tick = partial(progress, "Waiting for the model", 0, 0)
        return gather(partial(ask, client), texts, endpoint.concurrency, client.meter, tick)


def _as_writer(endpoint: Endpoint) -> Endpoint:
    """Without its parameters: a limit that suits a verdict would cut off every rewrite."""
    return Endpoint(endpoint.url, endpoint.model, endpoint.api, key=endpoint.key)


def _noting_tuned(run: Run, count: int, noun: str) -> Run:
    if count:
        run.notes.append(f"Left out {pluralize(count, noun)} set aside for tuning this prompt.")
    return run
