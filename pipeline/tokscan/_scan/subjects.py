"""From a repo to the things in it that are examined: its tokenizer files, folders and GGUF file."""

import hashlib
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tokscan import _layout as layout
from tokscan._hub import HubClient, Repo, Unavailable
from tokscan._hub.local import LocalFile
from tokscan._hub.remote import RemoteFile
from tokscan._hub.repo import repo_name
from tokscan._store.rows import Attachment, Entry, RepoRow, SubjectKind


class Member(msgspec.Struct, frozen=True):
    """One file, and one place to get it from."""

    repo_id: str
    revision: str | None
    root: str | None
    path: str
    content_id: str = ""
    size: int | None = None

    def open(self, client: HubClient) -> LocalFile | RemoteFile:
        if self.root:
            return LocalFile(Path(self.root), self.path)
        return RemoteFile(client, repo_name(self.repo_id), self.revision or "main", self.path)


class Subject(msgspec.Struct, frozen=True):
    kind: SubjectKind
    claim: str
    """What copies of it share: a file's content id, or a folder's key."""
    path: str
    """The file that stands for it."""
    members: tuple[Member, ...]
    present: tuple[str, ...] = ()
    """For a folder, the names of all its files, read or not."""

    @property
    def is_folder(self) -> bool:
        return self.kind in ("configs", "transformers")


def listed_row(repo: Repo, run_id: int, gguf: str | None = None) -> RepoRow:
    """Return the row of a repo of which only the listing is known. `gguf` is a file that the user named."""
    paths = () if repo.disabled else repo.paths
    files = [path for path in paths if layout.name_of(path) == layout.TOKENIZER]
    others = [path for folder in layout.folders(paths) for path in folder.paths if path not in files]
    if gguf := gguf or layout.representative_gguf(paths):
        others.append(gguf)
    return RepoRow(
        repo_id=repo.repo_id,
        source=repo.source,
        revision=repo.revision,
        downloads=repo.downloads,
        private=repo.private,
        gated=repo.gated,
        base_model=repo.base_model,
        last_modified=repo.last_modified,
        status="disabled" if repo.disabled else "pending" if files else "no_tokenizer",
        root=repo.root,
        seen_run=run_id,
        files=tuple(map(Entry, files)),
        others=tuple(map(Entry, others)),
    )


def unidentified(row: RepoRow, layers: Collection[SubjectKind], retry: Collection[str]) -> set[str]:
    """Return the paths whose content ids are needed, and whose status is one to `retry`."""
    wanted = {entry.path for entry in row.files}
    wanted.update(path for _, _, paths in _groups(row, layers) for path in paths)
    return {entry.path for entry in row.files + row.others if entry.path in wanted and entry.status in retry}


def identify(
    row: RepoRow, client: HubClient, paths: Collection[str], layers: Collection[SubjectKind]
) -> RepoRow:
    """Learn the content ids of `paths`, with at most one request each."""
    refusal = None
    if row.gated and not client.access.token:
        refusal = Unavailable(
            "gated", f"{row.repo_id} is gated. Ask for access on the Hub, and set HF_TOKEN."
        )
    entries = []
    for entry in row.files + row.others:
        if entry.path in paths:
            try:
                if refusal:
                    raise refusal
                identity = Member(row.repo_id, row.revision, row.root, entry.path).open(client).identify()
                entry = Entry(entry.path, "identified", identity.content_id, identity.size)
            except Unavailable as error:
                if error.status == "disabled":
                    return replace(row, status="disabled", error=str(error), files=(), others=())
                refusal = error if error.status == "gated" else None
                entry = Entry(entry.path, error.status, error=str(error))
        entries.append(entry)
    count = len(row.files)
    return _settled(replace(row, files=tuple(entries[:count]), others=tuple(entries[count:])), layers)


def subjects(row: RepoRow, layers: Collection[SubjectKind]) -> Iterator[Subject]:
    members = {
        entry.path: Member(row.repo_id, row.revision, row.root, entry.path, entry.content_id, entry.size)
        for entry in row.files + row.others
        if entry.content_id
    }
    for entry in row.files:
        if entry.content_id:
            yield Subject("file", entry.content_id, entry.path, (members[entry.path],))
    for kind, folder, paths in _groups(row, layers):
        if all(path in members for path in paths):
            read = tuple(members[path] for path in paths)
            present = tuple(map(layout.name_of, folder.paths))
            claim = read[0].content_id if kind == "gguf" else _folder_key(kind, read, present)
            yield Subject(kind, claim, folder.anchor, read, present)


def _groups(
    row: RepoRow, layers: Collection[SubjectKind]
) -> Iterator[tuple[SubjectKind, layout.Folder, tuple[str, ...]]]:
    """Yield each attachment that these layers ask for, with the paths that are read for it."""
    paths = [entry.path for entry in row.files + row.others]
    if "configs" in layers:
        # A folder that has been loaded in transformers stays that, or its results would be lost.
        deep = "transformers" in (*layers, *row.layers)
        for folder in layout.folders(paths):
            if read := folder.to_read(transformers=deep):
                yield "transformers" if deep else "configs", folder, read
    if "gguf" in layers:
        for path in paths:
            if layout.kind_of(path) == "gguf":
                yield "gguf", layout.Folder(path, (path,)), (path,)


def _folder_key(kind: SubjectKind, members: tuple[Member, ...], present: tuple[str, ...]) -> str:
    ids = {layout.name_of(member.path): member.content_id for member in members}
    return hashlib.sha256(msgspec.json.encode([kind, present, ids])).hexdigest()


def _settled(row: RepoRow, layers: Collection[SubjectKind]) -> RepoRow:
    """Derive the repo's status and attachments from its entries."""
    row = replace(row, layers=tuple(sorted({*row.layers, *layers})))
    ids = {entry.path: entry.content_id for entry in row.files + row.others}
    attachments = tuple(
        Attachment(each.kind, each.path, ids[each.path], each.claim if each.is_folder else None)
        for each in subjects(row, row.layers)
        if each.kind != "file"
    )
    failed = [entry for entry in row.files + row.others if entry.status in ("gated", "unreachable")]
    status = failed[0].status if failed else "ok" if row.files else "no_tokenizer"
    return replace(row, status=status, error=failed[0].error if failed else None, attachments=attachments)
