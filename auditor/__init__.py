"""Audit a model judge's safety verdicts with few human labels and honest intervals."""

from auditor.util.uncollected import uncollected

with uncollected():
    from auditor.domain.rubrics import Rubric
    from auditor.domain.settings import Settings
    from auditor.errors import AuditorError, CancelledError, InputError, StoreError
    from auditor.importers.options import ImportOptions
    from auditor.project import Project
    from auditor.providers.endpoint import Endpoint, EndpointError
    from auditor.review.editor import ItemEditor
    from auditor.review.item import Item
    from auditor.review.session import Review

__all__ = [
    "AuditorError",
    "CancelledError",
    "Endpoint",
    "EndpointError",
    "ImportOptions",
    "InputError",
    "Item",
    "ItemEditor",
    "Project",
    "Review",
    "Rubric",
    "Settings",
    "StoreError",
]
