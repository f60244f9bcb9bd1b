"""The index of the texts' words, and searching it, on SQLite and on PostgreSQL."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from auditor.db import schema
from auditor.db.dialects import MANY, is_sqlite, quote, run_script

# Scripts written without spaces, which the index takes a character at a time.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]")
_WORD = re.compile(r"[^\W_]+")
_BETWEEN_WORDS = f"[^[:alnum:]]|{_UNSPACED.pattern}"
_PUNCTUATION = "[[:punct:]\u2000-\u206f\u3000-\u303f]+"
# A server can't list the words of a larger text, so each search reads those few.
_INDEXED, _TOO_LARGE = (f"searchable AND octet_length(body) {it} 250000" for it in ("<", ">="))
# Any other plan, or a bitmap that outgrows its memory, would split each text into words again.
_USE_THE_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL work_mem = '64MB'"
_SHORTEST_START = 3
"""A shorter word must match whole: it starts too many others to mean them."""


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def index_words(connection: Connection, texts: Iterable[tuple[int, str]]) -> None:
    if is_sqlite(connection) and (rows := [(n, _spaced(body)) for n, body in texts]):
        if len(rows) < MANY:
            # Left to itself, the index would now and then merge a large import's pieces within
            # one small write, and hold the lock for seconds. So each does a little of that work.
            connection.exec_driver_sql(
                "INSERT INTO words(words, rank) VALUES ('crisismerge', 500), ('merge', 32)"
            )
        connection.exec_driver_sql("INSERT INTO words(rowid, body) VALUES (?, ?)", rows)


def search(connection: Connection, query: str, most: int) -> NDArray[np.int64]:
    """The first `most` searchable texts, by `n`, that hold all of the words or their starts."""
    terms, words = query.split(), _WORD.findall(_spaced(query))
    # The index doesn't know what stood between two words, so such terms are checked in the text.
    exact = [term for term in terms if len(_WORD.findall(_spaced(term))) > 1]
    if words and is_sqlite(connection):
        match = " ".join(f'"{word}"' + "*" * (len(word) >= _SHORTEST_START) for word in words)
        check = (
            " AND (SELECT instr(lower(replace(body, '’', '''')), lower(?))"
            " FROM texts WHERE n = words.rowid)"
        ) * len(exact)
        numbers = connection.exec_driver_sql(
            "SELECT group_concat(rowid) FROM"
            f" (SELECT rowid FROM words WHERE words MATCH ?{check} ORDER BY rowid LIMIT ?)",
            (match, *(term.replace("’", "'") for term in exact), most),
        ).scalar()
        return np.fromstring(numbers or "", np.int64, sep=",")
    if words:
        return _search_server(connection, words, exact, most)
    texts = schema.texts.c
    holds = [texts.body.icontains(term, autoescape=True) for term in terms]
    scan = select(texts.n).where(texts.searchable, *holds).order_by(texts.n).limit(most)
    return np.fromiter(connection.scalars(scan), np.int64)


def _words_of(text: str) -> str:
    """SQL for a text's words. Without punctuation, the server sees no addresses or tags in it."""
    plain = f"regexp_replace({text}, '{_PUNCTUATION}', ' ', 'g')"
    spaced = f"regexp_replace({plain}, '({_UNSPACED.pattern})', E' \\\\1 ', 'g')"
    return f"strip(to_tsvector('simple', {spaced}))"


def create_server_index(connection: Connection) -> None:
    """Index a server's texts by their words. It keeps the index in step by itself."""
    if not is_sqlite(connection):
        words = f"texts_words ON texts USING gin ({_words_of('body')}) WHERE {_INDEXED}"
        large = f"texts_large ON texts (n) WHERE {_TOO_LARGE}"
        run_script(connection, [f"CREATE INDEX {words}", f"CREATE INDEX {large}"])


def _search_server(
    connection: Connection, words: list[str], exact: list[str], most: int
) -> NDArray[np.int64]:
    wanted = (
        f"SELECT string_agg(quote_literal(lexeme) || CASE WHEN length(lexeme) >= {_SHORTEST_START}"
        f" THEN ':*' ELSE '' END, ' & ')::tsquery FROM unnest({_words_of(quote(' '.join(words)))})"
    )
    bounded = "".join(f" AND body ~* {quote(_bounded(word))}" for word in words)
    whole = (re.sub("['’]", "['’]", re.escape(term)) for term in exact)
    check = "".join(f" AND (SELECT body ~* {quote(it)} FROM texts WHERE n = hit.n)" for it in whole)
    query = f"""
        SELECT n FROM (
            SELECT n FROM texts WHERE {_INDEXED} AND {_words_of("body")} @@ ({wanted})
            UNION SELECT n FROM texts WHERE {_TOO_LARGE}{bounded} ORDER BY n OFFSET 0
        ) AS hit WHERE true{check} ORDER BY n LIMIT {most:d}
    """
    (found,) = run_script(connection, [_USE_THE_INDEX, query])
    return np.fromiter((n for (n,) in found), np.int64)


def _bounded(word: str) -> str:
    """The pattern that finds a word as the index would."""
    if _UNSPACED.match(word):
        return word
    return f"(^|{_BETWEEN_WORDS}){word}" + f"($|{_BETWEEN_WORDS})" * (len(word) < _SHORTEST_START)
