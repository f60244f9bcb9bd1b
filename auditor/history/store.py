"""A project's history together with its data: what every operation is handed."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from auditor.db.database import Database
from auditor.db.rows import Entry
from auditor.history.backups import UPGRADE, keep
from auditor.history.dataset import Dataset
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
        self.fits: dict[int, Fit] = {}
        """The predictions read so far, by id."""
        self.kept: dict[str, Any] = {}
        """Whatever else is slow to work out, for as long as the project is open."""

    @classmethod
    def open(cls, location: str | Path, create: bool = False) -> "Store":
        db = Database.open(location, create, before_upgrade=lambda old: keep(old, UPGRADE))
        try:
            return cls(db, opened_as=str(location))
        except BaseException:
            db.close()
            raise

    def _follow_merges(self, seq: int) -> bool:
        if moved := super()._follow_merges(seq):
            self.fits = {}  # The planner takes those that are here to be stored.
        return moved

    def as_of(self, seq: int) -> "Store":
        """The project as it stood at that entry, read afresh, whatever is written later."""
        only = self._only
        return Store(self.db, lambda entry: entry.seq <= seq and (not only or only(entry)))

    def dataset(self) -> Dataset:
        """Slow on a large project, the first time: keep it off the window's thread."""
        with self._loading:
            if self._dataset is None or self._dataset.data_seq != self.data_seq:
                self._dataset = Dataset(self)
            return self._dataset

    def dataset_at_hand(self) -> Dataset:
        """One that may lack a run's latest answers, which come faster than it can be read anew."""
        loaded = self._dataset
        return loaded if loaded and loaded.data_seq >= self.steady_seq else self.dataset()
