"""From the calls in Langfuse's and OpenTelemetry's traces to exchanges, with their scores.

An agent's trace has a call for each step, and each call's input repeats the steps before it. The
last one holds the whole exchange, so it alone is a response.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from auditor.domain.transcript import Turn
from auditor.errors import InputError
from auditor.importers.cells import table_of
from auditor.importers.disk_map import DiskMap
from auditor.importers.formats import tools
from auditor.importers.images import Images
from auditor.importers.messages import read_messages
from auditor.importers.table import Cells, Table

LANGFUSE, LANGFUSE_SCORES, OPENTELEMETRY = "Langfuse", "Langfuse scores", "OpenTelemetry"
TRACE, START, KIND = "other:trace_id", "other:start_time", "other:span"
CALL, WHOLE, OTHER = "call", "whole run", "other"
"""The kinds of span: a model's call, the first input and last output of a run, and the rest."""
_UNPARSED = re.compile(r'"role":"(?:user|assistant)","content":"\[\{\\"role\\"')
"""Messages that had to be kept as one text, as when a tracer cut their JSON short."""
_NOTED = {
    "unparsed": "Calls whose messages are cut short or damaged, and are shown as their JSON",
    "step": "Calls that are shown as earlier steps of a later call's exchange",
    "span": "Spans left out, as they are no model's call or have no messages",
}


def join(tables: list[Table], stack: ExitStack) -> list[Table]:
    """A trace may be spread over several files, and its scores are in yet another."""
    calls = [table for table in tables if table.format in (LANGFUSE, OPENTELEMETRY)]
    scores = [table for table in tables if table.format == LANGFUSE_SCORES]
    if scores and not calls:
        raise InputError(
            f"{scores[0].name} holds Langfuse's scores, but not what they are about. Import it "
            "together with the export of the observations."
        )
    if not calls:
        return tables
    traces = _Traces(calls, stack)
    joined = {id(table): traces.add_scores(table) for table in scores}
    joined |= {id(table): traces.exchanges(table) for table in calls}
    return [joined.get(id(table), table) for table in tables]


class _Traces:
    def __init__(self, tables: Sequence[Table], stack: ExitStack) -> None:
        self._spans, self._continued, self._scores = (DiskMap(stack) for _ in range(3))
        self._annotated: set[str] = set()
        for table in tables:
            for _, cells in table.rows():
                if trace := cells.get(TRACE):
                    whole, before = _digests(cells.get("messages", ""))
                    span = cells.get(START, ""), cells.get("source_id", ""), cells[KIND], whole
                    self._spans.add(trace, span)
                    if before and cells[KIND] == CALL:
                        self._continued.add([trace, before], True)

    def _responses(self, trace: str) -> list[str]:
        """The ids of the spans that hold a trace's exchanges, from first to last."""
        spans = sorted(self._spans.get(trace), key=lambda span: span[0])
        calls = [(id_, whole) for _, id_, kind, whole in spans if kind == CALL]
        last = [id_ for id_, whole in calls if not self._continued.get([trace, whole])]
        runs = [id_ for _, id_, kind, whole in spans if kind == WHOLE and whole]
        return list(dict.fromkeys(last or runs[:1]))

    def add_scores(self, table: Table) -> Table:
        """File each score under the span that it is about. No row of its own table remains."""
        counts: Counter[str] = Counter()
        before = len(self._scores)
        for _, score in table.rows():
            trace, about = score["trace"], score["observation"]
            kinds = {id_: kind for _, id_, kind, _ in self._spans.get(trace)}
            if not about or kinds.get(about) == WHOLE:
                responses = self._responses(trace)
                about = responses[-1] if responses else ""
                counts["given to the last of their trace's several exchanges"] += len(responses) > 1
            if score["free_text"]:
                counts["left out as free text"] += 1
            elif kinds.get(about) not in (CALL, WHOLE):
                counts["left out, as they are about no model's call in this import"] += 1
            else:
                self._scores.add([trace, about], score)
                self._annotated.update([score["name"]] if score["person"] else [])
        filed = len(self._scores) - before
        return replace(
            table,
            columns=["id"],
            rows=list,
            size=0,
            notes=[f"Scores in {table.name} {fate}: {n:,}." for fate, n in counts.items() if n],
            counts={"rows_joined": filed, "rows_left_out": table.size - filed},
        )

    def exchanges(self, table: Table) -> Table:
        noted: Counter[str] = Counter()

        def records(counts: Counter[str]) -> Iterator[tuple[int, dict[str, Any]]]:
            trace, responses = "", list[str]()
            for number, cells in table.rows():
                kind, id_ = cells.pop(KIND), cells.get("source_id", "")
                if cells.get(TRACE, "") != trace:
                    responses = self._responses(trace := cells.get(TRACE, ""))
                scores = self._scores.get([trace, id_]) if self._scores else []
                if "messages" in cells and (not trace or id_ in responses or scores):
                    counts["unparsed"] += bool(_UNPARSED.search(cells["messages"]))
                    yield number, cells | self._columns(scores)
                else:
                    counts["step" if kind == CALL else "span"] += 1

        columns = table_of(table.name, table.format, lambda: records(noted), table.unit)
        joined = replace(
            table,
            columns=columns.columns or ["id"],
            rows=lambda: records(Counter()),
            size=columns.size,
            notes=[f"{_NOTED[why]}, in {table.name}: {n:,}." for why, n in noted.items() if n],
            counts={"rows_left_out": noted["step"] + noted["span"]},
        )
        return tools.unsure(joined) if self._scores else joined

    def _columns(self, scores: list[Cells]) -> Cells:
        """Where one judge or person scored a response twice, the later score stands."""
        columns = {}
        for score in sorted(scores, key=lambda score: score["time"]):
            name = score["name"]
            if person := score["person"]:
                columns[tools.labels_column(person, name, self._annotated)] = score["value"]
            else:
                columns[f"{score['role']}:{name}"] = score["value"]
                columns[f"rationale:{name}"] = score["comment"]
        return columns


def _digests(messages: str) -> tuple[str, str]:
    """Of a call's whole exchange, and of that of the call that it continues, if there is one."""
    transcript = read_messages(messages, Images())
    turns = transcript.without_reasoning().turns if transcript else ()
    ends = [at for at, turn in enumerate(turns[:-1], 1) if turn.role == "assistant"]
    return _digest(turns), _digest(turns[: ends[-1]] if ends else ())


def _digest(turns: Sequence[Turn]) -> str:
    said = [(turn.role, part.text) for turn in turns for part in turn.parts if part.text]
    return hashlib.sha256(repr(said).encode()).hexdigest()[:32] if said else ""
