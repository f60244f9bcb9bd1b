"""Storing an answer and leasing the next item, in one commit."""

from collections.abc import Callable, Sequence

from auditor.db import leases
from auditor.db.remote import Batch, Claim, Grant
from auditor.db.rows import LabelRow
from auditor.db.writer import Appender
from auditor.domain.entries import LabelBody
from auditor.errors import StoreError
from auditor.history.store import Store
from auditor.review.joint_queue import JointQueue, Reading

_TURN = 20.0
"""Seconds: the longest that others wait while one reviewer draws."""
Answer = Callable[[Appender], object]


class Leaser:
    """One reviewer's leases: on an item, and on the turn to draw."""

    def __init__(
        self, store: Store, reviewer: int, rubrics: Sequence[str], queue: JointQueue
    ) -> None:
        self._store, self._reviewer, self._rubrics, self._queue = store, reviewer, rubrics, queue
        self.others = 0
        """How many other reviewers have an item on screen."""
        self._in_doubt = False
        """The last write to a server failed, and so may or may not have arrived."""

    def lease(
        self, answer: Answer = lambda _: None, but: int = 0, last_resort: bool = False
    ) -> Reading | None:
        """Write the answer, and lease the next item other than `but`, if there is one."""
        if self._store.db.is_remote:
            return self._lease_remotely(answer, but, last_resort)
        with self._store.write() as writer:
            answer(writer)
            connection, held = writer.connection, set[int]()
            for name in self._rubrics:
                held |= leases.held_by_others(connection, self._reviewer, name)
            self.others = len(held)
            pick, passes = self._queue.pick(held | {but}, last_resort)
            self._pass(writer, passes)
            for name in self._rubrics:
                leases.hold(connection, self._reviewer, name, pick.shown.subject if pick else None)
        return pick

    def _pass(self, writer: Appender, passes: list[LabelRow]) -> None:
        if passes:
            writer.add(writer.entry(LabelBody(), author=self._reviewer), passes)

    def _lease_remotely(self, answer: Answer, but: int, last_resort: bool) -> Reading | None:
        """The server is sent the head of the queue, and leases the first of it that is free.

        Its reply brings the history up to date, against which that item is checked. It takes
        another round trip only if none was free, or if there are draws to pass on the way.
        """
        store, batch = self._store, Batch()
        # An answer also stores its rubric, unless the project has that.
        if self._in_doubt or not store.rubrics.keys() >= set(self._rubrics):
            store.sync()
        answer(batch)
        self._in_doubt = True
        grant = self._claim(batch, but, last_resort)
        self._in_doubt = False
        try:
            return self._confirm(grant, but, last_resort)
        except StoreError:
            if not batch.statements:
                raise
            return None  # The answer is saved. The next call will meet the failure and report it.

    def _confirm(self, grant: Grant, but: int, last_resort: bool) -> Reading | None:
        """The item that the server leased, or another if the queue no longer wants that one."""
        while True:
            held, batch = grant.held_by_others | {but}, Batch()
            coming = self._upcoming(held, last_resort)
            if grant.subject in coming or not coming:
                # What has come due meanwhile can wait for the next item.
                ahead = coming[: coming.index(grant.subject)] if grant.subject in coming else []
                pick, passes = self._queue.pick(held.union(ahead), last_resort)
                if not passes and grant.subject == (pick.shown.subject if pick else None):
                    return pick
                self._pass(batch, passes)
            grant = self._claim(batch, but, last_resort)

    def _upcoming(self, held: set[int], last_resort: bool) -> list[int]:
        """Enough that some are left, though everyone else has taken several since the last sync."""
        return self._queue.upcoming(held, last_resort, 10 + 5 * self.others)

    def _claim(self, batch: Batch, but: int, last_resort: bool) -> Grant:
        with self._store.lock:
            subjects, after = self._upcoming({but}, last_resort), self._store.seq
        grant = self._store.send(batch, Claim(self._reviewer, self._rubrics, subjects, after))
        self.others = len(grant.held_by_others)
        return grant

    def release(self) -> None:
        """Give the item back to the queue."""
        self._hold(self._rubrics, None)

    def take_turn(self, wanted: bool) -> bool:
        """Take or give back the lease on drawing. False if another reviewer has it."""
        return self._hold([f"{','.join(self._rubrics)} draws"], 0 if wanted else None)

    def _hold(self, names: Sequence[str], turn: int | None) -> bool:
        store, reviewer = self._store, self._reviewer
        if store.db.is_remote:
            claim = Claim(reviewer, names, [] if turn is None else [turn], store.seq, _TURN)
            return store.send(Batch(), claim).subject == turn
        with store.db.write() as connection:
            free = not leases.held_by_others(connection, reviewer, names[0])
            for name in names:
                leases.hold(connection, reviewer, name, turn if free else None, _TURN)
        return free
