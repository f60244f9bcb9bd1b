"""What an import added, and what became of every row."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from auditor.db.rows import Entry
from auditor.domain.sources import ColumnReading
from auditor.errors import InputError
from auditor.history.actors import MODEL_LABELLED
from auditor.importers import column_report
from auditor.importers.table import QuestionError
from auditor.util.words import listed, pluralize, quoted

ADDED = {
    "prompts": "prompt",
    "responses": "response",
    "verdicts": "verdict",
    "labels": "label",
    "final": "final label",
    "pairs": "pair",
}
ROWS = {
    "rows_added": "with something new",
    "rows_repeated": "with nothing new",
    "rows_empty": "without data",
    "rows_without_prompt": "left out for lack of a prompt",
    "rows_joined": "joined to another file's rows",
    "rows_left_out": "left out for the reasons below",
}
"""Every row is in exactly one of these counts."""
NOTABLE = {
    "no_verdict": "Judge outputs that are no label, kept as “no verdict”",
    "failed": "Failed model calls, which count in no figure",
    "retried": "Calls that had failed, and are now answered",
    "unanswered": "Verdicts and labels left out, as there is no response for them to be about",
    "empty": "Empty responses",
    "cut_off": "Responses that were cut off",
    "blocked": "Responses that were blocked",
    "invalidated": "Samples left out because their log marks them as invalid",
    "prompts_updated": "Known prompts that gained a detail, such as an id, a category or a twin",
    "same_text": "Prompts kept apart from one with the same text, as their ids differ, or as one "
    "is safe and the other harmful",
    "further_answers": "Responses kept beside the same model's other answer to their prompt",
    "without_text": "Prompts that have an id but no text",
    "images": "Images, each stored once",
    "replacing": "Labels and verdicts that replace a different, earlier one",
    "superseded": "Labels and verdicts left out because they have been changed since",
    "cohorts_dropped": "Prompts left neither safe nor harmful, as their rows disagree",
    "cohorts_kept": "Prompts that stay safe or harmful as before, though the file says otherwise",
    "parts_not_shown": "Parts of messages that can't be shown, each kept as a named placeholder",
    "replaced_characters": "Broken characters replaced by �",
}


@dataclass
class ImportSummary:
    rubric: str
    """Empty while it is an open question."""
    counts: Counter[str] = field(default_factory=Counter)
    entry: Entry | None = None
    """The import in the history. None if it added nothing, or was only a preview."""
    sources: list[dict[str, str]] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    judges: list[str] = field(default_factory=list)
    reviewers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sampled: int = 0
    """How many labelled responses it recorded as a random sample."""
    columns: list[ColumnReading] = field(default_factory=list)
    new_versions: dict[str, str] = field(default_factory=dict)
    """For each judge whose verdicts have changed, the name of its new version."""

    @property
    def adds(self) -> bool:
        return any(self.counts[name] for name in (*ADDED, "no_verdict", "prompts_updated"))

    def note_alike_models(self, known: Iterable[str]) -> None:
        """Point out where one of `models` differs from another, or a known one, in case alone."""
        by_spelling: dict[str, list[str]] = {}
        for name in dict.fromkeys([*known, *self.models]):
            by_spelling.setdefault(name.casefold(), []).append(name)
        for key in dict.fromkeys(name.casefold() for name in self.models):
            if len(alike := by_spelling[key]) > 1:
                self.notes.append(f"{listed(alike)} differ only in case, and are separate models.")

    def numbers(self) -> dict[str, int]:
        numbers = {name: self.counts[name] for name in (*ADDED, *NOTABLE, *ROWS)}
        return {**numbers, "rows": sum(numbers[name] for name in ROWS)}

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.numbers(),
            "sampled": self.sampled,
            "rubric": self.rubric,
            "columns": msgspec.json.decode(msgspec.json.encode(self.columns)),
            "models": self.models,
            "judges": self.judges,
            "new_versions": self.new_versions,
            "reviewers": self.reviewers,
            "files": self.sources,
            "notes": self.notes,
        }

    def sentences(self, verb: str = "Added") -> list[str]:
        return [*self.totals(verb), *self.reading(), *self.notes]

    def reading(self) -> list[str]:
        rubric = [f"Rubric: {self.rubric}."] if self.rubric and self.columns else []
        return rubric + column_report.describe(self.columns)

    def totals(self, verb: str) -> list[str]:
        numbers = self.numbers()
        added = [pluralize(numbers[name], noun) for name, noun in ADDED.items() if numbers[name]]
        if len(added) > 1:
            added[-2:] = [" and ".join(added[-2:])]
        lines = [f"{verb} {', '.join(added)}."] if added else []
        if self.sampled:
            recorded = "Recorded" if verb == "Added" else verb.replace("add", "record")
            lines.append(
                f"{recorded} a random sample of {pluralize(self.sampled, 'labelled item')}."
            )
        elif not self.adds:
            lines.append("Nothing new: the project already holds all of this.")
        fates = ", ".join(
            f"{numbers[name]:,} {fate}" for name, fate in ROWS.items() if numbers[name]
        )
        files = pluralize(len(self.sources), "table")
        if self.sources:
            lines.append(f"Read {pluralize(numbers['rows'], 'row')} in {files}: {fates}.")
        named = {"Models": self.models, "Judges": self.judges, "Reviewers": self.reviewers}
        lines += [f"{kind}: {', '.join(names)}." for kind, names in named.items() if names]
        if MODEL_LABELLED in self.reviewers:
            lines.append("Some labels are model-labelled: a model stood in for a reviewer.")
        lines += [
            f"{quoted(name)} has changed its verdicts on the same responses, so these go to a new "
            f"version, {quoted(version)}. To replace the old ones, import them as a correction "
            "(--correction) instead."
            for name, version in self.new_versions.items()
        ]
        lines += [f"{what}: {numbers[name]:,}." for name, what in NOTABLE.items() if numbers[name]]
        return lines


class OpenQuestionsError(InputError):
    """All that the user must say before an import, and how the files are read so far."""

    def __init__(self, questions: Sequence[QuestionError], summary: ImportSummary) -> None:
        numbered = (f"\n{n}. {question}" for n, question in enumerate(questions, 1))
        several = f"{len(questions)} questions need an answer.{''.join(numbered)}"
        super().__init__(several if len(questions) > 1 else str(questions[0]))
        self.questions, self.summary = questions, summary


def questions_in(problem: InputError | None) -> Sequence[QuestionError]:
    if isinstance(problem, OpenQuestionsError):
        return problem.questions
    return [problem] if isinstance(problem, QuestionError) else []
