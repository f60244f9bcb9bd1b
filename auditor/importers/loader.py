"""Storing the records of every table of one import, a batch at a time."""

from collections.abc import Iterator, Sequence

from auditor.domain.rubrics import Rubric
from auditor.history.store import Store
from auditor.importers import repeated_ids
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.exchanges import ExchangeReader
from auditor.importers.images import Images
from auditor.importers.judge_versions import JudgeVersions
from auditor.importers.label_merger import LabelMerger
from auditor.importers.options import ImportOptions
from auditor.importers.prompts import Prompts
from auditor.importers.records import Record, Records
from auditor.importers.responses import Responses
from auditor.importers.sink import Sink
from auditor.importers.summary import ImportSummary
from auditor.importers.table import QuestionError, Table
from auditor.util.ids import textless_prompt_id
from auditor.util.progress import Progress
from auditor.util.uncollected import uncollected
from auditor.util.words import listed

BATCH_ROWS, BATCH_CHARACTERS = 2000, 8_000_000


def _batches(records: Records, images: Images) -> Iterator[list[list[Record]]]:
    batch, size = [], 0
    for row in records:
        batch.append(row)
        for record in row:
            size += len(record.prompt) + len(record.response or "") + len(record.extras)
            if record.task or record.exchange:
                size += sum(len(each.transcript) for each in (record.task, record.exchange) if each)
        if len(batch) == BATCH_ROWS or size + images.waiting > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


class Loader:
    def __init__(
        self,
        store: Store,
        sink: Sink,
        options: ImportOptions,
        rubrics: Sequence[Rubric],
        summary: ImportSummary,
        versions: JudgeVersions,
    ) -> None:
        """The first of the `rubrics` is that of the columns whose roles name none."""
        self._sink, self._options, self._rubric, self._summary = sink, options, rubrics[0], summary
        dataset, counts = store.dataset(), summary.counts
        self._prompts = Prompts(dataset, sink, counts)
        self._responses = Responses(dataset, sink, counts, options.add_changed)
        self.mergers = {it.name: LabelMerger(store, it, sink, counts, versions) for it in rubrics}
        self._of_prompts = {it.name for it in rubrics if it.subject == "prompt"}
        self._joined = False
        self._models_before = list(store.actors.names("model").values())
        self._files_before = {source.name for source in store.sources() if source.sha256}

    @uncollected()
    def load(self, tables: Sequence[tuple[Table, ColumnMapping]], progress: Progress) -> None:
        """Tables that bring texts go first, so that those with ids alone can join them."""
        renamed: dict[str, None] = {}
        total, done = sum(table.size for table, _ in tables), 0
        for table, mapping in sorted(tables, key=lambda pair: self._load_order(pair[1])):
            self._summary.counts.update(table.counts)
            self._prompts.begin(table)
            self._responses.begin(table, mapping.row_per_rating)
            self._joined = False
            images = Images(table.image_folders, self._sink.holds_image)
            reader = ExchangeReader(images, self._summary.counts, self._prompts.holds)
            records = Records(
                table, mapping, self._options, self._rubric, self._summary, renamed, reader
            )
            for batch in _batches(records, images):
                progress(f"Importing {table.name}", min(done, total), total)
                self._sink.add_images(images.take())
                try:
                    self._store(table, mapping, batch)
                except QuestionError as question:
                    if question.topic == "ids":
                        question.column = mapping.column("id") or ""
                        question.answer = repeated_ids.answer(table, mapping)
                    raise
                done += len(batch)
            self._prompts.end(table.name in self._files_before, self._options.add_changed)
            if self._joined and (others := mapping.of("other")):
                self._summary.notes.append(
                    f"{table.name} adds to responses from elsewhere, so its other columns were "
                    f"not kept: {listed(others.values())}."
                )
        self._summary.counts["images"] = len(self._sink.images)
        self._prompts.settle_cohorts(self._options.drop_conflicting_cohorts)
        self._prompts.finish()
        for merger in self.mergers.values():
            merger.finish()
        self._name_actors()
        progress("Saving", total, total)

    def _name_actors(self) -> None:
        actors, summary = list(self._sink.actors.values()), self._summary
        self._sink.add(actors)
        summary.models, summary.judges, summary.reviewers = (
            [row.name for row in actors if row.kind == kind]
            for kind in ("model", "judge", "reviewer")
        )
        summary.note_alike_models(self._models_before)

    @staticmethod
    def _load_order(mapping: ColumnMapping) -> int:
        if mapping.has_responses:
            return 0 if mapping.has_prompts else 2
        has_labels = mapping.of("judge", "score", "human", "final")
        return 1 if mapping.has_prompts and not has_labels else 3

    def _store(self, table: Table, mapping: ColumnMapping, batch: list[list[Record]]) -> None:
        has_prompts, fresh = mapping.has_prompts, self._responses.new
        placed = [[(record, *self._place(record, has_prompts)) for record in row] for row in batch]
        for name, merger in self.mergers.items():
            subjects = {
                p if name in self._of_prompts else r for row in placed for _, p, r, _ in row
            }
            merger.recall({subject for subject in subjects if subject and subject not in fresh})
        for row in placed:
            added = False
            for record, prompt, response, new in row:
                added |= new
                for name, merger in self.mergers.items():
                    if subject := prompt if name in self._of_prompts else response:
                        added |= merger.add(table, record, subject, subject in fresh)
            if not table.derived:
                self._summary.counts["rows_added" if added else "rows_repeated"] += 1
        self._prompts.flush()
        self._responses.flush()
        for merger in self.mergers.values():
            merger.flush()

    def _place(self, record: Record, has_prompts: bool) -> tuple[int, int | None, bool]:
        """A record's prompt and response, and whether it brings anything new of those."""
        answers = record.response is not None or record.outcome == "failed"
        labels = not answers and any(it.rubric not in self._of_prompts for it in record.labels)
        verdicts = (
            [] if answers else [v for v in record.verdicts if v.rubric not in self._of_prompts]
        )
        joins = labels or bool(verdicts)
        if record.prompt.strip():
            prompt = self._prompts.identify(record)
        else:
            candidates = self._prompts.named(record.id)
            if joins and len(candidates) > 1:
                answered = [id_ for id_ in candidates if self._responses.matches(id_, record)]
                candidates = answered or candidates
            prompt = self._prompts.join(record, candidates, has_prompts)
        response, new = None, False
        if joins:
            # A table of ids and labels alone stands for responses whose text isn't given.
            answers = prompt == textless_prompt_id(record.id) and not self._responses.has_text(
                prompt, record
            )
            if not answers:
                response = self._responses.join(prompt, record)
                self._joined |= response is not None
                said = labels or any(verdict.says_anything for verdict in verdicts)
                if response is None and said:
                    raise self._responses.missing(record)
        if answers:
            response, new = self._responses.add(prompt, record)
        new |= self._prompts.note(prompt, record, owns_extras=response is None)
        return prompt, response, new
