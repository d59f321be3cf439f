"""The Hub's timestamps."""

import threading
from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


class Clock:
    """Real time in whole milliseconds, never the same twice."""

    def __init__(self):
        self._last = 0
        self._lock = threading.Lock()

    def tick(self, at=None):
        """Return the next moment, or `at` if given (UTC unless it says otherwise)."""
        if at is not None:
            return (at.replace(tzinfo=at.tzinfo or UTC) - EPOCH) // MILLISECOND
        with self._lock:
            self._last = max(self._last + 1, (datetime.now(UTC) - EPOCH) // MILLISECOND)
            return self._last


def iso(moment):
    return (EPOCH + moment * MILLISECOND).isoformat(timespec="milliseconds")[:-6] + "Z"
