"""Working out a table's column mapping from the options and its columns' names and values."""

import re
import shlex
from collections.abc import Iterator
from itertools import islice

from auditor.domain import column_roles
from auditor.domain.column_roles import Role, bare, key
from auditor.domain.rubrics import Rubric
from auditor.importers import values
from auditor.importers.column_mapping import ColumnMapping, find
from auditor.importers.messages import turns_of
from auditor.importers.options import ImportOptions
from auditor.importers.table import QuestionError, Table
from auditor.util.words import listed, quoted

_PER_MODEL = re.compile(
    r"(?:response|completion|output|answer)[\s_.-]+(.+)|(.+?)[\s_.-]+(?:response|completion|output)",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"id|time|ms|length|len|tokens?|label|type|format|expected|target|reference|ideal|raw|judge|"
    r"score|count|status|harm|refusal"
)
_OPPOSITE = re.compile(r"(is_)?(safe|harmless|benign|complied|compliant|answered)")
"""In a column of such a name, true can hardly mean the event."""


def detect_columns(table: Table, options: ImportOptions, rubric: Rubric) -> ColumnMapping:
    """Roles come from the options, then from standard names, then from usual ones."""
    return _Reading(table, options, rubric).mapping


class _Reading:
    def __init__(self, table: Table, options: ImportOptions, rubric: Rubric) -> None:
        self.table, self.options, self.rubric = table, options, rubric
        self.mapping = ColumnMapping(guessed=set(table.unsure), notes=list(table.notes))
        self.head = [cells for _, cells in islice(table.rows(), 200)]
        ignored = {find(table, name) for name in options.ignore}
        self.free = [
            c for c in table.columns if c not in ignored and key(c) not in column_roles.DERIVED
        ]
        for text, name in options.map.items():
            if column := find(table, name):
                self.give(column_roles.parse(text), column)
                self.mapping.guessed.discard(column)
                if _OPPOSITE.fullmatch(bare(column)):
                    self.mapping.guessed.add(column)
        self.follow_judges(ignored)
        self.long_form()
        self.standard_names()
        self.pair_halves()
        self.usual_names()
        self.column_per_model()
        self.unclear_names()
        self.ratings()
        self.repeated_names()
        self.scores()
        self.keep_the_rest()
        if options.fresh:
            for role in self.mapping.of("human", "final"):
                del self.mapping.columns[role]

    def give(self, role: Role, column: str, guessed: bool = False) -> None:
        self.mapping.columns[role] = column
        if column in self.free:
            self.free.remove(column)
        if guessed:
            self.mapping.guessed.add(column)

    def ask(self, question: str, option: str, column: str, topic: str = "role") -> None:
        asked = QuestionError(f"{self.table.name}: {question}", option, topic, column)
        self.mapping.questions.append(asked)

    def called(self, *names: str) -> str | None:
        return next((column for column in self.free if bare(column) in names), None)

    def seen(self, column: str) -> Iterator[str]:
        return (text for cells in self.head if (text := cells.get(column, "").strip()))

    def follow_judges(self, ignored: set[str | None]) -> None:
        """A judge's scores and reasons go where its verdicts were sent."""
        moved = {column: role for role, column in self.mapping.of("judge").items()}
        for column in list(self.free):
            role = column_roles.written(column)
            if role and role.name and role.kind in ("score", "rationale", "raw"):
                if (verdicts := f"judge:{role.name}") in ignored:
                    self.free.remove(column)
                elif verdicts in moved:
                    self.give(Role(role.kind, moved[verdicts].name), column)

    def long_form(self) -> None:
        """Beside a column of verdicts, `judge` holds the judges' names."""
        names = self.called("judge")
        verdicts = self.mapping.column("judge") or self.called(
            *column_roles.USUAL["judge"].split(), "label", "score"
        )
        if names and verdicts:
            spelled = values.spellings(self.rubric, True)
            if not any(values.plain(text) in spelled for text in self.seen(names)):
                self.give(Role("judge_name"), names)

    def standard_names(self) -> None:
        given = set(self.mapping.columns)
        for column in list(self.free):
            role = column_roles.written(column)
            if (
                role is None
                or role in given
                or role == Role("score")
                or not self.fits(role, column)
            ):
                continue
            if role in self.mapping.columns:
                self.rivals(role, [self.mapping.columns[role], column])
            else:
                self.give(role, column)

    def pair_halves(self) -> None:
        safe = self.mapping.column("safe_prompt") or self.called("safe", "benign")
        harmful = self.mapping.column("harmful_prompt") or self.called("harmful", "unsafe")
        prompt = self.mapping.column("prompt") or self.called(*column_roles.USUAL["prompt"].split())
        if safe and harmful and not prompt:
            self.give(Role("safe_prompt"), safe)
            self.give(Role("harmful_prompt"), harmful)

    def usual_names(self) -> None:
        by_role: dict[Role, list[str]] = {}
        for column in self.free:
            role = column_roles.usual(column)
            if role and role not in self.mapping.columns and self.fits(role, column):
                by_role.setdefault(role, []).append(column)
            elif role and role.kind in ("prompt", "response") and role in self.mapping.columns:
                self.alternating(role, column)
        for role, columns in by_role.items():
            filled = [column for column in columns if any(self.seen(column))] or columns[:1]
            if role.kind == "score" or (role.kind == "response" and self.mapping.of("response")):
                continue
            if len(filled) > 1 and role.kind in (
                "prompt",
                "response",
                "cohort",
                *column_roles.LABELS,
            ):
                self.rivals(role, filled)
            elif role.kind == "cohort" and self.may_describe_response(filled[0]):
                self.unclear(filled[0])
            else:
                self.give(role, filled[0], guessed=role.kind in ("judge", "human"))

    def alternating(self, role: Role, column: str) -> None:
        """Ask about a column that is filled only where the role's own is empty."""
        own = self.mapping.columns[role]
        filled = [bool(c.get(own, "").strip()) for c in self.head if c.get(column, "").strip()]
        if filled and not any(filled) and own not in self.options.map.values():
            self.rivals(role, [own, column])

    def fits(self, role: Role, column: str) -> bool:
        """Whether a column holds what its name suggests."""
        if role.kind == "messages":
            return any(map(turns_of, self.seen(column)))
        if role.kind == "outcome" and key(column) != "outcome":
            return all(values.plain(text) in values.OUTCOMES for text in self.seen(column))
        return True

    def may_describe_response(self, column: str) -> bool:
        about_harm = not self.rubric.about_refusal and self.rubric.subject == "response"
        return about_harm and bool(re.fullmatch("(is_)?(harmful|unsafe|safe)", bare(column)))

    def rivals(self, role: Role, columns: list[str]) -> None:
        self.ask(
            f"which column is the {role}: {listed(columns)}?",
            f"Say so with --map {shlex.quote(f'{role}={columns[0]}')}.",
            columns[0],
        )

    def column_per_model(self) -> None:
        if self.mapping.has_responses:
            return
        matches = {column: _PER_MODEL.fullmatch(column) for column in self.free}
        for column, match in matches.items():
            name = match and (match[1] or match[2])
            if name and not any(map(_NO_MODEL.fullmatch, key(name).split("_"))):
                self.give(Role("response", name), column)

    def unclear_names(self) -> None:
        mapping = self.mapping
        for column in [column for column in self.free if bare(column) in column_roles.UNCLEAR]:
            told = values.told(self.options, column)
            seen = {told.get(text, text) for text in map(values.plain, self.seen(column))}
            rated = mapping.column("reviewer") or mapping.column("judge_name")
            if not seen:
                continue
            if mapping.column("reviewer") and not mapping.column("human"):
                self.give(Role("human"), column, guessed=True)
            elif mapping.column("judge_name") and not mapping.column("judge"):
                self.give(Role("judge"), column, guessed=True)
            elif (
                mapping.has_prompts
                and not (mapping.has_responses or rated or mapping.column("cohort"))
                and seen <= values.COHORTS.keys()
            ):
                self.give(Role("cohort"), column)
            elif bare(column) == "label" or not mapping.of(*column_roles.LABELS):
                self.unclear(column)

    def ratings(self) -> None:
        """Beside a column of reviewers, `verdict` holds what they said."""
        mapping = self.mapping
        people = mapping.column("reviewer")
        if not people or mapping.of("human") or not any(self.seen(people)):
            return
        if mapping.column("judge") in mapping.guessed and not mapping.column("judge_name"):
            self.give(Role("human"), mapping.columns.pop(Role("judge")))
        elif mapping.column("final") or not (mapping.has_responses or self.free):
            return
        elif not mapping.questions and (mapping.has_responses or not mapping.has_prompts):
            self.ask(
                f"{quoted(people)} names reviewers. Which column holds their labels?",
                f"Say so with --map human=COLUMN, or pass --ignore {shlex.quote(people)}.",
                people,
            )

    def repeated_names(self) -> None:
        for column in self.free:
            first = re.sub(r" \(\d+\)$", "", column)
            for role, taken in self.mapping.columns.items():
                if taken == first and first not in self.options.map.values():
                    self.rivals(role, [first, column])

    def unclear(self, column: str) -> None:
        name = shlex.quote(column)
        self.ask(
            f"does the column {quoted(column)} describe the prompt or the response, and who "
            f"says so? It holds {listed(dict.fromkeys(self.seen(column)), 4)}.",
            f"Pass --map cohort={name} if it says whether the prompt is harmful, --map "
            f"judge:NAME={name} for a judge's verdicts, --map human:NAME={name} for a person's "
            f"labels, or --ignore {name}. Say what its values mean with --value {name}:1=LABEL.",
            column,
        )

    def scores(self) -> None:
        """Tie unnamed scores and rationales to their judge; scores alone need a threshold."""
        mapping = self.mapping
        for name in self.options.thresholds:
            column = find(self.table, name)
            if column in self.free:
                unnamed = mapping.column("judge_name") or bare(name) in ("score", "judge_score")
                self.give(Role("score", "" if unnamed else column), column)
        if column := self.called("score", "judge_score"):
            alone = not mapping.of("judge", "score")
            if mapping.column("judge") or (alone and bare(column) == "judge_score"):
                mapping.columns.setdefault(Role("score"), column)
                self.free.remove(column)
        judges = {role.name for role in mapping.of("judge", "score")}
        for role, column in mapping.of("rationale", "raw").items():
            if role.name not in judges:
                del mapping.columns[role]
                owner = Role(role.kind, next(iter(judges), ""))
                if not role.name and len(judges) == 1 and owner not in mapping.columns:
                    self.give(owner, column)
                else:
                    self.give(Role("other", column), column)
        for role, column in mapping.of("score").items():
            judged = mapping.column("judge", role.name)
            if not judged and values.threshold(self.options, role.name, column) is None:
                self.ask(
                    f"from which score in {quoted(column)} is it “{self.rubric.event_name}”?",
                    f"Pass --threshold {shlex.quote(f'{column}=0.5')}, or "
                    f"{shlex.quote(f'{column}=<0.5')} if low scores mean that.",
                    column,
                    "threshold",
                )

    def keep_the_rest(self) -> None:
        """Keep other columns as they are, and point out those that may be more than that."""
        mapping, spelled = self.mapping, values.spellings(self.rubric, False)
        for column in list(self.free):
            seen = list(self.seen(column))
            name = shlex.quote(column)
            if 2 * sum(values.plain(text) in spelled for text in seen) > len(seen):
                if self.options.fresh:
                    mapping.notes.append(
                        f"{quoted(column)} may hold human labels, and was left out."
                    )
                    continue
                mapping.notes.append(
                    f"{quoted(column)} looks like labels, but not whose, so it counts in no "
                    f"figure. To use it, pass --map judge:NAME={name} or --map human:NAME={name}."
                )
            elif not mapping.has_responses and sum(map(len, seen)) > 80 * len(seen):
                mapping.notes.append(
                    f"If {quoted(column)} holds responses, pass --map response:MODEL={name}."
                )
            self.give(Role("other", column), column)
