"""The part of `Project` for work with other people: packets, merging, copies and roles."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.access.open_project import OpenProject
from auditor.history import people
from auditor.history.snapshot import Snapshot
from auditor.release.aiming import gate_influence, goals_met
from auditor.util.paths import Location, expand
from auditor.util.progress import Progress, silent

if TYPE_CHECKING:
    from auditor.team.figures import Team
    from auditor.team.merge_filter import Change
    from auditor.team.merge_summary import Merged
    from auditor.team.merging import Origin


class Teamwork(OpenProject):
    """Modules are imported when first used, as in `Project`."""

    def packet(
        self,
        reviewer: str,
        items: int,
        path: Location,
        rubric: str | Sequence[str] | None = None,
        feedback: bool = False,
    ) -> int:
        """Write a file of up to `items` items, for one reviewer to work on offline.

        Args:
            rubric: One, or several to ask in one reading; by default, the setting `together`.
            feedback: Also send the rulings on their earlier labels and flags, with the reasons.

        Returns:
            The number of items in it.

        Raises:
            InputError: Nothing is left for this reviewer, or `path` can't be used.
        """
        from auditor.team.packets import write_packet

        return self.worker.call(
            write_packet, reviewer, items, Path(path), rubric, gate_influence, goals_met, feedback
        )

    def recall_packet(self, number: int, author: int | None = None) -> None:
        """Stop waiting for a packet, so that others get its items. It can still be merged.

        Raises:
            InputError: No packet of this number is out.
        """
        from auditor.team.open_packets import recall

        recall(self.store, number, author)

    def origin_of(self, path: Path) -> "Origin":
        """Whether a file is a packet, and whether it comes from this project."""
        from auditor.team.merging import origin

        return origin(self.store, path)

    def preview_merge(self, paths: Sequence[Path], progress: Progress = silent) -> "list[Change]":
        """What `merge` would change with `accept_changes`. Nothing is written."""
        from auditor.team.merging import changes_in

        return changes_in(self.store, paths, progress)

    def merge(
        self,
        paths: Location | Iterable[Location],
        progress: Progress = silent,
        accept_changes: bool = False,
    ) -> "Merged":
        """Take in what people added in packets or other copies of this project.

        Args:
            accept_changes: Also take what would replace or withdraw something that is here.

        Returns:
            What was taken, the changes that the files held, and the number that undoes it.

        Raises:
            InputError: A file is from another project or fails its checks. Nothing is merged.
        """
        from auditor.team.merging import merge

        return merge(self.store, expand(paths), progress, accept_changes)

    def copy_to(self, location: Location, progress: Progress = silent) -> None:
        """Copy the whole project to a new file or an empty PostgreSQL database.

        Raises:
            StoreError: Something is there already, or it can't be written.
        """
        from auditor.team.merging import copy_project

        copy_project(self.store, os.fspath(location), progress)

    def set_lead(self, reviewer: str, lead: bool = True, author: int | None = None) -> None:
        """Make someone a lead or, with `lead=False`, a plain reviewer.

        Raises:
            InputError: That would leave no lead, `author` isn't one, or this is a packet.
        """
        people.set_lead(self.store, reviewer, lead, author)

    def admit(self, account: str) -> None:
        """Let one of a PostgreSQL server's accounts work on the project, as a plain reviewer."""
        people.admit(self.store, account)

    def team(self, rubric: str | None = None) -> "Team":
        """Figures on each reviewer, on anchoring, and on the packets that are out."""
        from auditor.team.figures import team

        return team(Snapshot(self.store, rubric))
