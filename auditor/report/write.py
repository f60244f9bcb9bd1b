"""Writing a report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from auditor.domain.policy import Policy
from auditor.history import together
from auditor.history.people import require_project
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.report.context import ReportContext
from auditor.report.formats import format_of, renderer
from auditor.report.options import Options
from auditor.report.sections import build
from auditor.util.atomic_files import replacing
from auditor.util.progress import Progress, silent


def write_report(
    store: Store,
    path: Path,
    rubric: str | Sequence[str] | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> None:
    """Write the project as it is now, in the format that `path` ends in.

    `options` are the fields of `Options`. `policy` may also be the path of a policy's file.
    """
    if options.get("policy") is not None:
        options["policy"] = Policy.of(options["policy"]).to_dict()
    options["title"] = " ".join((options.get("title") or "").split())
    lines = (options.get("conclusion") or "").splitlines()
    options["conclusion"] = "\n".join(" ".join(it.split()) for it in lines if it.strip())
    # A server's address is nobody's business.
    options["project_name"] = store.db.path.stem if store.db.path else ""
    chosen, format_ = Options(**options), format_of(path)
    chosen.check()
    require_project(store, "write a report")
    with replacing(path) as aside, renderer(format_) as render:
        progress("Reading the project", 0, 0)
        store.sync()
        asked = together.asked(store, None) if rubric is None else rubric
        first, *others = (it.name for it in together.named(store, asked))
        # A store of its own stands still while others go on labelling.
        snapshot = Snapshot(store.as_of(store.seq), first, chosen.partial)
        chosen = replace(chosen, rubric=first, other_rubrics=others, partial=snapshot.partial)
        aside.write_bytes(render(build(ReportContext(snapshot, chosen), progress)))
        progress("Saving", 1, 1)
