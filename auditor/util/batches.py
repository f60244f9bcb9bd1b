"""Working through a long sequence a part at a time."""

from collections.abc import Iterator, Sized
from typing import Any, TypeVar

from auditor.util.progress import Progress, silent

S = TypeVar("S", bound=Sized)


def batched(items: S, size: int, progress: Progress = silent, step: str = "") -> Iterator[S]:
    """Slices of a list, an array or a text. Before each, `progress` is told how far `step` is."""
    whole: Any = items
    for start in range(0, len(items), size):
        progress(step, start, len(items))
        yield whole[start : start + size]
