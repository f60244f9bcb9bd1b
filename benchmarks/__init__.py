"""Benchmarks. The backups of their projects go to a folder that is removed afterwards."""

import os
from tempfile import TemporaryDirectory

if "AUDITOR_HOME" not in os.environ:
    _HOME = TemporaryDirectory(ignore_cleanup_errors=True)
    os.environ["AUDITOR_HOME"] = _HOME.name
