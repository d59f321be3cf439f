"""The ways a request can go wrong, and the choice of which request does."""

import random
import threading
from dataclasses import dataclass
from enum import Enum, auto
from itertools import cycle
from urllib.parse import unquote

from .messages import Response, error


class Fault(Enum):
    SERVER_ERROR = auto()  # 500, 502, 503 and 504 in turn
    TOO_MANY_REQUESTS = auto()  # a 429 with Retry-After, although quota is left
    RESET = auto()
    STALL = auto()  # silence for `hub.stall_seconds`, then the connection closes
    CUT_BODY = auto()  # half of a successful answer's body
    WRONG_BYTES = auto()  # a file body of the same length and other content
    EXPIRED_LINK = auto()  # a 403 from the CDN
    LOST_RESPONSE = auto()  # the request takes effect, then the connection closes
    FOREIGN_NEXT_LINK = auto()  # a page's Link header names the CDN's origin


# Under any other fault, a write does not happen.
AFTER_EFFECT = (None, Fault.CUT_BODY, Fault.LOST_RESPONSE)
UNANSWERED = (Fault.RESET, Fault.STALL, Fault.LOST_RESPONSE)
CHAOS = [fault for fault in Fault if fault not in (Fault.LOST_RESPONSE, Fault.FOREIGN_NEXT_LINK)]


@dataclass
class Injection:
    fault: Fault
    times: int | None
    match: str
    after: int


class Faults:
    def __init__(self):
        self._lock = threading.Lock()
        self._statuses = cycle((500, 502, 503, 504))
        self._injections = []
        self.chaos(0.0, 0)

    def inject(self, injection):
        with self._lock:
            self._injections.append(injection)

    def chaos(self, rate, seed):
        self._random, self._rate = random.Random(seed), rate

    def pick(self, request, response):
        """Choose this request's fault, if any. A write has no `response` yet."""
        with self._lock:
            return self._injected(request, response) or self._by_chance(request, response)

    def spoil(self, hub, fault, response):
        """The answer under `fault`. Faults of the connection or the body are the server's job."""
        match fault:
            case Fault.SERVER_ERROR:
                return error(next(self._statuses), "Internal Error")
            case Fault.TOO_MANY_REQUESTS:
                return error(429, "Too Many Requests", headers={"Retry-After": hub.retry_after})
            case Fault.EXPIRED_LINK:
                return Response(403, body=b"<Error><Code>AccessDenied</Code></Error>")
            case Fault.FOREIGN_NEXT_LINK:
                response.headers["Link"] = response.headers["Link"].replace(hub.url, hub.cdn_url)
        return None if fault in UNANSWERED else response

    def _injected(self, request, response):
        for injection in self._injections:
            if injection.times == 0 or not _applies(injection.fault, request, response):
                continue
            paths = (request.path, unquote(request.path))
            if not any(injection.match in f"{request.method} {path}" for path in paths):
                continue
            if injection.after:
                injection.after -= 1
                continue
            if injection.times is not None:
                injection.times -= 1
            return injection.fault
        return None

    def _by_chance(self, request, response):
        if self._random.random() >= self._rate:
            return None
        faults = [fault for fault in CHAOS if _applies(fault, request, response)]
        if response is None:
            faults.remove(Fault.CUT_BODY)
        elif response.status == 206 and Fault.WRONG_BYTES in faults:
            faults.remove(Fault.WRONG_BYTES)  # no client could tell: a range has no checksum
        return self._random.choice(faults)


def _applies(fault, request, response):
    has_body = response and request.method != "HEAD" and response.status < 300 and response.size
    match fault:
        case Fault.CUT_BODY:
            return response is None or has_body
        case Fault.WRONG_BYTES:
            return has_body and response.blob
        case Fault.EXPIRED_LINK:
            return request.bucket == "cdn"
        case Fault.FOREIGN_NEXT_LINK:
            return response and "Link" in response.headers
    return True
