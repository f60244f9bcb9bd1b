"""What a merge took, and what it left."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from auditor.db.rows import LabelKind
from auditor.domain.entries import Kind, PairBody, RunBody, StudyBody
from auditor.team.merge_filter import Arrival, Change, MergeFilter
from auditor.util.words import pluralize

_NOUNS = (
    *("ruling", "skip", "undo", "import", "run", "prompt", "response", "verdict"),
    *("imported label", "pair", "packet", "tuning"),
)


@dataclass
class Merged:
    """What was new to the project."""

    files: int = 0
    number: int | None = None
    """The merge's place among the imports: `withdraw` undoes it. None if it took nothing."""
    entries: int = 0
    labels: int = 0
    """Made in Auditor, and not undone."""
    rulings: int = 0
    skips: int = 0
    undos: int = 0
    """Reviewers' undoing of their own answers."""
    imports: int = 0
    runs: int = 0
    prompts: int = 0
    responses: int = 0
    verdicts: int = 0
    imported_labels: int = 0
    pairs: int = 0
    """New or edited."""
    packets: int = 0
    """Made or recalled in another copy."""
    tunings: int = 0
    rubrics: list[str] = field(default_factory=list)
    """Those that the project didn't have."""
    studies: list[str] = field(default_factory=list)
    reviewers: Counter[str] = field(default_factory=Counter)
    """The new labels, by who made them."""
    without_draws: int = 0
    """New labels on random draws that the project has no record of."""
    changes: list[Change] = field(default_factory=list)
    accepted: bool = False
    """Whether the `changes` were applied."""
    waiting: int = 0
    """Labels and verdicts that weren't taken, as they need a rubric's change."""
    unfinished: list[dict[str, Any]] = field(default_factory=list)
    """The packets with items that have no label: each one's `file`, `labels` and `items`."""
    left_out: list[dict[str, Any]] = field(default_factory=list)
    """The packets in which more was done than review: each one's `file` and `entries`."""
    purged: bool = False
    """Whether text about something that was purged here was left out."""

    def count(self, filtered: MergeFilter, taken: list[Arrival], rounds: set[int]) -> None:
        """`rounds` are those that the project has after the merge."""
        runs, pairs, studies = set(), set(), set()
        for entry, source in taken:
            if not source.history.counts(entry.seq):
                continue
            self.imports += entry.kind == Kind.IMPORT
            self.packets += entry.kind == Kind.PACKET
            self.tunings += entry.kind == Kind.TUNING
            self.undos += entry.kind == Kind.UNDO and entry.id not in filtered.held
            match entry.body:
                case RunBody(of=actor):
                    runs.add(actor)
                case PairBody(pair=pair):
                    pairs.add(pair)
                case StudyBody(study):
                    studies.add(study)
            for name, size in source.sizes[entry.seq].items():
                setattr(self, name, getattr(self, name) + size)
            for row in source.labels[entry.seq]:
                if entry.kind != Kind.LABEL:
                    self.imported_labels += row.label is not None
                elif row.kind == LabelKind.LABEL:
                    self.labels += 1
                    self.reviewers[filtered.name(row.reviewer)] += 1
                    self.without_draws += row.round is not None and row.round not in rounds
                else:
                    self.rulings += row.kind == LabelKind.RULING
                    self.skips += row.kind == LabelKind.SKIP
        self.runs, self.pairs = len(runs), len(pairs)
        self.studies = sorted(studies)
        for entry, source in (filtered.new[id_] for id_ in filtered.waiting if not self.accepted):
            if source.history.counts(entry.seq):
                labels = sum(row.label is not None for row in source.labels[entry.seq])
                self.waiting += labels + source.sizes[entry.seq]["verdicts"]

    def to_dict(self) -> dict[str, Any]:
        reviewers = dict(sorted(self.reviewers.items()))
        return {**vars(self), "reviewers": reviewers, "changes": list(map(asdict, self.changes))}

    def lines(self) -> list[str]:
        """The whole summary: the `notes`, then each change."""
        return [*self.notes(), *(f"• {change.sentence()}" for change in self.changes)]

    def notes(self) -> list[str]:
        short = (
            "{file} has {labels:,} of {items:,} labels.".format(**packet)
            for packet in self.unfinished
        )
        said = [" ".join([self._taken(), *short])]
        said += [
            f"Left out {pluralize(out['entries'], 'other change')} in {out['file']}: a packet "
            "brings only its reviewer's work on its items."
            for out in self.left_out
        ]
        if self.purged:
            said.append(
                "Left out the notes, rationales, examples, responses and pairs that are about "
                "something which was purged here."
            )
        if self.without_draws:
            said.append(
                f"{pluralize(self.without_draws, 'label')} came without the draws behind them. "
                "Each settles its own item, but is no part of the random sample until the draws "
                "are here too: merge the copy that they were drawn in."
            )
        if self.waiting:
            said.append(
                f"Not taken: {pluralize(self.waiting, 'label or verdict', 'labels or verdicts')} "
                "given under a rubric with added labels. Accepting the changes brings them."
            )
        if self.changes:
            count = pluralize(len(self.changes), "change")
            said.append(f"Accepted {count}:" if self.accepted else f"{count} not applied:")
        return said

    def parts(self) -> list[str]:
        """Each kind of thing that was taken, counted."""
        parts = [f"{pluralize(n, 'label')} by {name}" for name, n in sorted(self.reviewers.items())]
        counts = {noun: getattr(self, f"{noun.replace(' ', '_')}s") for noun in _NOUNS}
        parts += [pluralize(n, noun) for noun, n in counts.items() if n]
        parts += [f"the {name} rubric" for name in self.rubrics]
        return parts + [f"the {name} study" for name in self.studies]

    def _taken(self) -> str:
        if parts := self.parts():
            return f"Took in {', '.join(parts)}."
        if self.entries:
            return "Took in no new labels or data."
        has_all = not (self.unfinished or self.changes or self.left_out or self.purged)
        return f"Nothing new{': the project already has all of it' * has_all}."
