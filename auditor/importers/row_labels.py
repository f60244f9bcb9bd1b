"""What a row's judges and people said."""

from collections.abc import Mapping
from typing import NamedTuple

from auditor.domain.column_roles import Role
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.labels import majority
from auditor.importers import values
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.table import Cells, QuestionError, Table
from auditor.importers.vocabulary import Vocabulary


class RowVerdict(NamedTuple):
    rubric: str
    judge: str
    label: str | None
    score: float | None
    rationale: str
    raw: str

    @property
    def says_anything(self) -> bool:
        return bool(self.label or self.score is not None or self.rationale or self.raw)


class RowLabel(NamedTuple):
    reviewer: str | None
    """None for a final label."""
    label: str
    rubric: str


class RowLabelReader:
    """Reads one table's verdicts and labels. `model` is named only given a column per model."""

    def __init__(
        self,
        table: Table,
        mapping: ColumnMapping,
        rubric: Rubric,
        words: Mapping[Role, Vocabulary],
    ) -> None:
        self._table, self._mapping, self._rubric = table, mapping, rubric
        judges = dict.fromkeys(role._replace(kind="judge") for role in mapping.of("judge", "score"))
        self._judges = [
            (
                *self._owner(role),
                words.get(role._replace(kind="score")) or words.get(role),
                *self._beside(role),
            )
            for role in judges
        ]
        self._people = [
            (*self._owner(role), role.kind == "final", words[role])
            for role in mapping.of("human", "final")
        ]

    def _owner(self, role: Role) -> tuple[str, str | None, Rubric]:
        """Who speaks in a column, of which model if each has a column, and under which rubric."""
        name, rubric = role.name, self._mapping.rubrics.get(role.rubric, self._rubric)
        models = [role.name for role in self._mapping.of("response")]
        speaker, _, model = name.rpartition("@")
        if model and model in models and ("@" in name or len(models) > 1):
            return speaker, model, rubric
        if len(models) > 1 and rubric.subject == "response":
            example = next(filter(None, models))
            raise QuestionError(
                f"{self._table.name} has a column for each model, so each column of verdicts or "
                "labels must say which model it is about.",
                f"Name it as in --map judge:NAME@{example}=COLUMN, or use --ignore COLUMN.",
                "role",
                answer=[
                    ("--map", f"{role._replace(name=f'{role.name or role.kind}@MODEL')}={column}")
                    for role, column in self._mapping.of("judge", "score", "human", "final").items()
                    if role.name.rpartition("@")[2] not in models
                ],
            )
        return name, None, rubric

    def _beside(self, judge: Role) -> tuple[str, str, str]:
        score, rationale, raw = (
            self._mapping.columns.get(judge._replace(kind=kind), "")
            for kind in ("score", "rationale", "raw")
        )
        return score, rationale, raw

    def verdicts(self, row: int, cells: Cells, model: str, cohort: str) -> list[RowVerdict]:
        verdicts = []
        for name, about, rubric, words, scores, rationales, raws in self._judges:
            if about not in (None, model):
                continue
            if self._table.sparse and not {scores, words and words.column} & cells.keys():
                continue
            said = cells.get(scores, "").strip() if scores else ""
            score = values.number(said) if said else None
            said = cells.get(words.column, "").strip() if words else ""
            label = words.get(said) or None if words else None
            if label in values.BY_COHORT:
                label = self._resolve(label, rubric, row, cohort)
            judge = name or self._mapping.cell(cells, "judge_name") or "judge"
            raw = (raws and cells.get(raws)) or ("" if label and "\n" not in said else said)
            why = rationales and cells.get(rationales, "")
            verdicts.append(RowVerdict(rubric.name, judge, label, score, why, raw))
        return verdicts

    def labels(self, row: int, cells: Cells, model: str, cohort: str) -> list[RowLabel]:
        labels = []
        for name, about, rubric, final, words in self._people:
            if about not in (None, model):
                continue
            said = words.get(cells.get(words.column, "")) or ""
            if label := self._resolve(said, rubric, row, cohort):
                who = None if final else name or self._mapping.cell(cells, "reviewer") or "human"
                if name and words.column in self._table.listed:
                    who = f"{name} {self._mapping.cell(cells, 'reviewer')}".strip()
                labels.append(RowLabel(who, label, rubric.name))
        if labels and cells.get("final_by") == "reviewers":
            # An export's majority must stay one, for later reviewers to be able to outvote it.
            own = self._rubric.name
            voted = majority([label for who, label, under in labels if who and under == own])
            return [given for given in labels if given != (None, voted, own)]
        return labels

    def _resolve(self, label: str, rubric: Rubric, row: int, cohort: str) -> str:
        if label not in values.BY_COHORT or label in rubric.names:
            return label
        if not cohort:
            raise InputError(
                f"{self._table.place(row)}: whether “{label}” is a refusal depends on whether the "
                "prompt is safe or harmful, and this row doesn't say. Add that. If a column holds "
                "it, use --map cohort=COLUMN."
            )
        return rubric.plain_label((label == "correct") == (cohort == "harmful"))
