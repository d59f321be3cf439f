"""Verified repairs, and the pull requests that carry them."""

from tokscan._fix.records import RepoFix
from tokscan._fix.run import FixOptions, fix, list_pull_requests, refresh_pull_requests

__all__ = ["FixOptions", "RepoFix", "fix", "list_pull_requests", "refresh_pull_requests"]
