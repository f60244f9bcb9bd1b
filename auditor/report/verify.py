"""Checking a report by writing it again from the project as it stood then.

Only a report that comes out the same is verified. A seal is no signature, so naming another
version in it can lead to “partly checked” at best.
"""

import zlib
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from auditor.charts.shapes import showable
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.text_check import altered_texts
from auditor.report.contents import Contents
from auditor.report.context import ReportContext
from auditor.report.formats import format_of
from auditor.report.passages import Passages, contrast, tidied
from auditor.report.seal import SEAL, Seal, key
from auditor.report.sections import build
from auditor.util.progress import Progress, silent
from auditor.util.words import pluralize

LARGEST = 500_000_000
_DAMAGE = (InputError, ValueError, LookupError, TypeError, AttributeError, zlib.error)
"""What rows that were edited by hand can raise as they are read."""
_EDITED = "The report has been altered: it doesn't match its own checksum."
VERIFIED, PARTLY, FAILED = "verified", "partly_checked", "failed"
_LISTED = 5


@dataclass(frozen=True)
class Verification:
    problems: list[str] = field(default_factory=list)
    later: int = 0
    """Entries that the project has gained since, which are no part of the report."""
    limits: list[str] = field(default_factory=list)
    """What was and wasn't checked, where another version wrote it and this one's differs."""
    unconfirmed: list[str] = field(default_factory=list)
    """The passages of such a report that this version doesn't write, changed figures first."""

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
            held = "Verified: the report is what the project gives as it stood then."
            since = f"The project has had {pluralize(self.later, 'change')} since."
            return [held, since] if self.later else [held]
        said = ["Not verified." if self.problems else "Partly checked.", *self.problems]
        distinct = list(dict.fromkeys(self.unconfirmed))
        listed = [f"• {passage[:240]}" for passage in distinct[:_LISTED]]
        if (more := len(distinct) - _LISTED) > 0:
            listed.append(f"And {more:,} more, which “auditor verify --json” lists.")
        return [*said, *self.limits, *(["\n".join(["Unconfirmed:", *listed])] if listed else [])]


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
        if problems := _lacking(past, seal):
            return Verification(problems)
        subject = ReportContext(
            Snapshot(past, seal.options.rubric, seal.options.partial), seal.options
        )
        if problems := _altered(subject.seal, seal) or altered_texts(past, progress):
            return Verification(problems)
        own_version, subject.seal = seal.version == subject.seal.version, seal
        document = replace(build(subject, progress), seal=seals[-1][0].decode())
    except _DAMAGE as error:
        return Verification([f"The report can't be worked out again from the project: {error}"])
    expected = format_.read(format_.render(document))
    if own_version or shown.exact == expected.exact:
        found = Verification(_differences(shown, expected))
    else:
        found = _across_versions(shown, expected, seal.version)
    return replace(found, later=len(store.entries.keys() ^ past.entries.keys()))


def _foreign(path: Path, cause: object) -> Verification:
    return Verification([f"{path.name} was altered, or is no report by Auditor: {cause}."])


def _altered(now: Seal, then: Seal) -> list[str]:
    return [
        f"The {name} behind the report {'has' if name == 'history' else 'have'} been altered."
        for name, digest in now.fingerprints.items()
        if digest != then.fingerprints.get(name)
    ]


def _lacking(past: Store, seal: Seal) -> list[str]:
    if len(past.entries) >= len(seal.keys):
        return []
    return [
        f"The project lacks {len(seal.keys) - len(past.entries):,} of the entries that the report "
        "was written from. They were removed, or this is an older copy of the project."
    ]


def _differences(shown: Contents, expected: Contents) -> list[str]:
    """Where the two part: in a figure if one differs, or else in words, or else in the markup."""
    if shown.exact != expected.exact:
        figures = Passages.of(shown.passages, expected.passages).figures
        words = zip_longest(tidied(shown.passages), tidied(expected.passages))
        pairs = chain(figures, words, zip_longest(shown.exact, expected.exact))
        first = next(pair for pair in pairs if pair[0] != pair[1])
        return [f"The report has been altered. {showable(contrast(*first))}"]
    return [_EDITED] if shown.intact is False else []


def _across_versions(shown: Contents, expected: Contents, version: str) -> Verification:
    found, writer = Passages.of(shown.passages, expected.passages), f"Auditor {version}"
    unconfirmed = [*(contrast(*pair) for pair in found.figures), *found.others]
    unconfirmed = list(map(showable, unconfirmed))
    if shown.intact is False:
        return Verification([_EDITED], unconfirmed=unconfirmed)
    differing = (
        f"This version gives other figures in {pluralize(len(found.figures), 'passage')}. Either "
        f"{writer} worked them out differently, or they were edited."
    )
    checksum = (
        "It matches its own checksum, which shows any edit unless that was forged too."
        if shown.intact
        else "It has no checksum of its own."
    )
    limits = [
        f"It names {writer} as its writer, and this version would write it differently.",
        f"Checked: the evidence behind it is unchanged, and {found.same:,} of its "
        f"{found.same + len(unconfirmed):,} passages are what the project gives, word for word "
        f"and figure for figure. {checksum}",
        f"Not checked: {'the other passages, ' * bool(unconfirmed)}the order and layout, and "
        f"whether anything was taken out. To check all of it, verify it with {writer}.",
    ]
    if found.figures and not shown.intact:  # Nothing else would show that a figure was edited.
        return Verification([differing], 0, limits, unconfirmed)
    return Verification([], 0, limits + [differing] * bool(found.figures), unconfirmed)
