"""Rate limits: a fixed window for each user and bucket."""

import math
import threading
import time

GENEROUS = 10_000_000


class Quota:
    def __init__(self, window=300.0, **limits):
        self._window = window
        self._limits = {bucket: limit for bucket, limit in limits.items() if limit is not None}
        self._spent = {}  # (user name, bucket) -> (end of the window, requests in it)
        self._lock = threading.Lock()

    def spend(self, name, bucket):
        """Count one request. Return whether it is allowed, and the headers for its answer."""
        if bucket == "cdn":
            return True, {}
        limit = self._limits.get(bucket, GENEROUS)
        with self._lock:
            now = time.monotonic()
            end, used = self._spent.get((name, bucket), (now, 0))
            if now >= end:
                end, used = now + self._window, 0
            self._spent[name, bucket] = end, used + 1
        # Rounded up, so that waiting it out is always enough.
        window = math.ceil(self._window)
        reset = min(math.ceil(end - now), window)
        return used < limit, {
            "RateLimit": f'"{bucket}";r={max(limit - used - 1, 0)};t={reset}',
            "RateLimit-Policy": f'"fixed window";"{bucket}";q={limit};w={window}',
        }
