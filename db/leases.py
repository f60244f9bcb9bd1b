"""Who has which item on screen, so that two reviewers aren't handed the same one."""

import time

from sqlalchemy import Connection, bindparam, delete, insert, select

from auditor.db.schema import leases

LEASE_SECONDS = 15 * 60
"""After this long, an item that was left on someone's screen returns to the queue."""

_HELD = select(leases.c.subject).where(
    leases.c.rubric == bindparam("rubric"),
    leases.c.reviewer != bindparam("reviewer"),
    leases.c.until.between(bindparam("now"), bindparam("latest")),
)
_RELEASE = delete(leases).where(
    leases.c.rubric == bindparam("rubric"), leases.c.reviewer == bindparam("reviewer")
)
_TAKE = insert(leases)


def live_span() -> tuple[float, float]:
    """When a lease that holds now may end. The limit frees one from before a clock was set back."""
    now = time.time()
    return now, now + 2 * LEASE_SECONDS


def held_by_others(connection: Connection, reviewer: int, rubric: str) -> set[int]:
    now, latest = live_span()
    values = {"rubric": rubric, "reviewer": reviewer, "now": now, "latest": latest}
    return set(connection.scalars(_HELD, values))


def hold(
    connection: Connection,
    reviewer: int,
    rubric: str,
    subject: int | None,
    seconds: float = LEASE_SECONDS,
) -> None:
    """Make `subject`, or nothing, the one item that this reviewer holds under this rubric."""
    key = {"rubric": rubric, "reviewer": reviewer}
    connection.execute(_RELEASE, key)
    if subject is not None:
        connection.execute(_TAKE, {**key, "subject": subject, "until": time.time() + seconds})


def held(connection: Connection, reviewer: int, rubric: str) -> int | None:
    own = select(leases.c.subject).where(leases.c.rubric == rubric, leases.c.reviewer == reviewer)
    subject: int | None = connection.scalar(own)
    return subject
