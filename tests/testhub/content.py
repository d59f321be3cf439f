"""File contents, and the ids that the Hub gives them."""

import gzip
import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

LFS_THRESHOLD = 10_000_000
CHUNK = 1 << 20


@dataclass(frozen=True)
class SparseFile:
    """`head`, then zeros up to `size`. It is never held in memory, and always lives in LFS."""

    head: bytes
    size: int

    def __post_init__(self):
        if self.size < len(self.head):
            raise ValueError("a sparse file cannot be shorter than its head")

    def __len__(self):
        return self.size

    def __getitem__(self, span):
        start, stop, _ = span.indices(self.size)
        return self.head[start:stop].ljust(stop - start, b"\0")


def chunks(content, span):
    for start in range(span.start, span.stop, CHUNK):
        yield content[start : min(start + CHUNK, span.stop)]


def git_id(data, algorithm):
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


class Blob:
    """One content as a repo stores it. Each id is computed on first use."""

    def __init__(self, content, lfs, algorithm):
        self.content = content
        self.size = len(content)
        self.lfs = lfs or isinstance(content, SparseFile)
        self.algorithm = algorithm

    @cached_property
    def sha256(self):
        digest = hashlib.sha256()
        for chunk in chunks(self.content, range(self.size)):
            digest.update(chunk)
        return digest.hexdigest()

    @cached_property
    def fingerprint(self):
        """Tells contents apart without reading a sparse file's zeros."""
        if isinstance(self.content, SparseFile):
            return f"{hashlib.sha256(self.content.head).hexdigest()}+{self.size}"
        return self.sha256

    @cached_property
    def pointer(self):
        version = "version https://git-lfs.github.com/spec/v1"
        return f"{version}\noid sha256:{self.sha256}\nsize {self.size}\n".encode()

    @cached_property
    def oid(self):
        """The git blob id, which for an LFS file hashes the pointer."""
        return git_id(self.pointer if self.lfs else self.content, self.algorithm)

    @cached_property
    def xet_hash(self):
        """Not a real Xet hash: all that matters is that it looks like the SHA-256 and is not."""
        return hashlib.sha256(f"xet {self.sha256}".encode()).hexdigest()

    @cached_property
    def gzipped(self):
        return gzip.compress(self.content, compresslevel=1)


# Thousands of repos share a few contents, which should be hashed once each.
shared_blob = lru_cache(maxsize=256)(Blob)
