"""Millions of read-only repos that exist only while a request looks at them."""

import re
from array import array
from functools import cached_property

from .clock import EPOCH, MILLISECOND, Clock
from .repo import Repo

AUTHORS = 1000
FIRST_CREATED = 1_646_179_200_000  # March 2022, as on the Hub; the rest follow a second apart
AUTHOR = re.compile(r"gen(0|[1-9][0-9]{0,2})")
NAME = re.compile(r"gen[0-9]+/m([0-9]+)")


def name(index):
    return f"gen{index % AUTHORS}/m{index}"


def created(index):
    return FIRST_CREATED + 1000 * index


class Listed:
    """What a listing shows of a generated repo, at a fraction of a Repo's cost."""

    private = gated = disabled = False
    base_model = library_name = pipeline_tag = None
    hash_algorithm = "sha1"
    likes = 0

    def __init__(self, source, index):
        self._source = source
        self._index = index
        self.id = name(index)
        self.object_id = f"{index:024x}"
        self.created = self.modified = created(index)

    @property
    def owner(self):
        return self.id.partition("/")[0]

    @property
    def sha(self):
        return f"5eed{self._index:x}".ljust(16, "0") + self.object_id

    @property
    def downloads(self):
        return self._source.downloads(self._index)

    @property
    def files(self):
        return self._source.files(self._index)


class GeneratedRepo(Repo):
    """Agrees with its listing on the commit id, which there must not cost a hash of the files."""

    def __init__(self, listed):
        super().__init__(listed.id, listed.object_id, Clock(), downloads=listed.downloads)
        self._listed = listed
        self.discussions_enabled = False  # nothing written here would last
        self.commit(listed.files, at=EPOCH + listed.created * MILLISECOND)

    def _commit_id(self, parent, blobs):
        return self._listed.sha


class Generated:
    def __init__(self, count=0, files=None, downloads=None):
        self.count = count
        self.files = files or (lambda index: {})
        self.downloads = downloads or (lambda index: 0)

    def find(self, repo_id):
        match = NAME.fullmatch(repo_id)
        if match and int(match[1]) < self.count and name(int(match[1])) == repo_id:
            return GeneratedRepo(Listed(self, int(match[1])))
        return None

    def ascending(self, sort, author):
        """Indices in rising order of (sort value, object id)."""
        if author is None:
            return self._by_downloads if sort == "downloads" else range(self.count)
        match = AUTHOR.fullmatch(author)
        indices = range(int(match[1]), self.count, AUTHORS) if match else ()
        return sorted(indices, key=self.downloads) if sort == "downloads" else indices

    @cached_property
    def _by_downloads(self):
        """The one cost that grows with the count: paid once, and only for this order."""
        return array("I", sorted(range(self.count), key=self.downloads))
