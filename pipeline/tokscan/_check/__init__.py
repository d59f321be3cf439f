"""Checks one repo, folder or file, with no Ray and no store."""

from tokscan._check.report import CheckedFile, CheckReport
from tokscan._check.run import check

__all__ = ["CheckReport", "CheckedFile", "check"]
