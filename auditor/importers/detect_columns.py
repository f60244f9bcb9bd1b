"""Working out a table's column mapping from the options and its columns' names and values."""

import json
import re

from auditor.domain import column_roles
from auditor.domain.column_roles import Role, bare, key
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.importers import detect_labels, values
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.detection import Detection
from auditor.importers.images import Images
from auditor.importers.messages import read_messages
from auditor.importers.options import ImportOptions
from auditor.importers.table import Table
from auditor.util.shell_words import for_shell
from auditor.util.words import quoted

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
_NEVER_GUESSED = ("prompt", "response", "cohort", *column_roles.LABELS)
"""Where several columns could have such a role, the user is asked."""


def detect_columns(table: Table, options: ImportOptions, rubric: Rubric) -> ColumnMapping:
    """Roles come from the options, then from standard names, then from usual ones."""
    found = Detection(table, options, rubric)
    detect_labels.follow_judges(found)
    detect_labels.long_form(found)
    _standard_names(found)
    _pair_halves(found)
    _usual_names(found)
    _column_per_model(found)
    _doubtful_cohort(found)
    detect_labels.unclear_names(found)
    detect_labels.ratings(found)
    _repeated_names(found)
    detect_labels.scores(found)
    _raw_json(found)
    _keep_the_rest(found)
    return found.mapping


def _standard_names(found: Detection) -> None:
    given = set(found.mapping.columns)
    for column in list(found.free):
        role = column_roles.written(column)
        if role is None or role in given or role == Role("score") or not _fits(found, role, column):
            continue
        if role in found.mapping.columns:
            found.rivals(role, [found.mapping.columns[role], column])
        else:
            found.give(role, column)


def _pair_halves(found: Detection) -> None:
    safe = found.mapping.column("safe_prompt") or found.called("safe", "benign")
    harmful = found.mapping.column("harmful_prompt") or found.called("harmful", "unsafe")
    prompt = found.mapping.column("prompt") or found.called(*column_roles.USUAL["prompt"].split())
    if safe and harmful and not prompt:
        found.give(Role("safe_prompt"), safe)
        found.give(Role("harmful_prompt"), harmful)


def _usual_names(found: Detection) -> None:
    by_role: dict[Role, list[str]] = {}
    for column in found.free:
        role = column_roles.usual(column)
        if role and role not in found.mapping.columns and _fits(found, role, column):
            by_role.setdefault(role, []).append(column)
        elif role and role.kind in ("prompt", "response") and role in found.mapping.columns:
            _alternating(found, role, column)
    for role, columns in by_role.items():
        filled = [column for column in columns if any(found.seen(column))] or columns[:1]
        if role.kind == "score" or (role.kind == "response" and found.mapping.of("response")):
            continue
        if len(filled) > 1 and role.kind in _NEVER_GUESSED:
            found.rivals(role, filled)
        else:
            found.give(role, filled[0], guessed=role.kind in ("judge", "human"))
            found.mapping.aliased.update({filled[0]} - found.table.unsure)


def _alternating(found: Detection, role: Role, column: str) -> None:
    """Ask about a column that is filled only where the role's own is empty."""
    own = found.mapping.columns[role]
    filled = [bool(c.get(own, "").strip()) for c in found.head if c.get(column, "").strip()]
    if filled and not any(filled) and own not in found.options.map.values():
        found.rivals(role, [own, column])


def _fits(found: Detection, role: Role, column: str) -> bool:
    """Whether a column holds what its name suggests."""
    if role.kind == "messages":
        return any(read_messages(text, Images()) for text in found.seen(column))
    if role.kind == "outcome" and key(column) != "outcome":
        return all(values.plain(text) in values.OUTCOMES for text in found.seen(column))
    return True


def _doubtful_cohort(found: Detection) -> None:
    """A column such as `is_unsafe` is the cohort only where it can't be about the response."""
    mapping, column = found.mapping, found.mapping.column("cohort")
    if not column or _OF_PROMPT.fullmatch(bare(column)) or not any(found.seen(column)):
        return
    if (
        column not in found.told
        and found.may_hold_responses()
        and not _follows_prompt(found, column)
    ):
        del mapping.columns[Role("cohort")]
        found.free.append(column)
        found.unclear(column)


def _follows_prompt(found: Detection, column: str) -> bool:
    """Whether a column never differs between a prompt's responses, though it often could."""
    mapping, responses = found.mapping, found.mapping.of("response", "messages").values()
    prompts: dict[int, tuple[str, set[int]]] = {}
    for _, cells in found.table.rows():
        prompt = mapping.cell(cells, "prompt") or mapping.cell(cells, "id")
        if prompt and (said := values.plain(cells.get(column, ""))):
            first, answers = prompts.setdefault(hash(prompt), (said, set()))
            if said != first:
                return False
            answers.update(hash(cells.get(name, "")) for name in responses)
    repeated = [said for said, answers in prompts.values() if len(answers) > 1]
    return len(set(repeated)) > 1 and 2 * len(repeated) > len(prompts)


def _column_per_model(found: Detection) -> None:
    """`response_X` holds responses. X is their model only if nothing else names one."""
    mapping = found.mapping
    if found.options.model and (named := [r for r in mapping.of("response") if r.name]):
        if len(named) > 1:
            raise InputError(
                f"{found.table.name} has a column for each of several models, so one name "
                "can't stand for them. Leave out --model."
            )
        mapping.columns.setdefault(Role("response"), mapping.columns.pop(named[0]))
    if mapping.has_responses or any(q.answer[0][1] == "response=COLUMN" for q in mapping.questions):
        return
    matches = {
        column: match
        for column in found.free
        if (match := _PER_MODEL.fullmatch(column))
        and not any(map(_NO_MODEL.fullmatch, key(match[1] or match[2]).split("_")))
        and _holds_text(found, column)
    }
    # `response.text` is a field of an object, and `sut_response` alone is just the response.
    fields = any(m[1] and column.endswith(f".{m[1]}") for column, m in matches.items())
    no_models = fields or found.options.model or mapping.column("model")
    if len(matches) > 1 and no_models:
        found.rivals(Role("response"), list(matches))
        return
    for column, match in matches.items():
        name = "" if no_models else match[1] or (match[2] if len(matches) > 1 else "")
        found.give(Role("response", name), column)
        if name and len(matches) == 1:
            mapping.notes.append(
                f"The model is called {quoted(name)}, after the column {quoted(column)}. "
                "For another name, pass --model NAME."
            )


def _holds_text(found: Detection, column: str) -> bool:
    """Not just numbers or labels, as `response_words` and `response_safe` hold."""
    words = {"true", "false", "yes", "no", *values.COHORTS, *values.MISSING}
    seen = [values.plain(text) for text in found.seen(column)]
    return not seen or any(word not in words and values.number(word) is None for word in seen)


def _repeated_names(found: Detection) -> None:
    for column in found.free:
        first = re.sub(r" \(\d+\)$", "", column)
        for role, taken in found.mapping.columns.items():
            if taken == first and first not in found.options.map.values():
                found.rivals(role, [first, column])


def _raw_json(found: Detection) -> None:
    """An envelope of an unknown kind would be reviewed, and judged, in place of its text."""
    exported = {"study", *column_roles.DERIVED}.intersection(found.table.columns)
    if exported or found.table.format not in _PLAIN_FORMATS:
        return
    for role, column in found.mapping.of("prompt", "response").items():
        seen = list(found.seen(column))
        if column not in found.told and 2 * sum(map(_is_unknown_json, seen)) > len(seen):
            found.ask(
                f"{quoted(column)} holds JSON of an unknown kind, such as {quoted(seen[0])}. "
                f"Where is the text of the {role.kind}?",
                f"Give its path, as in --map {for_shell(f'{role}={column}.FIELD')}. If the "
                f"JSON itself is the text, pass --map {for_shell(f'{role}={column}')}.",
                column,
                ("--map", f"{role}={column}.FIELD"),
            )


def _keep_the_rest(found: Detection) -> None:
    """Keep other columns as they are, and point out those that may hold responses."""
    mapping = found.mapping
    for column in list(found.free):
        if found.is_wordy(column):
            mapping.wordy.append(column)
            if not mapping.has_responses:
                mapping.notes.append(
                    f"{quoted(column)} may hold responses. If so, pass --map "
                    f"{for_shell(f'response={column}')}."
                )
        found.give(Role("other", column), column)
    if (judges := mapping.column("judge_name")) and not mapping.of("judge", "score"):
        mapping.notes.append(
            f"{quoted(judges)} names judges, but no column was read as their verdicts. To name "
            "one, pass --map judge=COLUMN."
        )
    mapping.unused = [column for column in mapping.of("other").values() if column not in found.told]


def _is_unknown_json(text: str) -> bool:
    """An object, or a list of them, that is no conversation."""
    if not re.match(r"(\[\s*)?\{", text) or read_messages(text, Images()):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
