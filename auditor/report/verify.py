"""Checking a report by writing it again from the project as it stood then.

Only this version's reports can be written again. Of another version's, the evidence and the
checksum are checked, so that the estimator and the wording are free to change between releases.
"""

import zlib
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from auditor.charts.shapes import showable
from auditor.domain.entries import PurgeBody
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.text_check import altered_texts
from auditor.report.contents import Contents
from auditor.report.context import ReportContext
from auditor.report.formats import format_of
from auditor.report.seal import SEAL, Seal, key, labels_fingerprint
from auditor.report.sections import build
from auditor.util.progress import Progress, silent
from auditor.util.words import pluralize

LARGEST = 500_000_000
_DAMAGE = (InputError, ValueError, LookupError, TypeError, AttributeError, zlib.error)
"""What rows that were edited by hand can raise as they are read."""
_EDITED = "The report has been altered: its checksum is missing or doesn't match."
_PURGED = [
    "Text that the project held when the report was written has since been purged.",
    "Checked: the project has every entry that the report was written from, and the report "
    "matches its own checksum, which shows any edit unless that was forged too.",
    "Not checked: its evidence, figures and wording. Write a new report for a full check.",
]
VERIFIED, PARTLY, FAILED = "verified", "partly_checked", "failed"


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true only if the report was verified in full."""

    problems: list[str] = field(default_factory=list)
    later: int = 0
    """Entries that the project has gained since, which are no part of the report."""
    limits: list[str] = field(default_factory=list)
    """What was and wasn't checked, if another version wrote the report or text was purged."""

    @property
    def status(self) -> str:
        return FAILED if self.problems else PARTLY if self.limits else VERIFIED

    @property
    def ok(self) -> bool:
        return self.status == VERIFIED

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "status": self.status, **vars(self)}

    def sentences(self) -> list[str]:
        if self.ok:
            held = "Verified: it matches the project as that was when the report was written."
            since = f"The project has had {pluralize(self.later, 'change')} since."
            return [held, since] if self.later else [held]
        return [
            "Not verified." if self.problems else "Partly checked.",
            *self.problems,
            *self.limits,
        ]


def verify(store: Store, path: Path, progress: Progress = silent) -> Verification:
    format_ = format_of(path)
    try:
        if path.expanduser().stat().st_size > LARGEST:
            raise InputError(f"{path.name} is over {LARGEST // 10**6} MB, so it is no report.")
        shown = format_.read(path.expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}. Check its name.") from None
    except ValueError as error:
        return _foreign(path, error)
    seals = list(SEAL.finditer(shown.sealed))
    seal = Seal.decode(seals[-1][1]) if seals else None
    if seal is None:
        return _foreign(path, "its seal is missing or damaged")
    if seal.project != store.db.project_id:
        return Verification([f"{path.name} was written from another project."])
    progress("Reading the project as it stood", 0, 0)
    store.sync()
    try:
        past = Store(store.db, lambda entry: key(entry) in seal.keys)
    except _DAMAGE as error:
        return _unworkable(error)
    if problems := _lacking(past, seal):
        return Verification(problems)
    later = len(store.entries.keys() ^ past.entries.keys())
    try:
        snapshot = Snapshot(past, seal.options.rubric, seal.options.partial)
        context = ReportContext(snapshot, seal.options)
        problems = _altered(past, context.seal, seal) or altered_texts(past, progress)
        if not problems and seal.version == context.seal.version:
            context.seal = seal
            document = replace(build(context, progress), seal=seals[-1][0].decode())
            return Verification(_differences(shown, format_.read(format_.render(document))), later)
    except _DAMAGE as error:
        problems = _unworkable(error).problems
    if problems and not _purged_since(store, past):
        return Verification(problems)
    if not shown.intact:
        return Verification([_EDITED], later)
    return Verification([], later, _PURGED if problems else _limits(seal.version))


def _unworkable(error: Exception) -> Verification:
    return Verification([f"The report can't be worked out again from the project: {error}"])


def _purged_since(store: Store, past: Store) -> bool:
    """Whether a later purge changed any of the report's entries."""
    then = {entry.id for entry in past.entries.values()}
    later = (purge for purge in store.of_kind(PurgeBody) if purge.id not in then)
    return any(not then.isdisjoint(purge.body.entries) for purge in later)


def _foreign(path: Path, cause: object) -> Verification:
    return Verification([f"{path.name} was altered, or is no report by Auditor: {cause}."])


def _altered(past: Store, now: Seal, then: Seal) -> list[str]:
    differing = [
        name for name, digest in now.fingerprints.items() if digest != then.fingerprints.get(name)
    ]
    if "labels" in differing and then.fingerprints.get("labels") == labels_fingerprint(past, bool):
        differing.remove("labels")  # 0.2.0 wrote it on PostgreSQL.
    return [
        f"The {name} behind the report {'has' if name == 'history' else 'have'} been altered."
        for name in differing
    ]


def _lacking(past: Store, seal: Seal) -> list[str]:
    if len(past.entries) >= len(seal.keys):
        return []
    return [
        f"The project lacks {len(seal.keys) - len(past.entries):,} of the entries that the report "
        "was written from. They were removed, or this is an older copy of the project."
    ]


def _limits(version: str) -> list[str]:
    return [
        f"It names another version, Auditor {version}, as its writer.",
        "Checked: the evidence behind it is unchanged, and it matches its own checksum, which "
        "shows any edit unless that was forged too.",
        f"Not checked: its figures and wording. To check those, verify it with Auditor {version}.",
    ]


def _differences(shown: Contents, expected: Contents) -> list[str]:
    """Quotes the first difference: in the readable text if there is one, or else in the markup."""
    if shown.exact == expected.exact:
        return [] if shown.intact else [_EDITED]
    readable = zip_longest(_tidied(shown.readable), _tidied(expected.readable), fillvalue="")
    lines = chain(readable, zip_longest(shown.exact, expected.exact))
    actual, right = next(pair for pair in lines if pair[0] != pair[1])
    return [f"The report has been altered. {showable(_contrast(actual or '', right or ''))}"]


def _tidied(lines: list[str]) -> list[str]:
    return [" ".join(words) for words in map(str.split, lines) if words]


def _contrast(actual: str, right: str) -> str:
    """Both texts, from their start or, if that is far, from just before their first difference."""
    letters = enumerate(zip_longest(actual, right))
    differs_at = next((at for at, (a, b) in letters if a != b), 0)
    start, cut = (differs_at - 40, "…") if differs_at > 70 else (0, "")
    actual, right = (
        f"“{cut}{text[start:][:100]}”" if text else "nothing" for text in (actual, right)
    )
    return f"It has {actual} where the project gives {right}."
