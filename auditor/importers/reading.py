"""How an import's tables are read: roles, the rubric, what values mean, and all that is open.

Every question is gathered here, before a row is stored, so that they can be asked at once.
"""

import re
from collections import Counter
from collections.abc import Sequence

from auditor.domain import column_roles
from auditor.domain.column_roles import Role, key
from auditor.domain.rubrics import Rubric, built_in
from auditor.domain.sources import ColumnReading
from auditor.errors import InputError
from auditor.importers import column_report, named_judges, pooling, values
from auditor.importers.column_mapping import ColumnMapping, find, role_in_words
from auditor.importers.formats.study_table import studies_in
from auditor.importers.infer_rubric import CANDIDATES, LabelColumn, by_names, by_values
from auditor.importers.options import ImportOptions
from auditor.importers.survey import first_place, survey
from auditor.importers.table import QuestionError, Table
from auditor.importers.vocabulary import Vocabulary
from auditor.util.progress import Progress
from auditor.util.shell_words import for_shell
from auditor.util.words import quoted, storable

_OF_PEOPLE = re.compile(r"human|annot|rater|review|gold|label")


class Reading:
    def __init__(
        self,
        tables: Sequence[tuple[Table, ColumnMapping]],
        options: ImportOptions,
        rubric: Rubric | None,
        progress: Progress,
        most_rows: int | None = None,
    ) -> None:
        """With no `rubric`, the labels choose one. `most_rows` gives a quick first reading."""
        self.tables, self._options = list(tables), options
        self._surveyed = [(t, m, survey(t, m, progress, most_rows)) for t, m in tables]
        self.questions = [question for _, mapping in tables for question in mapping.questions]
        self.choices: dict[str, list[str]] = {}
        """By column, what its values can mean."""
        self._rivals: dict[str, set[str]] = {}
        for _, mapping in tables if rubric else ():
            mapping.guessed -= mapping.aliased
        self.decided = rubric or self._infer_rubric()
        """The rubric, or None if that is for the user to say."""
        self.rubric = self.decided or built_in()["refusal"]
        for surveyed in self._surveyed if self.decided else ():
            named_judges.adopt(*surveyed, self.rubric)
        self.roles = {c: role for _, m in reversed(tables) for role, c in m.columns.items()}
        """Each column's role, be it one that `fresh` leaves out."""
        if options.fresh:
            self._leave_out_people()
        self._check_applied()
        self._words = [{} if self._rivals else self._read(mapping) for _, mapping in tables]
        self._ask_about_scores()
        self._ask_about_values()
        asked = (option for question in self.questions for option, _ in question.answer)
        if not self.decided and (self._rivals or "--value" not in asked):
            self._ask_for_rubric()
        self.questions = _merged(self.questions)
        self.columns = self._columns()
        if most_rows is None:
            for table, mapping, found in self._surveyed:
                mapping.notes += pooling.notes(table, mapping, found, self.rubric)

    def _infer_rubric(self) -> Rubric | None:
        columns = [
            LabelColumn(c, role.kind, found.counts[c], values.told(self._options, c, role.name))
            for _, mapping, found in self._surveyed
            for role, c in mapping.of("score", *column_roles.LABELS).items()
            if not role.rubric
            and any(values.plain(text) not in values.MISSING for text in found.counts.get(c, ()))
        ]
        wanted = [c for c in columns if c.kind in ("judge", "score") or not self._options.fresh]
        if not (spoken := by_values(wanted) or by_values(columns)):
            spoken = by_names(columns)
            for _, mapping in self.tables:  # One column's name explains no other's yes and no.
                mapping.guessed.update(c.name for c in columns if c.name not in spoken)
        if wanted and not (spoken or self._options.thresholds):  # Their values will be asked about.
            spoken = self._by_named_judges()
        fitting = set(CANDIDATES).intersection(*spoken.values())
        if len(fitting) == 1:
            return built_in()[fitting.pop()]
        if not wanted:
            named = (it for _, mapping in self.tables for it in mapping.rubrics.values())
            return next((it for it in named if not it.sets_cohort), built_in()["refusal"])
        self._rivals = spoken
        return None

    def _by_named_judges(self) -> dict[str, set[str]]:
        """As `by_values`, for the columns that may turn out to be judges, if they agree."""
        spoken = by_values(
            LabelColumn(name, "judge", counts, {})
            for surveyed in self._surveyed
            for name, counts in named_judges.candidates(*surveyed).items()
        )
        return spoken if len(set(CANDIDATES).intersection(*spoken.values())) == 1 else {}

    def _leave_out_people(self) -> None:
        """Human labels go, and with them the unused columns that may be more of the same."""
        for _, mapping, found in self._surveyed:
            for role in mapping.of("human", "final"):
                del mapping.columns[role]
            for role, column in mapping.of("other").items():
                counts = found.counts.get(column, Counter())
                if column_report.spells_labels(counts, [self.rubric]) or (
                    _OF_PEOPLE.search(key(column))
                    and column_report.looks_like_labels(counts, self.rubric)
                ):
                    del mapping.columns[role]
                    mapping.notes.append(
                        f"{quoted(column)} may hold reviewers' labels, and was left out."
                    )

    def _check_applied(self) -> None:
        """An option that could do nothing must not pass for one that was followed."""
        options, asked = self._options, {question.column for question in self.questions}
        for option, names, kinds in (
            ("--value", options.values, ("cohort", "outcome", "score", *column_roles.LABELS)),
            ("--threshold", options.thresholds, ("score", *column_roles.LABELS)),
        ):
            for name in names:
                columns = {find(table, name) for table, _ in self.tables} & self.roles.keys()
                roles = [role for column, role in self.roles.items() if column in columns]
                owners = [role for role in self.roles.values() if key(role.name) == key(name)]
                if (
                    roles
                    and not columns & asked
                    and all(r.kind not in kinds for r in roles + owners)
                ):
                    held = "has no role" if roles[0].kind == "other" else role_in_words(roles[0])
                    raise InputError(
                        f"{option} can't be applied to {quoted(name)}, which {held}. Give it a "
                        f"role, as in --map {for_shell(f'judge:NAME={name}')}, or leave the "
                        "option out."
                    )

    def _read(self, mapping: ColumnMapping) -> dict[Role, Vocabulary]:
        if not self.decided:
            labels = mapping.of(*column_roles.LABELS).items()
            mapping.guessed.update(column for role, column in labels if not role.rubric)
        return mapping.vocabularies(self._options, self.rubric)

    def _ask_about_scores(self) -> None:
        for table, mapping in self.tables:
            for role, column in mapping.of("score").items():
                if mapping.decides(role) and not values.threshold(self._options, role.name, column):
                    under = mapping.rubrics.get(role.rubric, self.decided)
                    event = f"“{under.event_name}”" if under else "the event"
                    question = QuestionError(
                        f"{table.name}: from which score in {quoted(column)} is it {event}?",
                        f"Pass --threshold {for_shell(f'{column}=0.5')}, or "
                        f"{for_shell(f'{column}=<0.5')} if low scores mean that.",
                        "threshold",
                        column,
                        answer=[("--threshold", f"{column}=SCORE")],
                    )
                    self.questions.append(question)

    def _ask_about_values(self) -> None:
        read = [
            (table, mapping, found, role, words)
            for (table, mapping, found), of in zip(self._surveyed, self._words, strict=True)
            for role, words in of.items()
        ]
        flagging = {
            r for *_, found, r, words in read if words.has_event(found.counts[words.column])
        }
        # Changing the import's rubric for one column would only raise the question for another.
        fits = any(
            words.of_labels
            and not role.rubric
            and column_report.spells_labels(found.counts[words.column], [self.rubric])
            for *_, found, role, words in read
        )
        for table, mapping, found, role, words in read:
            choices, counts = list(words.choices), found.counts[words.column]
            undecided = words.of_labels and not (self.decided or role.rubric)
            if undecided:
                choices = [name for rubric in CANDIDATES for name in built_in()[rubric].names]
            if words.by_cohort and mapping.column("cohort"):
                choices += values.BY_COHORT
            self.choices[words.column] = choices
            asked = words.open_values(counts, role in flagging)
            for outputs in found.by_judge.values() if role[:2] == ("judge", "") else ():
                asked = asked or words.open_values(outputs, words.has_event(outputs))
            if asked:
                place = first_place(table, words.column, set(asked))
                alone = role if fits or role.rubric else None
                question = words.question(place, asked, counts, choices, alone, not undecided)
                if undecided and question.answer[0][0] == "--value":
                    question.advise("The rubric follows from that, or name it with --rubric NAME.")
                self.questions.append(question)

    def _ask_for_rubric(self) -> None:
        said = "; ".join(
            f"{quoted(column)} fits {' and '.join(sorted(rubrics))}"
            for column, rubrics in self._rivals.items()
        )
        advice = f"Pass --rubric with one of: {', '.join(CANDIDATES)}."
        answer = [("--rubric", "RUBRIC")]
        if not set(CANDIDATES).intersection(*self._rivals.values()):
            advice += " A column under the other needs it in its role, as in judge:NAME#harm."
            answer = [("--rubric", "refusal")] + [
                ("--map", f"{self.roles[column]._replace(rubric='harm')}={column}")
                for column, rubrics in self._rivals.items()
                if "refusal" not in rubrics
            ]
        question = f"Which rubric are the labels under? {said or 'They do not say'}."
        self.questions.append(QuestionError(question, advice, "rubric", answer=answer))

    def _columns(self) -> list[ColumnReading]:
        """One account for the columns of one name and role, in however many tables."""
        tallies: dict[tuple[str, str | None, bool], column_report.ValueCounts] = {}
        likely: set[str] = set()
        for (table, mapping, found), words in zip(self._surveyed, self._words, strict=True):
            role_of = {column: role for role, column in reversed(mapping.columns.items())}
            for column in () if table.derived else table.columns:
                role, counts = role_of.get(column), found.counts.get(column, Counter())
                used = role and (column not in mapping.unused or studies_in(table))
                reader = words.get(role) if role else None
                if not used and role and column_report.looks_like_labels(counts, self.rubric):
                    likely.add(storable(column))
                elif not reader:
                    counts = Counter()
                account = storable(column), storable(str(role)) if used else None, bool(role)
                tallies.setdefault(account, Counter()).update(column_report.tally(counts, reader))
        return [
            ColumnReading(
                name, role, column_report.commonest(of), kept, name in likely and not role
            )
            for (name, role, kept), of in tallies.items()
        ]


def _merged(questions: Sequence[QuestionError]) -> list[QuestionError]:
    """Files of one layout raise each question once, with the values of them all."""
    first: dict[tuple[str, str], QuestionError] = {}
    for question in questions:
        kept = first.setdefault((question.topic, question.column or question.question), question)
        kept.choices = list(dict.fromkeys([*kept.choices, *question.choices]))
        kept.answer = list(dict.fromkeys([*kept.answer, *question.answer]))
    return list(first.values())
