"""Where an import's rows go: into its entry or, for a preview, nowhere."""

from collections.abc import Mapping, Sequence

from auditor.db import reads
from auditor.db.rows import ActorRow, Entry, Row, VerdictRow
from auditor.db.writer import Writer
from auditor.domain.content import Content
from auditor.domain.transcript import Image
from auditor.history.log import in_order
from auditor.history.store import Store
from auditor.history.transcripts import TextNumbers, write_contents
from auditor.util.words import storable


class Sink:
    def __init__(self, store: Store, into: tuple[Writer, Entry] | None) -> None:
        self._store, self._into = store, into
        self._ids: dict[tuple[str, str], int] = {}
        self.actors: dict[int, ActorRow] = {}
        """Everyone that the files mention, in order."""
        self.images: set[str] = set()
        """The hashes of the images that the files hold."""

    def actor(self, kind: str, name: str) -> int:
        if (kind, name) not in self._ids:
            row = self._store.actors.row(kind, storable(name))
            self._ids[kind, name] = self.actors.setdefault(row.id, row).id
        return self._ids[kind, name]

    def known(self, kind: str, name: str) -> int:
        """The id that goes with a name, without taking the name into the project."""
        return self._ids.get((kind, name)) or self._store.actors.row(kind, storable(name)).id

    def mention(self, model: int) -> None:
        if model not in self.actors:
            self.actor("model", self._store.actors.name(model))

    def add(self, rows: Sequence[Row]) -> None:
        if self._into:
            self._into[0].add(self._into[1], rows)

    def contents(self, contents: Sequence[Content]) -> list[TextNumbers]:
        """The numbers of prompts' and responses' texts."""
        if self._into and contents:
            return write_contents(self._into[0], contents)
        return [TextNumbers(0)] * len(contents)

    def holds_image(self, sha256: str) -> bool:
        """Whether the project, or an earlier part of this import, has an image."""
        if self._into:
            return bool(reads.held_images(self._into[0].connection, [sha256]))
        with self._store.db.read() as connection:
            return sha256 in self.images or bool(reads.held_images(connection, [sha256]))

    def add_images(self, images: Mapping[Image, bytes]) -> None:
        self.images.update(image.sha256 for image in images)
        if self._into and images:
            self._into[0].images({image.sha256: data for image, data in images.items()})

    def asides(self, bodies: Sequence[str]) -> dict[str, int]:
        """The numbers of texts that are not searched. An empty one has none."""
        distinct = [body for body in dict.fromkeys(bodies) if body]
        if not self._into or not distinct:
            return {}
        return dict(zip(distinct, self._into[0].texts(distinct), strict=True))

    def verdicts(self, subjects: set[int]) -> list[VerdictRow]:
        """What the project held about these subjects before this import, oldest first."""
        store = self._store
        if not self._into:
            return [row for _, row in store.lookup(VerdictRow, subjects)]
        writer, own = self._into
        stored = reads.lookup(writer.connection, VerdictRow, subjects)
        earlier = ((seq, row) for seq, row in stored if seq < own.seq and store.counts(seq))
        live = [(in_order(store.entries[seq]), row) for seq, row in earlier]
        return [row for _, row in sorted(live, key=lambda pair: pair[0])]
