"""A model repo: its commits, refs and discussions."""

import hashlib
from dataclasses import KW_ONLY, dataclass, field

from .clock import Clock
from .content import LFS_THRESHOLD, shared_blob
from .threads import Discussion


@dataclass(frozen=True)
class Commit:
    sha: str
    parent: str | None
    blobs: dict  # path -> Blob
    at: int


@dataclass(eq=False)
class Repo:
    id: str
    object_id: str
    clock: Clock = field(repr=False)
    _: KW_ONLY
    downloads: int = 0
    likes: int = 0
    private: bool = False
    gated: bool | str = False
    disabled: bool = False
    base_model: str | None = None
    base_relation: str = "finetune"
    library_name: str | None = None
    pipeline_tag: str | None = None
    lfs: tuple = ()
    hash_algorithm: str = "sha1"
    readers: tuple = ()
    discussions_enabled: bool = True

    def __post_init__(self):
        self.commits = {}
        self.branches = {}
        self.tags = {}
        self.pr_refs = {}
        self.discussions = []
        self.uploads = {}  # sha256 -> content, sent through LFS

    @property
    def owner(self):
        return self.id.partition("/")[0]

    @property
    def sha(self):
        return self.branches["main"]

    @property
    def head(self):
        return self.commits[self.sha]

    @property
    def files(self):
        return {path: blob.content for path, blob in self.head.blobs.items()}

    @property
    def created(self):
        return next(iter(self.commits.values())).at

    @property
    def modified(self):
        return self.head.at

    @property
    def pull_requests(self):
        return [thread for thread in self.discussions if thread.is_pull_request]

    def admits(self, user):
        """Whether `user` may read this repo even if it is private or gated."""
        return user is not None and (user.name == self.owner or user.name in self.readers)

    def keeps_in_lfs(self, path, size):
        return path in self.lfs or size > LFS_THRESHOLD or path.endswith(".gguf")

    def find(self, revision):
        """Return the commit that a branch, tag, PR ref or commit id names, or None."""
        for refs in (self.branches, self.tags, self.pr_refs):
            if revision in refs:
                return self.commits[refs[revision]]
        if revision in self.commits:
            return self.commits[revision]
        found = [commit for commit in list(self.commits.values()) if commit.sha.startswith(revision)]
        return found[0] if len(revision) >= 7 and len(found) == 1 else None

    def commit(self, changes, branch="main", at=None):
        """Write `changes` (None deletes a path). A new branch starts from main."""
        parent = self.branches.get(branch, self.branches.get("main"))
        self.branches[branch] = self._snapshot(parent, changes, at)
        return self.branches[branch]

    def tag(self, name):
        self.tags[name] = self.sha

    def branch(self, name):
        self.branches[name] = self.sha

    def open_discussion(self, author, title, text, pull_request=False, base="main", parent=None):
        num = len(self.discussions) + 1
        thread = Discussion(num, title, text, author, pull_request, self.clock, base=base)
        if pull_request:
            thread.parent = self.pr_refs[thread.ref] = parent or self.branches[base]
        self.discussions.append(thread)
        return thread

    def discussion(self, num):
        if not 1 <= num <= len(self.discussions):
            raise KeyError(f"{self.id} has no discussion {num}")
        return self.discussions[num - 1]

    def push(self, num, author, subject, changes):
        """Add a commit to a pull request."""
        thread = self.discussion(num)
        sha = self.pr_refs[thread.ref] = self._snapshot(self.pr_refs[thread.ref], changes)
        thread.files.update(changes)
        thread.record("commit", author, {"subject": subject, "oid": sha})
        return sha

    def conflicts(self, num):
        """The paths that a pull request and its base have changed in different ways."""
        thread = self.discussion(num)
        sides = [self.find(revision).blobs for revision in (thread.parent, thread.base, thread.ref)]
        return [
            path
            for path in thread.files
            if len({blobs[path].fingerprint if path in blobs else None for blobs in sides}) == 3
        ]

    def merge(self, num):
        thread = self.discussion(num)
        if not thread.is_pull_request or thread.status != "open":
            raise ValueError(f"{self.id} has no open pull request {num}")
        if conflicts := self.conflicts(num):
            raise ValueError(f"pull request {num} conflicts in {conflicts}")
        thread.merge_commit = self.commit(thread.files, thread.base)
        thread.set_status(self.owner, "merged")
        return thread.merge_commit

    def close(self, num, by="owner"):
        """Close a discussion. The name "owner" stands for this repo's owner."""
        self.discussion(num).set_status(self.owner if by == "owner" else by, "closed")

    def comment(self, num, author, text):
        self.discussion(num).comment(author, text)

    def _snapshot(self, parent, changes, at=None):
        blobs = dict(self.commits[parent].blobs) if parent else {}
        for path, content in changes.items():
            if content is None:
                blobs.pop(path, None)
            else:
                lfs = self.keeps_in_lfs(path, len(content))
                blobs[path] = shared_blob(content, lfs, self.hash_algorithm)
        blobs = dict(sorted(blobs.items()))
        sha = self._commit_id(parent, blobs)
        self.commits[sha] = Commit(sha, parent, blobs, self.clock.tick(at))
        return sha

    def _commit_id(self, parent, blobs):
        # Time is left out, so that two Hubs set up alike give the same ids.
        tree = [(path, blob.fingerprint) for path, blob in blobs.items()]
        seed = ascii((self.object_id, len(self.commits), parent, tree))
        return hashlib.new(self.hash_algorithm, seed.encode()).hexdigest()
