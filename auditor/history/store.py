"""A project's history together with its data: what every operation is handed."""

import threading
from collections.abc import Callable

from auditor.db.database import Database
from auditor.db.rows import Entry
from auditor.domain.entries import ALL_DATA, Part
from auditor.history.dataset import Dataset
from auditor.history.disk_cache import DiskCache
from auditor.history.log import History
from auditor.stats.types import Fit


class Store(History):
    """A `History` that also gives the bulk of the data, read when first wanted."""

    def __init__(
        self, db: Database, only: Callable[[Entry], bool] | None = None, opened_as: str = ""
    ) -> None:
        super().__init__(db, only)
        self.opened_as = opened_as if db.path is None else db.location
        """What opens this project again. It may hold a password: never show or store it."""
        self._dataset: Dataset | None = None
        self._loading = threading.Lock()

    @property
    def fits(self) -> dict[int, Fit]:
        """The fits read so far, by id. The planner takes them to be stored, so an undone merge
        empties this."""
        return self.cache.get(Fit, dict, depends_on=self.last_change(Part.MERGES))

    def as_of(self, seq: int) -> "Store":
        """The project as it stood at that entry, read afresh, whatever is written later."""
        only = self._only
        return Store(self.db, lambda entry: entry.seq <= seq and (not only or only(entry)))

    def dataset(self) -> Dataset:
        """Slow on a large project, the first time: keep it off the window's thread."""
        with self._loading:
            if self._dataset is None or self._dataset.data_seq != self.last_change(*ALL_DATA):
                self._dataset = Dataset(self, self.disk_cache())
            return self._dataset

    def disk_cache(self) -> DiskCache:
        """Only an open project has one: see `LiveStore`."""
        return DiskCache()

    def dataset_at_hand(self) -> Dataset:
        """The loaded dataset, even if it lacks a run's latest answers, which arrive too fast."""
        loaded = self._dataset
        return (
            loaded if loaded and loaded.data_seq >= self.last_change(Part.DATA) else self.dataset()
        )
