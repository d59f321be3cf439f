"""One file on the Hub, at one commit."""

from dataclasses import dataclass
from functools import cached_property

import httpx2
from huggingface_hub import hf_hub_url
from huggingface_hub.errors import HFValidationError

from tokscan._hub import content
from tokscan._hub.client import HubClient, Request
from tokscan._hub.errors import TransientError, Unavailable, too_large
from tokscan._hub.repo import Identity


@dataclass(frozen=True)
class RemoteFile:
    client: HubClient
    name: str
    commit: str
    path: str

    def identify(self) -> Identity:
        """One HEAD request, the cheapest that the quota offers."""
        return self.client.send(Request(self._url, "resolvers", self._what, "HEAD"), self._identity)

    def read(self, content_id: str, max_size: int) -> bytes:
        def checked(response: httpx2.Response) -> bytes:
            size = _length(response)
            data = b"" if size and size > max_size else self.client.body(response, max_size)
            if max(size or 0, len(data)) > max_size:
                raise too_large(self._what, size or len(data), max_size)
            if not content.matches(content_id, data):
                raise TransientError("the bytes do not match the Hub's checksum")
            return data

        return self.client.send(Request(self._url, "resolvers", self._what), checked)

    def read_range(self, start: int, end: int) -> bytes:
        """Return bytes [start, end), or fewer at the end of the file."""

        def part(response: httpx2.Response) -> bytes:
            if response.status_code == 416:
                return b""
            if response.status_code == 206:
                if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                    raise TransientError("the server sent another range")
                return self.client.body(response, end - start)[: end - start]
            if (size := _length(response)) is not None and size <= end:
                return self.client.body(response, end)[start:end]
            message = f"The server ignores Range, so reading {self._what} would download all of it."
            raise Unavailable("unreachable", f"{message} Use a server that honours Range, or a local copy.")

        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        return self.client.send(Request(self._url, "resolvers", self._what, headers=headers), part)

    @property
    def _what(self) -> str:
        return f"{self.path} of {self.name}"

    @cached_property
    def _url(self) -> str:
        try:
            return hf_hub_url(
                self.name, self.path, revision=self.commit, endpoint=self.client.access.endpoint
            )
        except HFValidationError:
            raise Unavailable("missing", f"huggingface_hub does not accept the name {self.name}.") from None

    def _identity(self, response: httpx2.Response) -> Identity:
        headers = response.headers
        linked_size = headers.get("X-Linked-Size", "")
        if response.is_redirect:
            lfs: bool | None = bool(linked_size) or response.status_code == 302
        else:
            # A mirror answers directly. In a SHA-1 repo, a hash of 64 digits can only be from LFS.
            lfs = True if linked_size or len(self.commit) == 40 else None
        content_id = content.from_etag(headers.get("X-Linked-Etag") or headers.get("ETag", ""), lfs=lfs)
        size = int(linked_size) if linked_size.isdecimal() else None
        return Identity(
            content_id or content.of_place(self.name, self.commit, self.path),
            size if response.is_redirect or size is not None else _length(response),
        )


def _length(response: httpx2.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() and "Content-Encoding" not in response.headers else None
