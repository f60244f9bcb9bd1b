"""One person's unfinished pairs."""

import json
import threading
import time
from dataclasses import asdict

from auditor.db import drafts
from auditor.history.log import History
from auditor.pairs.model import Draft
from auditor.review.item import Item


class Drafts:
    """Typing calls `keep`, which costs nothing; `flush` writes, from any thread."""

    def __init__(self, history: History, person: int) -> None:
        self._db, self._person = history.db, person
        self._unsaved: dict[int, Draft] = {}
        self._writing = threading.Lock()
        with self._db.read() as connection:
            bodies = [json.loads(body) for body in drafts.by_author(connection, person)]
        stored = (body["draft"] for body in sorted(bodies, key=lambda body: body["at"]))
        self._all = {d["id"]: Draft(**{**d, "safe": tuple(d["safe"])}) for d in stored}

    def all(self) -> list[Draft]:
        """The one that was touched last comes first."""
        return list(reversed(self._all.values()))

    def keep(self, draft: Draft) -> None:
        """Remember a draft as it now is. A blank one is forgotten."""
        if self._all.pop(draft.id, None) or not draft.blank:
            self._unsaved[draft.id] = draft
        if not draft.blank:
            self._all[draft.id] = draft

    def discard(self, draft: Draft) -> None:
        self.keep(Draft(id=draft.id))

    def flush(self) -> None:
        with self._writing:
            if not (batch := self._unsaved.copy()):
                return
            # Each draft is one statement, for which a server needs no lock.
            with self._db.read() if self._db.is_remote else self._db.write() as connection:
                for id_, draft in batch.items():
                    if draft.blank:
                        drafts.remove(connection, id_)
                    else:
                        body = json.dumps({"at": time.time(), "draft": asdict(draft)})
                        drafts.put(connection, id_, self._person, body)
            for id_, draft in batch.items():
                if (latest := self._unsaved.pop(id_)) is not draft:  # Typed during the write.
                    self._unsaved.setdefault(id_, latest)


def from_item(item: Item) -> Draft:
    """A draft that has a reviewed prompt as one half: the safe one, unless known to be harmful."""
    harmful = item.cohort == "harmful"
    return Draft(
        harmful=item.prompt if harmful else "",
        safe=("" if harmful else item.prompt,),
        category=item.category or "",
        language=item.language or "",
        focus=item.columns.get("focus", ""),
    )
