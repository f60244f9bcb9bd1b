"""A project file that is made only once something is imported into it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar

from auditor.access.open_project import OpenProject
from auditor.errors import StoreError
from auditor.history import changes

P = TypeVar("P", bound=OpenProject)


class NewProject(Generic[P]):
    """Until then, previews and new rubrics go to `stand_in`, which is in a temporary folder."""

    def __init__(self, kind: type[P], path: Path) -> None:
        self.path = path
        self.made: P | None = None
        """The real project, once it holds an import. Whoever takes it must close it."""
        self._folder = TemporaryDirectory(prefix="auditor-", ignore_cleanup_errors=True)
        self.stand_in = kind.open(Path(self._folder.name, "new.audit"), create=True)
        self.stand_in.store.second_copy = None  # Or it would be listed among the backups.

    @contextmanager
    def making(self) -> Iterator[P]:
        """The real project, to import into. If the block imports nothing, it is removed again."""
        if self.made:
            yield self.made
            return
        if self.path.exists():
            raise StoreError(f"{self.path.name} is left as it is. Choose another name or folder.")
        project = self.stand_in.open(self.path, create=True)
        try:
            for rubric in self.stand_in.info.rubrics.values():
                changes.save_rubric(project.store, rubric, None)
            yield project
        finally:
            if changes.numbered(project.store):
                self.made = project
            else:
                self._remove(project)

    def _remove(self, project: P) -> None:
        second, project.store.second_copy = project.store.second_copy, None
        project.close()
        for path in (self.path, *(second.files() if second else ())):
            path.unlink(missing_ok=True)

    def close(self) -> None:
        self.stand_in.close()
        self._folder.cleanup()
