"""Bringing back what a project's backups and second copy have, and a file of it lacks.

That one step serves a restored backup, and a file that was replaced by an older copy.
"""

import secrets
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from auditor.db import edition, reads, whole_entries
from auditor.db.database import Database
from auditor.db.file_copy import entries_in
from auditor.db.rows import Entry, LabelKind, LabelRow, LabelSource
from auditor.db.transfer import transfer
from auditor.db.writer import Writer
from auditor.domain.entries import ALL_DATA, ImportBody, Kind, SampleBody
from auditor.domain.entry_reading import BODIES, NewerEntryError, read_body
from auditor.errors import InputError, StoreError
from auditor.history.backups import START, UPGRADE, Backup, taken_of
from auditor.history.log import having
from auditor.history.second_copy import SecondCopy, key_of, start_of
from auditor.util.permissions import create_like
from auditor.util.progress import silent
from auditor.util.user_dirs import free_name
from auditor.util.words import listed, pluralize


@dataclass
class Recovered:
    entries: list[Entry] = field(default_factory=list)
    labels: int = 0
    """How many labels and rulings people gave in those."""
    left_out: list[Entry[ImportBody]] = field(default_factory=list)
    """Imports that the file still lacks, since they were too large for the second copy."""
    kept: set[int] = field(default_factory=set)
    """The ids of all that the latest backup and the second copy have."""

    def sentences(self) -> list[str]:
        """What to tell the user, if the file lacked anything."""
        others = sum(entry.kind != Kind.LABEL for entry in self.entries)
        counts = {"label": self.labels, "other change" if self.labels else "change": others}
        said = []
        if self.entries:
            what = " and ".join(pluralize(count, noun) for noun, count in counts.items() if count)
            what = what or "the skips and notes"
            said.append(f"Auditor brought back {what} that this computer had saved since.")
        if names := [source.name for entry in self.left_out for source in entry.body.sources]:
            said.append(
                f"Import {listed(names)} again: that was too large for the second copy. Its "
                "labels and draws then count again."
            )
        if any(entry.kind == Kind.PURGE for entry in self.entries):
            said.append(
                "That copy is from before a purge, so purge again with Project ▸ Imports and "
                "names, or `auditor purge`."
            )
        return said


def bring_back(db: Database, second: SecondCopy) -> Recovered:
    """Add to the database, in one commit, the entries that it lacks."""
    recovered = Recovered()
    db.refuse_damage()
    with db.write() as connection:
        own: list[Entry] = list(reads.entries(connection, 0, read_body))
        known = {entry.id for entry in own}
        _from_backup(Writer(connection), second, known, recovered)
        _from_lines(Writer(connection), second, known, recovered)
        span = (own[-1].seq if own else 0), reads.EVERYTHING
        rows = (row for _, row in reads.rows(connection, LabelRow, *span))
        given = (row for row in rows if row.label and row.source != LabelSource.IMPORT)
        recovered.labels = sum(row.kind != LabelKind.PRACTICE for row in given)
        if any(BODIES[entry.kind].changes in ALL_DATA for entry in recovered.entries):
            edition.renew(Writer(connection))  # Their texts may have other numbers than before.
    now = [*own, *recovered.entries]
    withdrawn = {entry.target for entry in now}
    again = [e.body.sources for e in having(ImportBody, now) if e.id not in withdrawn]
    recovered.left_out = [
        e for e in recovered.left_out if e.id not in withdrawn and e.body.sources not in again
    ]
    return recovered


def _from_backup(writer: Writer, second: SecondCopy, known: set[int], recovered: Recovered) -> None:
    """The latest backup that can be read has all that the earlier ones do."""
    for backup in taken_of(second):
        if not (held := entries_in(backup.path)):
            continue
        try:
            source = None if held <= known else Database.open(backup.path, read_only=True)
        except StoreError:
            continue
        recovered.kept |= held
        if source:
            with closing(source):
                with source.read() as reading:
                    new = [e for e in reads.entries(reading, 0, read_body) if e.id not in known]
                transfer(source, new, writer.connection, silent)
            recovered.entries += new
            known |= held
        return


def _from_lines(writer: Writer, second: SecondCopy, known: set[int], recovered: Recovered) -> None:
    try:
        for line in second.lines():
            columns = whole_entries.entry_columns(line)
            if columns["id"] not in known and columns["id"] not in recovered.kept:
                body = read_body(columns["kind"], columns["body"])
                entry: Entry[Any] = Entry(**{**columns, "body": body, "stored": columns["body"]})
                if not whole_entries.is_whole(line):
                    recovered.left_out.append(entry)
                elif not isinstance(body, SampleBody) or body.of in known:
                    whole_entries.add_rows(writer, writer.copy(entry), line)
                    recovered.entries.append(entry)
                    known.add(entry.id)
            recovered.kept.add(columns["id"])
    except whole_entries.UnknownColumnError:
        raise NewerEntryError("The second copy") from None
    except OSError as error:
        raise StoreError(
            f"The second copy in {second.folder} can't be read: {error.strerror}. Check that you "
            "may read the files there."
        ) from None


def restore(backup: Backup) -> tuple[Path, list[str]]:
    """Copy a backup to a new file beside its original, and bring back what was done since.

    Gives the file, and what to tell the user of it.
    """
    original = backup.original
    target = free_name(
        original.with_stem(f"{original.stem} restored") if original.exists() else original
    )
    aside = target.with_name(f".{secrets.token_hex(4)}{target.suffix}")
    try:
        create_like(aside, original)
        said = _fill(aside, backup)
        target = free_name(target)
        aside.rename(target)
    except StoreError as error:
        raise StoreError(str(error).replace(aside.name, f"Backup {backup.number}")) from None
    except OSError as error:
        raise InputError(f"{target} can't be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            aside.unlink()
    return target, said


def _fill(target: Path, backup: Backup) -> list[str]:
    if backup.mark == START:
        db = Database.open(target, create=True, meta=start_of(backup.path), readable_as=target)
    else:
        shutil.copyfile(backup.path, target)
        if backup.mark == UPGRADE:  # Opening that one would upgrade it.
            return []
        db = Database.open(target)
    with closing(db):
        return bring_back(db, SecondCopy(backup.original, key_of(db.identity))).sentences()
