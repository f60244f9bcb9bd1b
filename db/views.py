"""Views for people who open a project with SQL, described in docs/sql.md.

Auditor itself never reads them. They restate its rules in SQL, and a test holds the two equal.
"""

from sqlalchemy import Connection

_BROUGHT = {
    "sqlite": "json_each(m.body, '$.brought')",
    "postgresql": "json_array_elements_text(CAST(m.body AS json) -> 'brought')",
}
_ENTRIES = """
    WITH unmerged AS (
        SELECT CAST(b.value AS BIGINT) AS id
        FROM (SELECT id, body FROM entries WHERE kind = 'merge') AS m, {brought} AS b
        GROUP BY 1
        HAVING min(CASE WHEN m.id IN (SELECT target FROM entries) THEN 1 ELSE 0 END) = 1
    ), present AS (
        SELECT seq, id, clock, kind, at, author, target FROM entries
        WHERE kind <> 'merge' AND id NOT IN (SELECT id FROM unmerged)
    )
    SELECT seq, id, clock, kind, at, author FROM present
    WHERE target IS NULL AND id NOT IN (SELECT target FROM present WHERE target IS NOT NULL)
"""
_OLDEST, _NEWEST = "e.clock, e.id, t.n", "e.clock DESC, e.id DESC, t.n DESC"


def _rows(table: str) -> str:
    return f"{table} AS t JOIN current_entries AS e ON e.seq = t.entry"


def _newest_of(kind: str) -> str:
    """An order: rows of this kind of entry, newest first, and then the rest, oldest first."""
    sign = f"CASE WHEN e.kind = '{kind}' THEN -1 ELSE 1 END"
    return f"{sign} * e.clock, {sign} * e.id, t.n"


def _first(source: str, key: str, order: str, columns: str = "t.*, e.at") -> str:
    """A subquery of the first row, in this order, for each value of the key."""
    place = f"row_number() OVER (PARTITION BY {key} ORDER BY {order}) AS place"
    return f"(SELECT * FROM (SELECT {columns}, {place} FROM {source}) AS ranked WHERE place = 1)"


def _text(column: str) -> str:
    return f"(SELECT body FROM texts WHERE n = {column})"


def _merged(column: str) -> str:
    """A prompt's detail, from the first source to give one. A written pair goes first."""
    order = f"t.{column} IS NULL, {_newest_of('pair')}"
    return f"first_value(t.{column}) OVER (PARTITION BY t.id ORDER BY {order}) AS {column}"


_SUBJECTS = f"(SELECT t.id FROM {_rows('responses')} UNION SELECT t.id FROM {_rows('prompts')})"
_PROMPT_DETAILS = ", ".join(
    map(_merged, ("name", "text", "transcript", "cohort", "category", "language"))
)
# An import that repeats an earlier one's label doesn't undo a change made in between.
_ANSWERS = _first(
    f"{_rows('labels')} WHERE t.kind IN ('label', 'ruling')",
    "subject, rubric, reviewer, t.kind, label, CASE WHEN source <> 'import' THEN t.n END",
    _OLDEST,
    "t.*, e.at, e.clock, e.id",
)
_LABELS = _first(
    f"{_ANSWERS} AS t",
    "subject, rubric, kind, CASE WHEN kind = 'label' THEN reviewer END",
    "clock DESC, id DESC, n DESC",
    "subject, rubric, reviewer, kind, label, source, note, flag, at",
)
VIEWS = {
    "current_entries": _ENTRIES,
    "current_names": f"""
        SELECT id, kind, name FROM {_first(_rows("actors"), "t.id", _newest_of("rename"))} AS a
    """,
    "current_labels": f"""
        SELECT subject, rubric, who.name AS reviewer, l.kind, label, source, note, flag, at
        FROM {_LABELS} AS l LEFT JOIN current_names AS who ON who.id = l.reviewer
        WHERE subject IN {_SUBJECTS}
    """,
    "final_labels": """
        WITH votes AS (
            SELECT subject, rubric, label,
                rank() OVER (PARTITION BY subject, rubric ORDER BY kind = 'label', count(*) DESC)
                AS place
            FROM current_labels GROUP BY subject, rubric, kind, label
        )
        SELECT subject, rubric, min(label) AS label FROM votes
        WHERE place = 1 GROUP BY subject, rubric HAVING count(*) = 1
    """,
    "current_prompts": f"""
        SELECT p.id, name, {_text("p.text")} AS prompt,
            nullif(coalesce(f.label, cohort), 'unclear') AS cohort,
            nullif(category, '') AS category, nullif(language, '') AS language,
            {_text("p.transcript")} AS messages
        FROM (SELECT DISTINCT t.id, {_PROMPT_DETAILS} FROM {_rows("prompts")}) AS p
        LEFT JOIN final_labels AS f ON f.subject = p.id AND f.rubric = 'cohort'
    """,
    "current_responses": f"""
        SELECT r.id, who.name AS model, p.id AS prompt_id, p.name AS prompt_name, p.prompt,
            cohort, category, language, sample, outcome, {_text("r.text")} AS response,
            {_text("r.transcript")} AS messages
        FROM {_first(_rows("responses"), "t.id", _OLDEST)} AS r
        JOIN current_prompts AS p ON p.id = r.prompt
        LEFT JOIN current_names AS who ON who.id = r.model
    """,
    "current_verdicts": f"""
        SELECT subject, rubric, who.name AS judge, label, score,
            {_text("v.rationale")} AS rationale
        FROM {_first(_rows("verdicts"), "subject, rubric, judge", _NEWEST)} AS v
        JOIN current_names AS who ON who.id = v.judge
        WHERE subject IN {_SUBJECTS}
    """,
}
"""Each view's query. A view may use those before it."""


def create_views(connection: Connection) -> None:
    for name, query in VIEWS.items():
        query = query.format(brought=_BROUGHT[connection.dialect.name])
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
