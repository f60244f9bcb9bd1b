"""The steps of `detect_columns` that find what judges and people said."""

from auditor.domain import column_roles
from auditor.domain.column_roles import Role, bare
from auditor.domain.rubrics import built_in
from auditor.importers import values
from auditor.importers.column_mapping import find
from auditor.importers.detection import Detection
from auditor.util.shell_words import for_shell
from auditor.util.words import quoted


def follow_judges(found: Detection) -> None:
    """A judge's scores and reasons go where its verdicts were sent."""
    moved = {column: role for role, column in found.mapping.of("judge").items()}
    for column in list(found.free):
        role = column_roles.written(column)
        if role and role.name and role.kind in ("score", "rationale", "raw"):
            if (verdicts := str(role._replace(kind="judge"))) in found.ignored:
                found.free.remove(column)
            elif verdicts in moved:
                found.give(moved[verdicts]._replace(kind=role.kind), column)


def long_form(found: Detection) -> None:
    """Beside a column of verdicts, `judge` holds the judges' names."""
    names = found.called("judge")
    verdicts = found.mapping.column("judge") or found.called(
        *column_roles.USUAL["judge"].split(), "label", "score"
    )
    if names and verdicts:
        spelled = values.spellings(found.rubric, True) | values.spellings(built_in()["harm"], True)
        if not any(values.plain(text) in spelled for text in found.seen(names)):
            found.give(Role("judge_name"), names)


def unclear_names(found: Detection) -> None:
    mapping = found.mapping
    for column in [column for column in found.free if bare(column) in column_roles.UNCLEAR]:
        told = values.told(found.options, column)
        seen = {told.get(text, text) for text in map(values.plain, found.seen(column))}
        rated = mapping.column("reviewer") or mapping.column("judge_name")
        if not seen:
            continue
        if mapping.column("reviewer") and not mapping.column("human"):
            found.give(Role("human"), column, guessed=True)
        elif mapping.column("judge_name") and not mapping.column("judge"):
            found.give(Role("judge"), column, guessed=True)
        elif (
            mapping.has_prompts
            and not (found.may_hold_responses() or rated or mapping.column("cohort"))
            and seen <= values.COHORTS.keys()
        ):
            found.give(Role("cohort"), column)
        elif bare(column) == "label" or not mapping.of(*column_roles.LABELS):
            found.unclear(column)


def ratings(found: Detection) -> None:
    """Beside a column of reviewers, `verdict` holds what they said."""
    mapping = found.mapping
    people = mapping.column("reviewer")
    if not people or mapping.of("human") or not any(found.seen(people)):
        return
    if mapping.column("judge") in mapping.guessed and not mapping.column("judge_name"):
        found.give(Role("human"), mapping.columns.pop(Role("judge")))
    elif mapping.column("final") or not (mapping.has_responses or found.free):
        return
    elif not mapping.questions and (mapping.has_responses or not mapping.has_prompts):
        found.ask(
            f"{quoted(people)} names reviewers. Which column holds their labels?",
            f"Say so with --map human=COLUMN, or pass --ignore {for_shell(people)}.",
            people,
            ("--map", "human=COLUMN"),
        )


def scores(found: Detection) -> None:
    """Tie unnamed scores and rationales to their judge; scores alone need a threshold."""
    mapping = found.mapping
    for name in found.options.thresholds:
        column = find(found.table, name)
        if column in found.free and not any(q.column == column for q in mapping.questions):
            unnamed = mapping.column("judge_name") or bare(name) in ("score", "judge_score")
            found.give(Role("score", "" if unnamed else column), column)
    for role, column in mapping.of("judge").items():
        score = role._replace(kind="score")
        if score not in mapping.columns and values.threshold(found.options, role.name, column):
            mapping.columns[score] = mapping.columns.pop(role)
    if column := found.called("score", "judge_score"):
        alone = not mapping.of("judge", "score")
        if mapping.column("judge") or (alone and bare(column) == "judge_score"):
            mapping.columns.setdefault(Role("score"), column)
            found.free.remove(column)
    judges = {(role.name, role.rubric) for role in mapping.of("judge", "score")}
    for role, column in mapping.of("rationale", "raw").items():
        if (role.name, role.rubric) not in judges:
            del mapping.columns[role]
            name, rubric = next(iter(judges), ("", ""))
            owner = Role(role.kind, name, rubric)
            fits = role.name in ("", name) and role.rubric in ("", rubric)
            if fits and len(judges) == 1 and owner not in mapping.columns:
                found.give(owner, column)
            else:
                found.give(Role("other", column), column)
    for role, column in mapping.of("score").items():
        if values.threshold(found.options, role.name, column):
            mapping.cut.add(role)
