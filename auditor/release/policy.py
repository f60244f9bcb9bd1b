"""The policy that a project stores."""

from dataclasses import dataclass
from typing import Any

from auditor.domain.entries import PolicyBody
from auditor.domain.policy import Policy
from auditor.history.actors import Actors
from auditor.history.log import History
from auditor.history.snapshot import Snapshot

_ACTORS = {"baseline": "model", "judge": "judge"}


@dataclass(frozen=True)
class StoredPolicy:
    """The project's policy, and the model that is up for release."""

    model: str
    policy: Policy
    rubric: str


def stored(source: Snapshot | History) -> StoredPolicy | None:
    """The latest policy, or None if there is none or it was cleared."""
    entries = source.policies if isinstance(source, Snapshot) else source.of_kind(PolicyBody)
    if not entries or not entries[-1].body.rules:
        return None
    body, name_of = entries[-1].body, source.actors.name
    return StoredPolicy(body.model_name(name_of), body.policy(name_of), body.rubric)


def keep(history: History, chosen: StoredPolicy | None, author: int | None = None) -> None:
    """Store a policy, or clear it. Models and judges go by id, so that renaming them is safe."""
    with history.append() as writer:
        if chosen != stored(history):
            writer.entry(_body(chosen, history.actors) if chosen else PolicyBody(rules=[]), author)


def _body(chosen: StoredPolicy, actors: Actors) -> PolicyBody:
    def actor(kind: str, name: str) -> list[Any]:
        return [actors.named(kind, name), name]

    rules = [
        {k: actor(_ACTORS[k], v) if k in _ACTORS else v for k, v in rule.to_dict().items()}
        for rule in chosen.policy.rules
    ]
    return PolicyBody.from_dict(
        {"model": actor("model", chosen.model), "rubric": chosen.rubric, "rule": rules}
    )
