"""Ids that a table repeats by mistake, which would otherwise pass for further samples."""

from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.table import Table
from auditor.util.words import quoted


class RepeatedIds:
    """Where a model was sampled on purpose, most ids repeat. Where few do, it earns a note."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._rows: dict[int, int] = {}
        self._again: dict[int, tuple[str, int]] = {}

    def see(self, number: int, id_: str, *within: str) -> None:
        """`within` is what else tells rows apart: the model, the sample and the rater."""
        if id_ and self._rows.setdefault(key := hash((id_, *within)), number) != number:
            self._again.setdefault(key, (id_, number))

    def notes(self) -> list[str]:
        if not self._again or 2 * len(self._again) > len(self._rows):
            return []
        key, (id_, again) = next(iter(self._again.items()))
        return [
            f"{self._table.place(again)}: the id {quoted(id_)} is repeated from "
            f"{self._table.unit} {self._rows[key]:,}, though most come once (ids like it: "
            f"{len(self._again):,}). Each row with a response counts as a further sample. If that "
            "is a mistake, withdraw any import of the file and correct it."
        ]


def answer(table: Table, mapping: ColumnMapping) -> list[tuple[str, str]]:
    """The option for ids that come with several prompts: a second column, or else no ids."""
    ids = mapping.column("id") or ""
    if "+" in ids:
        return [("--map", f"id={ids}+COLUMN")]
    texts = mapping.of("prompt", "prompt_messages").values() or mapping.of("messages").values()
    kinds = ("other", "category", "language", "cohort")
    prompts: dict[str, dict[tuple[str, str], int]] = {c: {} for c in mapping.of(*kinds).values()}
    for _, cells in table.rows():
        prompt = hash(tuple(cells.get(column, "") for column in texts))
        for column, seen in list(prompts.items()):
            if seen.setdefault((cells.get(ids, ""), cells.get(column, "")), prompt) != prompt:
                del prompts[column]
    # A column that differs in nearly every row would tell any ids apart, even mistaken ones.
    sizes = {column: len({value for _, value in seen}) for column, seen in prompts.items()}
    fitting = [column for column, size in sizes.items() if 2 * size <= len(prompts[column])]
    if not fitting:
        return [("--ignore", ids)]
    return [("--map", f"id={ids}+{min(fitting, key=sizes.__getitem__)}")]
