"""Audit a model judge's safety verdicts with few human labels and honest intervals."""

from auditor.errors import AuditorError, CancelledError, InputError, StoreError
from auditor.project import Project
from auditor.providers.endpoint import Endpoint

__all__ = ["AuditorError", "CancelledError", "Endpoint", "InputError", "Project", "StoreError"]
