"""The tables.

`entries` is the project's one history. Every row of the tables in `HISTORY_TABLES` belongs to an
entry, is never edited, and counts for as long as its entry isn't retracted. Several entries may
hold the same fact, so withdrawing one import leaves what another also brought.

Columns called `id` are the same on every machine. `seq` and `n`, and the columns that point at
them, hold within one database only.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()


def _owned(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        Column("n", Integer, primary_key=True),
        Column("entry", Integer, nullable=False, index=True),
        *columns,
    )


meta = Table(
    "meta",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

entries = Table(
    "entries",
    metadata,
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("id", BigInteger, nullable=False, unique=True),
    # One more than any entry its author knew of: (clock, id) orders merged histories alike.
    Column("clock", BigInteger, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("at", Text, nullable=False),  # for people to read; nothing is ordered by it
    Column("author", BigInteger),
    Column("target", BigInteger),  # the id of the entry that this one retracts
    Column("body", Text, nullable=False),
)

texts = Table(
    "texts",
    metadata,
    Column("n", Integer, primary_key=True, autoincrement=False),
    Column("id", BigInteger, nullable=False, unique=True),
    Column("searchable", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

images = Table(
    "images",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The images that each transcript shows. An entry holds those of the transcripts in its rows.
image_uses = Table(
    "image_uses",
    metadata,
    Column("transcript", Integer, primary_key=True, autoincrement=False),
    Column("sha256", Text, primary_key=True),
)

actors = _owned(
    "actors",
    Column("id", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("config", Text),
)

prompts = _owned(
    "prompts",
    Column("id", BigInteger, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("text", Integer, nullable=False),
    Column("cohort", Text),
    Column("category", Text),
    Column("language", Text),
    Column("pair", BigInteger),
    Column("pair_name", Text),
    Column("extras", Integer),
    Column("transcript", Integer),
    Column("words", Integer),
)

responses = _owned(
    "responses",
    Column("id", BigInteger, nullable=False, index=True),
    Column("model", BigInteger, nullable=False),
    Column("prompt", BigInteger, nullable=False),
    Column("sample", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("text", Integer, nullable=False),
    Column("extras", Integer),
    Column("transcript", Integer),
    Column("words", Integer),
)

verdicts = _owned(
    "verdicts",
    Column("subject", BigInteger, nullable=False, index=True),
    Column("rubric", Text, nullable=False),
    Column("judge", BigInteger, nullable=False),
    Column("label", Text),
    Column("score", Double),
    Column("rationale", Integer),
    Column("raw", Integer),
)

labels = _owned(
    "labels",
    Column("subject", BigInteger, nullable=False),
    Column("rubric", Text, nullable=False),
    Column("reviewer", BigInteger),
    Column("kind", Text, nullable=False),
    Column("label", Text),
    Column("source", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("flag", Boolean, nullable=False),
    Column("seconds", Double),
    Column("saw_verdict", Boolean, nullable=False),
    Column("saw_others", Boolean, nullable=False),
    Column("round", BigInteger),
    Column("guideline", BigInteger),
)

fits = _owned(
    "fits",
    Column("id", BigInteger, nullable=False, index=True),
    Column("model", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

rounds = _owned(
    "rounds",
    Column("id", BigInteger, nullable=False),
    Column("rubric", Text, nullable=False),
    Column("model", BigInteger, nullable=False),
    Column("fit", BigInteger, nullable=False),
    Column("draws", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

HISTORY_TABLES = (actors, prompts, responses, verdicts, labels, fits, rounds)
TEXT_COLUMNS = frozenset({"text", "transcript", "words", "extras", "rationale", "raw"})
"""The columns that hold a `texts.n`."""

# Working state, outside the history: who has which item on screen, and unfinished writing.
leases = Table(
    "leases",
    metadata,
    Column("reviewer", BigInteger, primary_key=True),
    Column("rubric", Text, primary_key=True),
    Column("subject", BigInteger, nullable=False),
    Column("until", Double, nullable=False),
)

drafts = Table(
    "drafts",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("author", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
)
