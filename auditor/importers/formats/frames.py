"""DataFrames and Parquet files."""

from typing import TYPE_CHECKING, Any

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.cells import Objects, table_of
from auditor.importers.formats import grid
from auditor.importers.source import Source
from auditor.importers.table import Table

if TYPE_CHECKING:
    import pandas as pd


def from_frame(frame: "pd.DataFrame") -> Table:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Give a pandas DataFrame, not a {type(frame).__name__}.")
    levels = [n for n in frame.index.names if n not in frame.columns and column_roles.usual(str(n))]
    frame = frame.reset_index(levels) if levels else frame
    names = grid.names("The table", [str(name) for name in frame.columns])

    def records() -> Objects:
        for start in range(0, len(frame), 2000):
            part = frame.iloc[start : start + 2000].astype(object)
            rows = part.where(part.notna(), None).to_numpy().tolist()
            for number, row in enumerate(rows, start + 1):
                yield number, dict(zip(names, row, strict=True))

    return table_of("table", "DataFrame", records, "row")


def read_parquet(source: Source) -> Table | None:
    if not source.head.startswith(b"PAR1"):
        return None
    import pyarrow as pa
    import pyarrow.parquet as pq

    damage = pa.ArrowException, OSError, ValueError, OverflowError
    try:
        _check_unpacked(source)
    except damage:
        raise source.damaged() from None

    def records() -> Objects:
        try:
            with pq.ParquetFile(source.path) as file:
                rows = (row for batch in file.iter_batches(500) for row in batch.to_pylist())
                for number, row in enumerate(rows, 1):
                    row.pop("__index_level_0__", None)
                    yield number, row
                    if number % 5000 == 0:
                        source.tick()
        except damage:
            raise source.damaged() from None

    return table_of(source.name, "Parquet", records, "row")


def _check_unpacked(source: Source) -> None:
    """Parquet keeps a repeated text once, so the sizes that it states are only a start."""
    import pyarrow.parquet as pq

    packed, metadata = source.original.stat().st_size, pq.read_metadata(source.path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    size = sum(chunk.num_values for chunk in chunks) * limits.VALUE
    stated = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.check_unpacked(source.name, packed, max(size, stated))
    # Read as dictionaries, repeated texts stay packed. Those stored as differences can't be.
    as_differences = {c.path_in_schema for c in chunks if "DELTA" in "".join(c.encodings)}
    texts = {c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY"}
    with pq.ParquetFile(source.path, read_dictionary=list(texts - as_differences)) as file:
        for group in range(metadata.num_row_groups):
            for batch in file.iter_batches(16 if texts & as_differences else 20_000, [group]):
                size += sum(map(_text_size, batch.columns))
                limits.check_unpacked(source.name, packed, size)
                source.tick()


def _text_size(array: Any) -> int:
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(array, pa.DictionaryArray) and not pa.types.is_primitive(array.dictionary.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_text_size, array.flatten()))
    return _text_size(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
