"""What changes between two versions, and what has changed since an earlier run. Both only read the store."""

from tokscan._diff.changes import Changes, find_changes
from tokscan._diff.compare import Diff, compare
from tokscan._diff.gate import Gate, read_accepted

__all__ = ["Changes", "Diff", "Gate", "compare", "find_changes", "read_accepted"]
