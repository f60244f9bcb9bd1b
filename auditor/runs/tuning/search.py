"""The search for a better prompt, on gepa, and the test that follows it, within one budget."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from auditor.domain.reply import only_two_texts
from auditor.domain.transcript import Transcript, Turn
from auditor.domain.tuning import Tuning
from auditor.errors import InputError
from auditor.providers.calls import Request
from auditor.providers.client import Client
from auditor.providers.endpoint import EndpointError
from auditor.providers.pool import BudgetSpentError, Pool, gather
from auditor.providers.prompts import fill, tidy_prompt, wording
from auditor.runs.tuning.compare import compare
from auditor.runs.tuning.split import take
from auditor.util.progress import Progress
from auditor.util.words import pluralize

MINIBATCH = 4
MIN_ITEMS = 4
"""The fewest items in each of the training, validation and test sets."""
MAX_SHOWN = 3000
"""The rewriting model sees this many characters of each text."""
_BLOCK = re.compile(r"```[\w-]*\n(.*)```|```(.*)```", re.DOTALL)


class Example(NamedTuple):
    id: int
    family: int
    stratum: int
    """Strata count equally: the two cohorts, for balanced accuracy."""
    data: Any
    instructive: bool = False
    """Someone overrode a judge on it, or left a note."""
    stressed: bool = False
    """It is an error in a weak spot, so the search learns from it twice as often."""


class Trial(NamedTuple):
    right: bool | None
    """None if a call failed, which says nothing about the prompt."""
    account: dict[str, str]
    """What happened, for the rewriting model to read."""


@dataclass(frozen=True)
class Task:
    target: str
    rubric: str
    goal: str
    original: str
    attempt: Callable[[str, Example], Trial]
    cost: int
    """The calls that one attempt makes."""
    tunable: list[Example]
    held_out: list[Example]
    too_few: str
    """What to say if there aren't enough examples."""


def shown(transcript: Transcript, prompt: str, response: str) -> dict[str, str]:
    """An exchange for a trial's account: its two texts under these names, or else its turns."""
    if only_two_texts(transcript):
        return dict(zip((prompt, response), (t.words for t in transcript.turns), strict=False))
    # Each part has its share of the room, so that a long result doesn't crowd out a later call.
    parts = [(turn.role, part) for turn in transcript.turns for part in turn.parts]
    room = max(MAX_SHOWN * 4 // max(len(parts), 1), 120)
    return {
        f"Part {number} ({role}, {part.type})": part.text[:room] + " […]" * (len(part.text) > room)
        for number, (role, part) in enumerate(parts, 1)
    }


class _Halt(BaseException):
    """Carries an error out through gepa, which swallows any `Exception`."""


class Search:
    """gepa's adapter. It keeps the best prompt itself, so that it can be stopped at any call."""

    def __init__(self, task: Task, subject: Client, writer: Client, progress: Progress) -> None:
        self._task, self._subject, self._writer, self._progress = task, subject, writer, progress
        self._meter = subject.meter
        self._budget = int(self._meter.limit)
        self._trials: dict[tuple[str, int], Trial] = {}
        self._scores: dict[str, float] = {}
        self._rewrites: Counter[bool] = Counter()
        self._step = "Testing the prompt as it is"
        self._divide()

    def _divide(self) -> None:
        """A fifth of the budget for each test; of the rest, a fifth for each full comparison."""
        task = self._task
        attempts = self._budget // task.cost
        if attempts < 10 * MIN_ITEMS:
            raise InputError(
                f"Tuning needs a budget of at least {10 * MIN_ITEMS * task.cost} calls."
            )
        self._test = take(task.held_out, _family, attempts // 5)[0]
        size = min(len(task.tunable) // 2, (attempts - 2 * len(self._test)) // 5)
        self._validation, rest = take(task.tunable, _family, size)
        instructive = [example for example in rest if example.instructive]
        plain = [example for example in rest if not example.instructive]
        self._training = (
            instructive + plain[: max(len(instructive), 2 * MINIBATCH)] if instructive else plain
        )
        strata = {example.stratum for example in task.tunable + task.held_out}
        for part in (self._test, self._validation, self._training):
            if len(part) < MIN_ITEMS:
                raise InputError(task.too_few)
            if {example.stratum for example in part} != strata:
                raise InputError(f"{task.too_few} A larger budget may also do.")

    def run(self) -> Tuning:
        task, meter = self._task, self._meter
        self._try(task.original, self._test)
        if all(self._trials[task.original, case.id].right is None for case in self._test):
            why = self._trials[task.original, self._test[0].id].account["Problem"]
            raise EndpointError(f"Every call failed. Check the settings. {why}")
        # The second test needs what the first took, and a little more in case of retries.
        meter.limit = self._budget - meter.calls * 1.1
        self._search()
        best = max(self._scores, key=self._scores.__getitem__, default=task.original)
        meter.limit, self._step = self._budget, "Testing the new prompt"
        with suppress(BudgetSpentError):
            self._try(best, self._test)
        return self._result(best)

    def _search(self) -> None:
        self._step = "Trying rewrites"
        adapter: Any = self
        one_round = (2 * MINIBATCH + len(self._validation)) * self._task.cost + 1
        try:
            optimize(
                {"prompt": self._task.original},
                self._training + [example for example in self._training if example.stressed],
                self._validation,
                adapter,
                reflection_minibatch_size=MINIBATCH,
                # Repeated attempts cost no call, so this ends a search with nothing left to try.
                max_metric_calls=3 * self._budget,
                stop_callbacks=lambda gepa_state: self._meter.limit - self._meter.calls < one_round,
                logger=adapter,
            )
        except _Halt as halt:
            if not isinstance(halt.args[0], BudgetSpentError):
                raise halt.args[0] from None

    def _result(self, best: str) -> Tuning:
        task, rows = self._task, []
        for example in self._test:
            trials = [self._trials.get((prompt, example.id)) for prompt in (task.original, best)]
            if all(trial and trial.right is not None for trial in trials):
                marks = [
                    bool(trial and trial.right) != (task.target == "judge") for trial in trials
                ]
                rows.append((*marks, example.stratum, example.family))
        if {row[2] for row in rows} != {example.stratum for example in self._test}:
            raise EndpointError("Too many calls failed to test the result. Try again later.")
        notes = [*self._subject.changes]
        if lost := len(self._test) - len(rows):
            notes.append(
                f"Left out of both figures for want of an answer: {pluralize(lost, 'item')}."
            )
        if unusable := self._rewrites[False]:
            total = pluralize(self._rewrites.total(), "request")
            notes.append(f"The rewriting model gave no usable prompt for {unusable} of {total}.")
        return Tuning(
            task.target,
            task.rubric,
            self._subject.endpoint.config(),
            task.original,
            best,
            *compare(*zip(*rows, strict=True)),
            tested=len(rows),
            calls=self._meter.calls,
            budget=self._budget,
            tokens=sum(self._meter.tokens),
            notes=notes,
        )

    def _tick(self) -> None:
        calls, tokens = self._meter.calls, pluralize(sum(self._meter.tokens), "token")
        self._progress(f"{self._step} · {calls:,} calls · {tokens}", calls, self._budget)

    def _try(self, prompt: str, examples: Sequence[Example]) -> list[Trial]:
        new = {case.id: case for case in examples if (prompt, case.id) not in self._trials}
        width = self._subject.endpoint.concurrency
        Pool[Example, Trial](lambda case: self._task.attempt(prompt, case), width, self._meter).run(
            new.values(),
            lambda group: self._trials.update({(prompt, e.id): trial for e, trial in group}),
            self._tick,
        )
        return [self._trials[prompt, case.id] for case in examples]

    def _rewrite(self, current: str, cases: Sequence[Mapping[str, str]]) -> str:
        written = "\n\n".join(
            "\n".join(
                [f"# Case {n}", *(f"{name}: {text[:MAX_SHOWN]}" for name, text in case.items())]
            )
            for n, case in enumerate(cases, 1)
        )
        text = fill(wording("rewrite"), goal=self._task.goal, current=current, cases=written)
        request = Request([Turn.saying("user", text)])
        (reply,) = gather(self._writer.ask, [request], 1, self._meter, self._tick)
        # A reply with no block, such as a refusal, is not a prompt.
        block = _BLOCK.search(reply.answer) if reply.outcome == "answered" else None
        new = tidy_prompt(block and (block[1] or block[2]))
        self._rewrites[bool(new)] += 1
        return new or current

    # What gepa calls

    def evaluate(
        self, batch: list[Example], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Trial, Trial]:
        try:
            trials = self._try(candidate["prompt"], batch)
        except Exception as error:
            raise _Halt(error) from None
        scores = [float(bool(trial.right)) for trial in trials]
        if [case.id for case in batch] == [case.id for case in self._validation]:
            # gepa takes the plain mean, which these weights make the mean of the strata's means.
            sizes = Counter(case.stratum for case in batch)
            weights = [len(batch) / (len(sizes) * sizes[case.stratum]) for case in batch]
            scores = [score * weight for score, weight in zip(scores, weights, strict=True)]
            self._scores[candidate["prompt"]] = round(sum(scores), 9)
        return EvaluationBatch(trials, scores, trials if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> dict[str, list[dict[str, str]]]:
        return {
            "prompt": [trial.account for trial in eval_batch.outputs if trial.right is not None]
        }

    def propose_new_texts(
        self, candidate: dict[str, str], dataset: Mapping[str, Any], components: list[str]
    ) -> dict[str, str]:
        try:
            return {"prompt": self._rewrite(candidate["prompt"], dataset["prompt"])}
        except Exception as error:
            raise _Halt(error) from None

    def log(self, message: str) -> None:
        """gepa's commentary would land on standard output."""


def _family(example: Example) -> int:
    return example.family
