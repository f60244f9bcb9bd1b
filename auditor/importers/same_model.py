"""Files that name no model, but hold the same responses as another file or a known model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from auditor.history.store import Store
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.table import Table
from auditor.util.ids import prompt_id, response_id, stable_id
from auditor.util.words import quoted, storable

Mapped = tuple[Table, ColumnMapping]


def name_models(store: Store, tables: Sequence[Mapped]) -> list[Mapped]:
    """The tables, each with the model whose responses it repeats, and a note that says so."""
    answering = [pair for pair in tables if pair[1].column("response")]
    unnamed = [pair for pair in answering if not pair[1].column("model")]
    known = store.actors.names("model")
    names: dict[int, str] = {}
    for table, mapping in unnamed:
        if table.stem not in known.values() and (model := _known_model(store, table, mapping)):
            names[id(table)] = known[model]
    if unnamed and len(answering) > 1:
        held = {id(table): _by_model(table, mapping) for table, mapping in answering}
        models = [pair for of in held.values() for pair in of.items() if pair[0]]
        # The fullest file names the model or, of equals, the one with the shortest name.
        unnamed.sort(key=lambda pair: (-len(held[id(pair[0])].get("", ())), len(pair[0].stem)))
        for table, _ in unnamed:
            own = held[id(table)].get("", set())
            same = {name for name, responses in models if own <= responses}
            if len(same) == 1 and len({text for _, text in own}) > 1:
                names.setdefault(id(table), same.pop())
            models.append((names.get(id(table), table.stem), own))
    named = []
    for table, mapping in tables:
        if (name := names.get(id(table), table.stem)) != table.stem:
            mapping.notes.append(
                f"{table.name} repeats the responses of {quoted(name)}, so they are that "
                "model's. If they are another's, import the file with --model NAME."
            )
            table = replace(table, model=name)
        named.append((table, mapping))
    return named


def _responses(table: Table, mapping: ColumnMapping) -> Iterator[tuple[str, str, str, str]]:
    """Each row's model, prompt (or else its id), sample and response."""
    cell = mapping.cell
    for _, cells in table.rows():
        if prompt := cell(cells, "prompt") or cell(cells, "id"):
            response = cell(cells, "response") + cell(cells, "messages")
            yield cell(cells, "model"), prompt, cell(cells, "sample"), response


def _by_model(table: Table, mapping: ColumnMapping) -> dict[str, set[tuple[int, int]]]:
    held: dict[str, set[tuple[int, int]]] = {}
    for model, prompt, _, response in _responses(table, mapping):
        held.setdefault(model, set()).add(
            (stable_id(*prompt.split()), stable_id(*response.split()))
        )
    return held


def _known_model(store: Store, table: Table, mapping: ColumnMapping) -> int | None:
    """The project's one model that has given every response in the table."""
    dataset = store.dataset()
    models, ids = set(dataset.model.tolist()), set(dataset.ids.tolist())
    repeats: Counter[int] = Counter()
    texts = set()
    for _, text, sample, response in _responses(table, mapping) if models else ():
        repeats[prompt := prompt_id(storable(text))] += 1
        given = prompt, sample or str(repeats[prompt]), storable(response)
        if not (models := {model for model in models if response_id(model, *given) in ids}):
            return None
        texts.add(hash(response))
    return models.pop() if len(models) == 1 and len(texts) > 1 else None
