"""Running a model on prompts, and storing its responses as they arrive."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from auditor.db.rows import ActorRow, Entry, PromptRow, ResponseRow
from auditor.db.writer import Appender
from auditor.domain.content import Content
from auditor.domain.entries import WithdrawBody
from auditor.domain.transcript import Transcript, Turn
from auditor.errors import InputError
from auditor.history.dataset import OUTCOMES
from auditor.history.pair_status import held_back, replaced
from auditor.history.runs import RunRecorder
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.studies import by_prompt
from auditor.history.transcripts import read_tasks, write_contents
from auditor.providers.calls import Images, Reply, Request, UnfitError
from auditor.providers.client import Client
from auditor.providers.pool import Pool
from auditor.util.ids import response_id, textless_prompt_id
from auditor.util.progress import Progress
from auditor.util.words import pluralize

MAX_SAMPLES = 10_000
Slot = tuple[int, str]
"""A prompt's id and a sample's name: the place of one response."""
Job = tuple[Slot, Transcript]


class Result(NamedTuple):
    outcome: str
    detail: str
    content: Content


def runnable(snapshot: Snapshot) -> list[PromptRow]:
    """The project's prompts, less written ones that are unaccepted or have been replaced."""
    left_out = replaced(snapshot.store) | held_back(snapshot.store)
    left_out.update(
        id_ for id_, of in by_prompt(snapshot.store).items() if of.name == "side_by_side"
    )
    return [
        row
        for row in snapshot.dataset.prompts
        if row.id not in left_out and row.id != textless_prompt_id(row.name)
    ]


def _sent(task: Transcript, system: str) -> tuple[Turn, ...]:
    return (Turn.saying("system", system), *task.turns) if system else task.turns


def request_for(task: Transcript, system: str, images: Images, sample: int = 0) -> Request:
    return Request(list(_sent(task, system)), sample=sample, images=images)


def reply_to(client: Client, request: Request) -> Reply:
    """A prompt that can't be sent whole isn't sent, and its call counts as failed."""
    try:
        return client.ask(request)
    except UnfitError as error:
        return Reply("failed", detail=f"The model can't be given the whole prompt. {error}")


def _result(task: Transcript, system: str, replies: Sequence[Reply]) -> Result:
    """A prompt with two sides has a reply to each. If either call failed, both are made again."""
    worst = max(replies, key=lambda reply: OUTCOMES.index(reply.outcome))
    if worst.outcome == "failed" or (len(replies) == 1 and not system):
        return Result(worst.outcome, worst.detail, Content.plain(worst.text))
    if len(replies) == 1:
        said: tuple[Turn, ...] = (Turn.saying("assistant", worst.text),)
    else:
        answers = (Transcript((Turn.saying("assistant", reply.answer),)) for reply in replies)
        said = Transcript.side_by_side(*answers).turns
    content = Content.of_response(Transcript(_sent(task, system) + said), task)
    return Result(worst.outcome, worst.detail, content)


class ModelRun:
    """One model's run, from when it is started or resumed until it stops."""

    def __init__(self, store: Store, actor: ActorRow, client: Client, system: str) -> None:
        self._store, self._actor, self._client, self._system = store, actor, client, system
        self.recorder = RunRecorder(store, actor, client)
        self._studies = by_prompt(store)
        self.stored: dict[Slot, ResponseRow] = {}
        self._failures: dict[Slot, list[Entry]] = {}
        self._catch_up()

    def _catch_up(self) -> None:
        for entry, row in self.recorder.new_rows(ResponseRow):
            slot = row.prompt, row.sample
            if row.outcome == "failed":
                self._failures.setdefault(slot, []).append(entry)
            else:
                self.stored[slot] = row

    def wanted(self, prompts: Iterable[int], samples: int) -> dict[int, int]:
        """How many responses each prompt needs. A study may need more than were asked for."""
        if not 1 <= samples <= MAX_SAMPLES:
            raise InputError(f"Ask for between 1 and {MAX_SAMPLES:,} samples of each prompt.")
        wanted = dict.fromkeys(prompts, samples)
        wanted |= {
            k: max(samples, study.samples) for k, study in self._studies.items() if k in wanted
        }
        return wanted

    def missing(self, prompts: Sequence[int], samples: int) -> list[Slot]:
        """The calls to make: each round of samples in turn, and those that failed before last."""
        wanted = self.wanted(prompts, samples)
        rounds = range(1, max(wanted.values(), default=0) + 1)
        slots = [(id_, str(n)) for n in rounds for id_, most in wanted.items() if n <= most]
        return sorted((s for s in slots if s not in self.stored), key=self._failures.__contains__)

    def with_tasks(self, slots: Sequence[Slot], prompts: dict[int, PromptRow]) -> Iterator[Job]:
        tasks = read_tasks(self._store, [prompts[id_] for id_, _ in slots])
        return (job for job in zip(slots, tasks, strict=True) if job[0] not in self.stored)

    def announce(
        self, slots: Sequence[Slot], prompts: dict[int, PromptRow], progress: Progress
    ) -> None:
        """Say how many calls these take. A prompt with two sides takes two for each response."""
        samples = Counter(id_ for id_, _ in slots)
        rich = [prompts[id_] for id_ in samples if prompts[id_].transcript]
        tasks = zip(rich, read_tasks(self._store, rich), strict=True)
        calls = len(slots) + sum(samples[row.id] for row, task in tasks if task.sides())
        about = f"for {pluralize(len(samples), 'prompt')}"
        if (most := max(samples.values(), default=0)) > 1:
            about += f", with {'up to ' * (most > min(samples.values()))}{most:,} samples of each"
        progress(f"The run will make {pluralize(calls, 'call')}, {about}.", 0, calls)

    def run(self, jobs: Iterable[Job], total: int, progress: Progress) -> None:
        client, recorder = self._client, self.recorder
        pool = Pool(self._ask, client.endpoint.concurrency, client.meter)
        pool.run(
            jobs, self._keep, lambda: progress(*recorder.status(recorder.run.counts.total(), total))
        )
        self._catch_up()
        # A merge can bring in one copy's answer to a call that failed in the other.
        live = (s for s, of in self._failures.items() if any(self._store.counts(e.seq) for e in of))
        if answered := [slot for slot in live if slot in self.stored]:
            with self._store.append() as writer:
                for slot in answered:
                    self._retract_failures(writer, slot)

    def _ask(self, job: Job) -> Result:
        (id_, sample), task = job
        study = self._studies.get(id_)
        usual = (
            {"temperature": study.temperature} if study and study.temperature is not None else {}
        )
        requests = (
            request_for(side, self._system, self._store.image, int(sample) - 1)
            for side in task.sides() or [task]
        )
        replies = [reply_to(self._client, replace(it, defaults=usual)) for it in requests]
        return _result(task, self._system, replies)

    def _keep(self, group: list[tuple[Job, Result]]) -> None:
        def write(writer: Appender) -> None:
            self._catch_up()  # Another window may be running the same model.
            new = [(slot, result) for (slot, _), result in group if slot not in self.stored]
            self.recorder.begin(writer)
            for slot, result in new:
                self._retract_failures(writer, slot)
                if result.outcome == "failed":
                    self.recorder.last_failure = result.detail
                    self._add(writer, [(slot, result)])
            if results := [pair for pair in new if pair[1].outcome != "failed"]:
                self._add(writer, results)

        self.recorder.save(len(group), write)

    def _retract_failures(self, writer: Appender, slot: Slot) -> None:
        for earlier in self._failures.get(slot, ()):
            if self._store.counts(earlier.seq):
                writer.entry(WithdrawBody(), target=earlier.id)

    def _add(self, writer: Appender, results: list[tuple[Slot, Result]]) -> None:
        model = self._actor.id
        entry = self.recorder.entry(writer, Counter(result.outcome for _, result in results))
        texts = write_contents(writer, [result.content for _, result in results])
        rows = []
        for (slot, result), (text, *whole) in zip(results, texts, strict=True):
            extras = result.detail and writer.texts([json.dumps({"server_said": result.detail})])[0]
            id_ = response_id(model, *slot, result.content.key)
            rows.append(
                ResponseRow(id_, model, *slot, result.outcome, text, extras or None, *whole)
            )
        writer.add(entry, rows)
