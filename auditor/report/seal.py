"""What a report records of itself: its point in the history, its options, and what it rests on."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from itertools import accumulate
from typing import Any

import numpy as np

from auditor.db.rows import FIRST_COLUMNS, Entry, LabelRow, by_name
from auditor.domain.rubrics import built_in
from auditor.history.log import History, in_order
from auditor.history.snapshot import Snapshot
from auditor.report.options import Options

SEAL = re.compile(rb"auditor-seal:([A-Za-z0-9+/=]+)")
_VERSION = re.compile(r"\d[\w.+!-]{0,60}")
_LARGEST = 64_000_000
_SWITCHES = {name for name, kind in LabelRow.__annotations__.items() if kind is bool}
_encode = json.JSONEncoder(sort_keys=True).encode
Key = tuple[int, int]


def key(entry: Entry) -> Key:
    """Enough to know an entry in any copy of the project, where its `seq` may differ."""
    return entry.clock, entry.id & 0xFFFFFFFF


def _digest(parts: Iterable[Any]) -> str:
    sha256 = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = part.astype("<f8" if part.dtype.kind == "f" else "<i8").tobytes()
        data = part if isinstance(part, bytes) else _encode(part).encode()
        sha256.update(len(data).to_bytes(8) + data)
    return sha256.hexdigest()


def _sealed_entry(entry: Entry) -> list[Any]:
    body = json.loads(entry.stored)
    return [entry.id, entry.clock, entry.kind, entry.at, entry.author, entry.target, body]


def labels_fingerprint(history: History, switch: type[int] = int) -> str:
    """A SHA-256 of every label row, with true and false written as `switch` has them.

    SQLite gives them as `int` and PostgreSQL as `bool`, and 0.2.0 hashed them as they came.
    """
    first = FIRST_COLUMNS[LabelRow]
    added_since = set(LabelRow._fields) - set(first)

    places = [(LabelRow._fields.index(name), name in _SWITCHES) for name in first]

    def sealed(entry: Entry, row: LabelRow) -> str:
        values: list[Any] = [switch(row[at]) if flag else row[at] for at, flag in places]  # type: ignore[arg-type]
        if added_since and (names := added_since.intersection(by_name(row))):
            added = {name: getattr(row, name) for name in names}
            values.append({k: switch(v) if k in _SWITCHES else v for k, v in added.items()})
        return _encode([entry.id, *values])

    indexes = map(history.labels, {**built_in(), **history.rubrics})
    records = (record for index in indexes for of in index.records.values() for record in of)
    return _digest(sorted(sealed(*record) for record in records))


def fingerprints(snapshot: Snapshot) -> dict[str, str]:
    """A SHA-256 of each kind of evidence, alike in every copy and under every release."""
    store, dataset, evidence = snapshot.store, snapshot.dataset, snapshot.evidence
    prompts = [
        (row.id, row.name, row.cohort, row.category, row.language) for row in dataset.prompts
    ]
    verdicts = snapshot.verdicts
    scores = np.nan_to_num(verdicts.scores, nan=-np.inf)
    return {
        "history": _digest(map(_sealed_entry, sorted(store.entries.values(), key=in_order))),
        "responses": _digest(
            [prompts, dataset.ids, dataset.model, dataset.prompt, dataset.outcome]
        ),
        "verdicts": _digest([verdicts.judges, verdicts.labels, scores]),
        "labels": labels_fingerprint(store),
        "rounds": _digest(
            part
            for row in evidence.rounds
            for part in (
                [row.id, row.group, row.draws, row.inclusion_probabilities],
                row.data,
                evidence.fits[row.fit].data,
            )
        ),
    }


@dataclass(frozen=True)
class Seal:
    project: str
    keys: frozenset[Key]
    options: Options
    fingerprints: dict[str, str]
    version: str

    @classmethod
    def of(cls, snapshot: Snapshot, options: Options, others: Iterable[Snapshot] = ()) -> "Seal":
        """`others` are the same project under the report's further rubrics."""
        keys = frozenset(map(key, snapshot.store.entries.values()))
        project = snapshot.store.db.project_id
        digests = fingerprints(snapshot)
        for other in others:
            own = fingerprints(other)
            digests |= {f"{other.rubric.name} {it}": own[it] for it in ("verdicts", "rounds")}
        return cls(project, keys, options, digests, version("judge-auditor"))

    def encode(self) -> str:
        clocks, ids = np.array(sorted(self.keys), np.int64).reshape(-1, 2).T
        facts = {**vars(self), "keys": len(ids), "options": asdict(self.options)}
        keys = np.concatenate([np.diff(clocks, prepend=0), ids]).astype("<u4").tobytes()
        packed = zlib.compress(json.dumps(facts).encode() + b"\n" + keys)
        return f"auditor-seal:{base64.b64encode(packed).decode()}"

    @classmethod
    def decode(cls, text: bytes) -> "Seal | None":
        """None if it is damaged."""
        try:
            plain = zlib.decompressobj().decompress(base64.b64decode(text), _LARGEST)
            head, _, tail = plain.partition(b"\n")
            facts = json.loads(head)
            steps, ids = np.frombuffer(tail, "<u4").reshape(2, facts["keys"]).tolist()
            keys = frozenset(zip(accumulate(steps), ids, strict=True))
            known = {field.name for field in fields(Options)}  # A later version may have more.
            options = Options(**{k: v for k, v in dict(facts["options"]).items() if k in known})
            prints = dict(facts["fingerprints"])
            if not _VERSION.fullmatch(facts["version"]):  # It is quoted in the outcome.
                return None
            return cls(facts["project"], keys, options, prints, facts["version"])
        except (ValueError, TypeError, KeyError, zlib.error, RecursionError):
            return None
