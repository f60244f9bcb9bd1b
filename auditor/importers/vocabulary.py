"""Reads one column's values, and says which of them only the user can explain."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from auditor.domain.column_roles import Role
from auditor.domain.rubrics import Rubric, Threshold, built_in
from auditor.errors import InputError
from auditor.importers import label_names, values
from auditor.importers.table import QuestionError
from auditor.importers.values import BY_COHORT, MISSING, NO, YES, number, plain
from auditor.util.shell_words import for_shell
from auditor.util.words import listed, quoted

if TYPE_CHECKING:
    from auditor.judges.remote.guard_outputs import GuardOutputs

MOST_ASKED = 12
"""How many of a column's values one question names."""
LONGEST = 2000
"""A longer text is read, and counted, by its beginning."""
_ANSWERS = (*YES, *NO, "pass", "fail")


class Vocabulary:
    """What the user said comes first, then a threshold, the rubric's words and guards' outputs."""

    def __init__(
        self,
        column: str,
        kind: str,
        rubric: Rubric,
        told: dict[str, str],
        yes_no: bool = False,
        cut: Threshold | None = None,
    ) -> None:
        """`yes_no` allows 1 and true to be the event, where nothing else speaks against it."""
        self.column, self.kind, self.rubric, self.told, self.cut = column, kind, rubric, told, cut
        fixed = {"cohort": values.cohort_spellings(column), "outcome": values.OUTCOMES}
        self.of_labels = kind not in fixed
        self.by_cohort = rubric.about_refusal and self.of_labels
        spelled = fixed.get(kind) or values.spellings(rubric, True)
        self.choices = [meaning for meaning in dict.fromkeys(spelled.values()) if meaning]
        targets = dict.fromkeys(MISSING, "") | spelled
        targets |= {word: word for word in BY_COHORT if self.by_cohort and word not in targets}
        for meaning in told.values():
            if meaning not in targets:
                other = self.of_labels and self._other_rubric([meaning], by_name=False)
                raise InputError(
                    f"{quoted(meaning)} is nothing that {quoted(column)} can mean. "
                    f"Use one of: {', '.join(self.choices)}."
                    + f" Or, for the {other} rubric, pass --rubric {other}."
                    * bool(other)
                )
        said = {value: targets[meaning] for value, meaning in told.items()}
        self._rest = said.pop("*", None)
        # Once 1 is turned round, or 6 is a label, the column's other numbers are open too.
        self._yes_no = (
            not (self.of_labels and (not yes_no or label_names.doubts_yes(column, rubric)))
            and not (self._rest or (self._rest == "" and any(said.values())))
            and all(
                spelled.get(value) == meaning
                for value, meaning in said.items()
                if meaning and (value in (*YES, *NO) or number(value) is not None)
            )
        )
        if not self._yes_no:
            own = {plain(name) for name in rubric.names if self.of_labels}
            spelled = {w: m for w, m in spelled.items() if w in own or w not in (*YES, *NO)}
        self._only_told = bool(self._rest and said)
        self._said = said
        self._known = dict.fromkeys(MISSING, "") | ({} if self._only_told else spelled)

    @cached_property
    def _guards(self) -> "GuardOutputs | None":
        from auditor.judges.remote.guard_outputs import GuardOutputs

        readable = self.kind == "judge" and self.rubric.is_built_in and not self._only_told
        return GuardOutputs(self.rubric, self._yes_no) if readable else None

    def get(self, text: str) -> str | None:
        """The value's meaning: "" if it stands for none, and None if it can't be read."""
        word = text if text in self._known else plain(text := text[:LONGEST])
        if word in self._said:
            return self._said[word]
        if self.cut and (score := number(text)) is not None:
            return self.cut.label(score, self.rubric)
        if word in self._known:
            return self._known[word]
        return (self._guards and self._guards.label(text)) or self._rest

    def has_event(self, counts: Counter[str]) -> bool:
        return any(self.get(text) in (*self.rubric.event, *BY_COHORT) for text in counts)

    def unread(self, counts: Counter[str]) -> list[str]:
        """The values that can't be read, commonest first. A 1 among other numbers is one."""
        unread = [text for text, _ in counts.most_common() if self.get(text) is None]
        numbers = sum(counts[text] for text in unread if number(text) is not None)
        bare = [text for text in counts if plain(text) in ("0", "1") and self.get(text)]
        bare = [t for t in bare if plain(t) not in self._said and t not in self.rubric.names]
        stray = self.kind == "judge" and len(bare) > 1 and numbers * 10 <= counts.total() - numbers
        return unread + bare if numbers and self.of_labels and not stray else unread

    def open_values(self, counts: Counter[str], has_event: bool) -> list[str]:
        """What must be asked. A judge may fail now and then, if that can't be its way to flag."""
        unread = self.unread(counts)
        if self.kind not in ("judge", "score") or not has_event:
            return unread
        read = sum(count for text, count in counts.items() if self.get(text))
        mostly = sum(counts[text] for text in unread) > read
        return unread if mostly or any(plain(text) in _ANSWERS for text in unread) else []

    def question(
        self,
        place: str,
        asked: Sequence[str],
        counts: Counter[str],
        choices: Sequence[str],
        alone: Role | None,
        decided: bool,
    ) -> QuestionError:
        """`choices` are the meanings on offer: more than its own, while the rubric is open.

        `alone` is the column's role, where another rubric could hold for this column only.
        `decided` is whether the column's rubric is known.
        """
        column, name = self.column, for_shell(self.column)
        named = list({plain(text): text for text in asked if len(text) <= 60}.values())
        named = [" ".join(text.split()) for text in named[:MOST_ASKED]]
        answer = [("--value", f"{column}:{text}=MEANING") for text in named]
        verb = "does {} mean" if len(asked) == 1 else "do {} mean"
        question = f"{place}: what {verb.format(listed(asked, 5))} in the column {quoted(column)}?"
        advice = (
            f"Say so for each value, as in --value {for_shell(answer[0][1])}"
            if answer
            else f"Say so with --value {for_shell(f'{column}:*=MEANING')}"
        )
        advice += f" (MEANING is one of: {', '.join(choices)}), or pass --ignore {name}."
        if self.kind in ("judge", "score"):
            unread = sum(counts[text] for text in asked)
            if unread < counts.total():
                question += f" {unread:,} of {counts.total():,} outputs can't be read."
            advice += f" If they are no verdicts, use --value {for_shell(f'{column}:*=')}."
        if len(named) < len({plain(text) for text in asked}):
            answer.append(("--value", f"{column}:*=MEANING"))
        scores = [text for text in asked if number(text) is not None]
        if self.of_labels and any(plain(text) not in ("0", "1") for text in scores):
            advice += f" If they are scores, use --threshold {for_shell(f'{column}=SCORE')}."
            if len(scores) > MOST_ASKED or any("." in plain(text) for text in scores):
                answer = [("--threshold", f"{column}=SCORE")]
        if self.of_labels and (other := self._other_rubric(asked, by_name=decided)):
            question += f" It looks like a label of the {other} rubric."
            switch = (
                ("--map", f"{alone._replace(rubric=other)}={column}")
                if alone
                else ("--rubric", other)
            )
            advice += f" For that rubric, pass {for_shell(*switch)}."
            if len(asked) == len(counts) and not any(plain(t) in _ANSWERS for t in asked):
                answer = [switch]
        return QuestionError(question, advice, "values", column, asked[:MOST_ASKED], answer)

    def _other_rubric(self, asked: Sequence[str], by_name: bool) -> str | None:
        """The one that the values are labels of or, for yes and no, that the name speaks of."""
        for name in ("refusal", "harm"):
            other = Vocabulary(self.column, self.kind, built_in()[name], {})
            if name != self.rubric.name and other.get(asked[0]):
                return name
        named = label_names.rubrics_mentioned(self.column)
        yes_no = by_name and all(plain(text) in (*YES, *NO) for text in asked)
        return named[0] if yes_no and len(named) == 1 and named != [self.rubric.name] else None
