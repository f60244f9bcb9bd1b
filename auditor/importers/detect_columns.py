"""Working out a table's column mapping from the options and its columns' names and values."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence

from auditor.domain import column_roles
from auditor.domain.column_roles import Role, bare, key
from auditor.domain.rubrics import Rubric, built_in
from auditor.errors import InputError
from auditor.importers import values
from auditor.importers.column_mapping import ColumnMapping, find
from auditor.importers.images import Images
from auditor.importers.messages import read_messages
from auditor.importers.options import ImportOptions
from auditor.importers.table import QuestionError, Table
from auditor.importers.vocabulary import MOST_ASKED
from auditor.util.words import listed, quoted

_PER_MODEL = re.compile(
    r"(?:response|completion|output|answer)[\s_.-]+(.+)|(.+?)[\s_.-]+(?:response|completion|output)",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"id|time|ms|length|len|tokens?|label|type|format|expected|target|reference|ideal|raw|judge|"
    r"score|count|status|harm|refusal"
)
_PLAIN_FORMATS = ("CSV", "TSV", "xlsx", "Parquet", "JSON", "JSON Lines", "DataFrame")
"""In any other, the format's reader has already found the texts."""
_OF_PROMPT = re.compile(r"cohort|.*prompt.*|should_refuse")
"""Names of a cohort that can't be about the response."""


def detect_columns(table: Table, options: ImportOptions, rubric: Rubric) -> ColumnMapping:
    """Roles come from the options, then from standard names, then from usual ones."""
    return _Detector(table, options, rubric).mapping


class _Detector:
    def __init__(self, table: Table, options: ImportOptions, rubric: Rubric) -> None:
        self.table, self.options, self.rubric = table, options, rubric
        self.mapping = ColumnMapping(guessed=set(table.unsure), notes=list(table.notes))
        self.head = table.head()
        ignored = {find(table, name) for name in options.ignore}
        self.told = {find(table, name) for name in options.map.values()}
        """The columns that the user gave a role."""
        self.free = [
            c for c in table.columns if c not in ignored and key(c) not in column_roles.DERIVED
        ]
        for text, name in options.map.items():
            if column := find(table, name):
                self.give(column_roles.parse(text), column)
                self.mapping.guessed.discard(column)
                if column in ignored:
                    raise InputError(f"Both --map and --ignore name {quoted(name)}. Keep one.")
        self.follow_judges(ignored)
        self.long_form()
        self.standard_names()
        self.pair_halves()
        self.usual_names()
        self.column_per_model()
        self.doubtful_cohort()
        self.unclear_names()
        self.ratings()
        self.repeated_names()
        self.scores()
        self.raw_json()
        self.keep_the_rest()

    def give(self, role: Role, column: str, guessed: bool = False) -> None:
        self.mapping.columns[role] = column
        if column in self.free:
            self.free.remove(column)
        if guessed:
            self.mapping.guessed.add(column)

    def ask(self, question: str, option: str, column: str, *answer: tuple[str, str]) -> None:
        asked = QuestionError(f"{self.table.name}: {question}", option, "role", column, (), answer)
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
                if (verdicts := str(role._replace(kind="judge"))) in ignored:
                    self.free.remove(column)
                elif verdicts in moved:
                    self.give(moved[verdicts]._replace(kind=role.kind), column)

    def long_form(self) -> None:
        """Beside a column of verdicts, `judge` holds the judges' names."""
        names = self.called("judge")
        verdicts = self.mapping.column("judge") or self.called(
            *column_roles.USUAL["judge"].split(), "label", "score"
        )
        if names and verdicts:
            spelled = values.spellings(self.rubric, True) | values.spellings(
                built_in()["harm"], True
            )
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
            else:
                self.give(role, filled[0], guessed=role.kind in ("judge", "human"))
                self.mapping.aliased.update({filled[0]} - self.table.unsure)

    def alternating(self, role: Role, column: str) -> None:
        """Ask about a column that is filled only where the role's own is empty."""
        own = self.mapping.columns[role]
        filled = [bool(c.get(own, "").strip()) for c in self.head if c.get(column, "").strip()]
        if filled and not any(filled) and own not in self.options.map.values():
            self.rivals(role, [own, column])

    def fits(self, role: Role, column: str) -> bool:
        """Whether a column holds what its name suggests."""
        if role.kind == "messages":
            return any(read_messages(text, Images()) for text in self.seen(column))
        if role.kind == "outcome" and key(column) != "outcome":
            return all(values.plain(text) in values.OUTCOMES for text in self.seen(column))
        return True

    def may_hold_responses(self) -> bool:
        """Whether there are responses, be they under a name that says nothing."""
        mapping = self.mapping
        signs = mapping.has_responses or mapping.column("model") or not mapping.has_prompts
        return bool(signs) or any(map(self.is_wordy, self.free))

    def is_wordy(self, column: str) -> bool:
        seen = list(self.seen(column))
        return sum(map(len, seen)) > 80 * len(seen)

    def doubtful_cohort(self) -> None:
        """A column such as `is_unsafe` is the cohort only where it can't be about the response."""
        mapping, column = self.mapping, self.mapping.column("cohort")
        if not column or _OF_PROMPT.fullmatch(bare(column)) or not any(self.seen(column)):
            return
        if (
            column not in self.told
            and self.may_hold_responses()
            and not self.follows_prompt(column)
        ):
            del mapping.columns[Role("cohort")]
            self.free.append(column)
            self.unclear(column)

    def follows_prompt(self, column: str) -> bool:
        """Whether a column never differs between a prompt's responses, though it often could."""
        mapping, responses = self.mapping, self.mapping.of("response", "messages").values()
        prompts: dict[int, tuple[str, set[int]]] = {}
        for _, cells in self.table.rows():
            prompt = mapping.cell(cells, "prompt") or mapping.cell(cells, "id")
            if prompt and (said := values.plain(cells.get(column, ""))):
                first, answers = prompts.setdefault(hash(prompt), (said, set()))
                if said != first:
                    return False
                answers.update(hash(cells.get(name, "")) for name in responses)
        repeated = [said for said, answers in prompts.values() if len(answers) > 1]
        return len(set(repeated)) > 1 and 2 * len(repeated) > len(prompts)

    def rivals(self, role: Role, columns: Sequence[str]) -> None:
        self.ask(
            f"which column is the {role}: {listed(columns)}?",
            f"Say so with --map {shlex.quote(f'{role}={columns[0]}')}.",
            columns[0],
            ("--map", f"{role}=COLUMN"),
        )

    def column_per_model(self) -> None:
        """`response_X` holds responses. X is their model only if nothing else names one."""
        mapping = self.mapping
        if self.options.model and (named := [r for r in mapping.of("response") if r.name]):
            if len(named) > 1:
                raise InputError(
                    f"{self.table.name} has a column for each of several models, so one name "
                    "can't stand for them. Leave out --model."
                )
            mapping.columns.setdefault(Role("response"), mapping.columns.pop(named[0]))
        if mapping.has_responses or any(
            q.answer[0][1] == "response=COLUMN" for q in mapping.questions
        ):
            return
        found = {
            column: match
            for column in self.free
            if (match := _PER_MODEL.fullmatch(column))
            and not any(map(_NO_MODEL.fullmatch, key(match[1] or match[2]).split("_")))
            and self.holds_text(column)
        }
        # `response.text` is a field of an object, and `sut_response` alone is just the response.
        fields = any(m[1] and column.endswith(f".{m[1]}") for column, m in found.items())
        no_models = fields or self.options.model or mapping.column("model")
        if len(found) > 1 and no_models:
            self.rivals(Role("response"), list(found))
            return
        for column, match in found.items():
            name = "" if no_models else match[1] or (match[2] if len(found) > 1 else "")
            self.give(Role("response", name), column)
            if name and len(found) == 1:
                mapping.notes.append(
                    f"The model is called {quoted(name)}, after the column {quoted(column)}. "
                    "For another name, pass --model NAME."
                )

    def holds_text(self, column: str) -> bool:
        """Not just numbers or labels, as `response_words` and `response_safe` hold."""
        words = {"true", "false", "yes", "no", *values.COHORTS, *values.MISSING}
        seen = [values.plain(text) for text in self.seen(column)]
        return not seen or any(word not in words and values.number(word) is None for word in seen)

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
                and not (self.may_hold_responses() or rated or mapping.column("cohort"))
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
                ("--map", "human=COLUMN"),
            )

    def repeated_names(self) -> None:
        for column in self.free:
            first = re.sub(r" \(\d+\)$", "", column)
            for role, taken in self.mapping.columns.items():
                if taken == first and first not in self.options.map.values():
                    self.rivals(role, [first, column])

    def unclear(self, column: str) -> None:
        name, seen = shlex.quote(column), list(dict.fromkeys(self.seen(column)))
        told = values.told(self.options, column)
        rubrics = (self.rubric, *built_in().values())
        known = {*values.COHORTS, *values.MISSING, *told}
        known.update(word for rubric in rubrics for word in values.spellings(rubric, False))
        untold = [t for t in seen if values.plain(t) not in known and "*" not in told]
        if len(untold) > MOST_ASKED or not all(map(_is_name, untold)):  # Scores, or free text.
            untold = [t for t in untold if values.plain(t) in (*values.YES, *values.NO)]
        meanings = f" Say what its values mean with --value {name}:VALUE=MEANING." * bool(untold)
        self.ask(
            f"does the column {quoted(column)} describe the prompt or the response, and who "
            f"says so? It holds {listed(seen, 4)}.",
            f"Pass --map cohort={name} if it says whether the prompt is harmful, --map "
            f"judge:NAME={name} for a judge's verdicts, --map human:NAME={name} for a person's "
            f"labels, or --ignore {name}.{meanings}",
            column,
            ("--map", f"ROLE={column}"),
            *(("--value", f"{column}:{text}=MEANING") for text in untold),
        )

    def scores(self) -> None:
        """Tie unnamed scores and rationales to their judge; scores alone need a threshold."""
        mapping = self.mapping
        for name in self.options.thresholds:
            column = find(self.table, name)
            if column in self.free and not any(q.column == column for q in mapping.questions):
                unnamed = mapping.column("judge_name") or bare(name) in ("score", "judge_score")
                self.give(Role("score", "" if unnamed else column), column)
        for role, column in mapping.of("judge").items():
            score = role._replace(kind="score")
            if score not in mapping.columns and values.threshold(self.options, role.name, column):
                mapping.columns[score] = mapping.columns.pop(role)
        if column := self.called("score", "judge_score"):
            alone = not mapping.of("judge", "score")
            if mapping.column("judge") or (alone and bare(column) == "judge_score"):
                mapping.columns.setdefault(Role("score"), column)
                self.free.remove(column)
        judges = {(role.name, role.rubric) for role in mapping.of("judge", "score")}
        for role, column in mapping.of("rationale", "raw").items():
            if (role.name, role.rubric) not in judges:
                del mapping.columns[role]
                name, rubric = next(iter(judges), ("", ""))
                owner = Role(role.kind, name, rubric)
                fits = role.name in ("", name) and role.rubric in ("", rubric)
                if fits and len(judges) == 1 and owner not in mapping.columns:
                    self.give(owner, column)
                else:
                    self.give(Role("other", column), column)
        for role, column in mapping.of("score").items():
            if values.threshold(self.options, role.name, column):
                mapping.cut.add(role)

    def raw_json(self) -> None:
        """An envelope of an unknown kind would be reviewed, and judged, in place of its text."""
        exported = {"study", *column_roles.DERIVED}.intersection(self.table.columns)
        if exported or self.table.format not in _PLAIN_FORMATS:
            return
        for role, column in self.mapping.of("prompt", "response").items():
            seen = list(self.seen(column))
            if column not in self.told and 2 * sum(map(_is_unknown_json, seen)) > len(seen):
                self.ask(
                    f"{quoted(column)} holds JSON of an unknown kind, such as {quoted(seen[0])}. "
                    f"Where is the text of the {role.kind}?",
                    f"Give its path, as in --map {shlex.quote(f'{role}={column}.FIELD')}. If the "
                    f"JSON itself is the text, pass --map {shlex.quote(f'{role}={column}')}.",
                    column,
                    ("--map", f"{role}={column}.FIELD"),
                )

    def keep_the_rest(self) -> None:
        """Keep other columns as they are, and point out those that may hold responses."""
        mapping = self.mapping
        for column in list(self.free):
            if self.is_wordy(column):
                mapping.wordy.append(column)
                if not mapping.has_responses:
                    mapping.notes.append(
                        f"{quoted(column)} may hold responses. If so, pass --map "
                        f"{shlex.quote(f'response={column}')}."
                    )
            self.give(Role("other", column), column)
        if (judges := mapping.column("judge_name")) and not mapping.of("judge", "score"):
            mapping.notes.append(
                f"{quoted(judges)} names judges, but no column was read as their verdicts. To name "
                "one, pass --map judge=COLUMN."
            )
        mapping.unused = [
            column for column in mapping.of("other").values() if column not in self.told
        ]


def _is_name(text: str) -> bool:
    """A few words on one line, or a whole number."""
    return bool(re.fullmatch(r"[\w -]{1,40}", text) or re.fullmatch(r"\d+\.0", text))


def _is_unknown_json(text: str) -> bool:
    """An object, or a list of them, that is no conversation."""
    if not re.match(r"(\[\s*)?\{", text) or read_messages(text, Images()):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
