"""DataFrames and Parquet files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.cells import table_of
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

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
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

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        try:
            with pq.ParquetFile(source.path) as file:
                groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
                unpacked = sum(group.total_byte_size for group in groups)
                limits.check_unpacked(source.name, source.path.stat().st_size, unpacked)
                rows = (row for batch in file.iter_batches(500) for row in batch.to_pylist())
                for number, row in enumerate(rows, 1):
                    row.pop("__index_level_0__", None)
                    yield number, row
                    if number % 5000 == 0:
                        source.tick()
        except (pa.ArrowException, OSError, ValueError, OverflowError):
            raise source.damaged() from None

    return table_of(source.name, "Parquet", records, "row")
