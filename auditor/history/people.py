"""Who works on a project, and who leads it."""

from collections.abc import Iterable

from auditor.domain.entries import PersonBody
from auditor.errors import InputError
from auditor.history.log import History

NO_LEAD = "Nobody leads this project yet. Name a lead with `auditor team PROJECT --lead NAME`."


def leads(history: History) -> set[int]:
    return {id_ for id_, person in history.people.items() if person.lead}


def lead_names(history: History) -> str:
    return ", ".join(sorted(map(history.actors.name, leads(history))))


def fixed_name(history: History) -> str | None:
    """Who is at a project that leaves no choice: a packet's reviewer, or the database account."""
    db = history.db
    return history.actors.name(db.packet_reviewer) if db.is_packet else db.account()


def may_write_as(history: History, person: int) -> bool:
    """On a server, only the owner's and the leads' accounts may write under others' names."""
    if history.db.is_owner:
        return True
    own = history.actors.row("reviewer", history.db.account() or "").id
    return own == person or own in leads(history)


def join(history: History, name: str) -> int:
    """A reviewer's id, adding them if they are new."""
    row = history.actors.row("reviewer", name)
    settled = row.id in history.people and not _takes_the_lead(history, row.id)
    if settled and name == history.db.account():
        return row.id  # No round trip is needed to tell an account who it is.
    history.sync()
    row = history.actors.row("reviewer", name)
    packet = history.db.is_packet
    if packet and row.id != history.db.packet_reviewer:
        owner = fixed_name(history)
        raise InputError(f"This packet was made for {owner}. Ask your lead for one of your own.")
    if not may_write_as(history, row.id):
        raise InputError(
            f"You are signed in as {fixed_name(history)}, and only a lead can work under another "
            f"name. Use your own, or sign in as {row.name}."
        )
    if not packet and (row.id not in history.people or _takes_the_lead(history, row.id)):
        with history.append() as writer:
            joins = PersonBody(row.id, lead=_takes_the_lead(history, row.id) or None)
            writer.add(writer.entry(joins, row.id), [row])
    return row.id


def _takes_the_lead(history: History, person: int) -> bool:
    """A project's creator leads it: on a server the account that made it, or the first to join.

    Someone who was sent a packet, or admitted, was brought in by another, and so didn't create it.
    """
    creator, account = (
        name and history.actors.row("reviewer", name).id
        for name in (history.db.creator, history.db.account())
    )
    if person == creator and history.people.get(person, PersonBody(person)).lead is None:
        return True
    return not leads(history) and person != account and person not in history.people


def admit(history: History, account: str) -> None:
    """Let one of the server's accounts work on the project, as a plain reviewer."""
    row = history.actors.row("reviewer", account)
    history.db.admit(account.strip())
    with history.append() as writer:
        writer.add(writer.entry(PersonBody(row.id)), [row])


def require_project(history: History, action: str) -> None:
    if history.db.is_packet:
        raise InputError(
            f"{history.db.name} is a packet. To {action}, use the project that it was made from."
        )


def require_lead(history: History, person: int, action: str) -> None:
    if person not in leads(history):
        names = lead_names(history)
        raise InputError(f"Only a lead can {action}. " + (f"Ask {names}." if names else NO_LEAD))


def set_lead(history: History, name: str, lead: bool, by: int | None = None) -> None:
    require_project(history, "name leads")
    with history.append() as writer:
        if by is not None:
            require_lead(history, by, "name leads")
        if not lead:
            history.actors.find("reviewer", name)
        row = history.actors.row("reviewer", name)
        if not lead and leads(history) == {row.id}:
            raise InputError(f"{row.name} is the only lead. Name another lead first.")
        writer.add(writer.entry(PersonBody(row.id, lead), by), [row])


def avoid(history: History, person: int, categories: Iterable[str]) -> None:
    with history.append() as writer:
        writer.entry(PersonBody(person, avoid=sorted(set(categories))), person)


def avoided(history: History, person: int) -> list[str]:
    """The categories that this reviewer has opted out of."""
    return list(history.people.get(person, PersonBody(person)).avoid or ())
