"""Requests and responses, apart from how they travel."""

import json
import time
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qs, quote, urlencode

from .content import Blob


@dataclass
class Request:
    """One entry of `hub.requests`. `path` and `query` are strings as sent; see also `params`."""

    method: str
    path: str
    query: str = ""
    status: int = 0  # stays 0 if the connection is dropped without an answer
    bucket: str = "pages"
    authorization: str | None = None
    bytes_sent: int = 0  # of the body; grows while a large one is written
    at: float = field(default_factory=time.time)
    download: str | None = None  # set for a range too, but not for a body that a fault spoiled
    fault: object = None
    headers: dict = field(default_factory=dict, repr=False)  # names in lower case
    body: bytes = field(default=b"", repr=False)

    @cached_property
    def params(self):
        return parse_qs(self.query)

    def param(self, name, default=None):
        return self.params.get(name, [default])[-1]

    def flag(self, name):
        return self.param(name, "").lower() in ("1", "true")

    def number(self, name, default, minimum=0):
        text = self.param(name, str(default))
        if not text.isdecimal() or int(text) < minimum:
            raise Refusal(400, f'"{name}" must be a number, at least {minimum}')
        return int(text)

    def json(self, *required):
        return parse_object(self.body, *required)

    def next_link(self, origin, cursor):
        query = urlencode({**self.params, "cursor": cursor}, doseq=True)
        return {"Link": f'<{origin}{self.path}?{query}>; rel="next"'}


@dataclass
class Response:
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    blob: Blob | None = None  # a file to send in place of `body`
    span: range = range(0)  # the part of that file to send
    gzip: bool = False

    @property
    def size(self):
        return len(self.span) if self.blob else len(self.body)


class Refusal(Exception):
    """Ends a request early with one of the Hub's error answers."""

    def __init__(self, status, message, code=None, headers=None):
        super().__init__(message)
        self.response = error(status, message, code, headers)


def error(status, message, code=None, headers=None):
    # Messages repeat names from the request, which must not break out of the header.
    one_line = message.encode("unicode_escape").decode()
    headers = {**(headers or {}), "X-Error-Message": one_line}
    if code:
        headers["X-Error-Code"] = code
    return json_response({"error": message}, headers, status)


def json_response(value, headers=None, status=200):
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    return Response(status, headers, json.dumps(value, separators=(",", ":")).encode())


def redirect(status, location, headers=None):
    return Response(status, {**(headers or {}), "Location": location}, b"Redirecting.")


def parse_object(data, *required):
    try:
        value = json.loads(data)
    except ValueError:
        raise Refusal(400, "The body is not valid JSON") from None
    if not isinstance(value, dict) or not all(key in value for key in required):
        raise Refusal(400, f"Expected an object with {', '.join(required)}")
    return value


def url_path(path):
    """Quote a path so that a client leaves its dot segments alone."""
    parts = quote(path).split("/")
    return "/".join(part.replace(".", "%2E") if part in (".", "..") else part for part in parts)
