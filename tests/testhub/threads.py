"""One discussion or pull request, and what has happened in it."""

from dataclasses import dataclass, field

from .clock import Clock, iso


@dataclass
class Discussion:
    num: int
    title: str
    description: str
    author: str
    is_pull_request: bool
    clock: Clock = field(repr=False)
    status: str = "open"
    files: dict = field(default_factory=dict, repr=False)  # changed path -> bytes; None if deleted
    parent: str | None = None
    base: str = "main"
    merge_commit: str | None = None
    events: list = field(default_factory=list, repr=False)  # as the API sends them

    def __post_init__(self):
        self.created_at = self.comment(self.author, self.description)["createdAt"]

    @property
    def ref(self):
        return f"refs/pr/{self.num}"

    def comment(self, author, text):
        data = {"edited": False, "hidden": False, "latest": {"raw": text}}
        return self.record("comment", author, data)

    def set_status(self, author, status):
        self.status = status
        return self.record("status-change", author, {"status": status})

    def record(self, kind, author, data):
        event = {
            "id": f"{self.num:012x}{len(self.events):012x}",
            "type": kind,
            "createdAt": iso(self.clock.tick()),
            "author": {"name": author},
            "data": data,
        }
        self.events.append(event)
        return event
