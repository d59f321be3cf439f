"""Asks the Hub about one repo: about itself if its row is in doubt, and for its files' content ids."""

import logging
import time
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from tokscan._hub import HubClient, Unavailable
from tokscan._hub.client import Patience
from tokscan._hub.errors import TOKEN_LACKS_GATED, ForbiddenError
from tokscan._hub.listing import describe
from tokscan._model.layout import folders, kind_of
from tokscan._model.unit import UnitKind
from tokscan._scan.member import Member
from tokscan._scan.plan import PlannedRepo
from tokscan._scan.tasks import listed_row, needed_paths, tasks_of
from tokscan._store.rows import Attachment, Entry, RepoRow

log = logging.getLogger(__name__)

_GONE = "The Hub no longer has it: deleted, renamed or made private."
# After this many, the rest of a repo's files get one try each.
_PATIENT_FAILURES = 3


class Visit:
    """`run` belongs in a thread. `progress` may be read meanwhile, so that a large repo's work lasts."""

    def __init__(self, planned: PlannedRepo, layers: Collection[UnitKind], run_id: int) -> None:
        self.row = planned.row
        self.new_name: RepoRow | None = None
        """The row of a repo that has turned out to be renamed."""
        self.failure: Unavailable | None = None
        """What a later try may get past."""
        self.answered: Member | None = None
        """A file whose content id the Hub gave."""
        self.began: float | None = None
        self._asked = planned.asked
        self._layers = layers
        self._run_id = run_id
        self._learnt: dict[str, Entry] = {}

    @property
    def is_needed(self) -> bool:
        lacks_a_layer = not set(self._layers) <= set(self.row.layers)
        return self._needs_a_list or lacks_a_layer or self.row.status == "pending" or bool(self.unknown())

    @property
    def ready_layers(self) -> Collection[UnitKind]:
        """A folder that is judged without its `generation_config.json` gets a false alarm."""
        if self._may_lack_chat_files:
            return [layer for layer in self._layers if not layer.is_folder]
        return self._layers

    @property
    def _needs_a_list(self) -> bool:
        return self.row.is_doubted or self._may_lack_chat_files

    @property
    def _may_lack_chat_files(self) -> bool:
        """Format 1 did not list them."""
        if self.row.belief != "unchecked" or self.row.root or UnitKind.CONFIGS not in self._layers:
            return False
        return bool(folders(entry.path for entry in self.row.entries))

    @property
    def has_progress(self) -> bool:
        return bool(self._learnt)

    def unknown(self) -> list[Entry]:
        """Return the entries whose content ids are to be asked for, those never tried first."""
        retried = [entry for entry in self.row.entries if self._is_worth_asking(entry)]
        if not retried:
            return []
        needed = needed_paths(self.row, self._layers)
        return sorted((entry for entry in retried if entry.path in needed), key=_was_tried)

    def run(self, client: HubClient, patience: Patience) -> None:
        self.began = time.monotonic()
        if self._needs_a_list:
            self._ask_for_repo(client.with_patience(patience))
        if not self.row.entries:
            return
        try:
            self._ask_for_ids(client, patience)
        except Unavailable as error:
            self._learnt = {}
            self.row = _emptied(self.row, "disabled", str(error))
        else:
            self.row = _settled(self.progress(), self._layers)

    def progress(self) -> RepoRow:
        learnt = self._learnt.copy()
        files = tuple(learnt.get(entry.path, entry) for entry in self.row.files)
        others = tuple(learnt.get(entry.path, entry) for entry in self.row.others)
        return replace(self.row, files=files, others=others)

    def _is_worth_asking(self, entry: Entry) -> bool:
        if entry.status == "gated":
            return self._asked or _may_open(self.row, entry.error)
        return entry.status in ("pending", "unreachable", "missing")

    def _ask_for_repo(self, client: HubClient) -> None:
        name, _, pin = self.row.repo_id.partition("@")
        try:
            repo = describe(client, name, pin or None, known=[entry.path for entry in self.row.files])
        except Unavailable as error:
            self._take_refusal(error)
            return
        fresh = listed_row(repo, self._run_id, _chosen_gguf(self.row, repo.paths))
        if fresh.repo_id == self.row.repo_id:
            self.row = _with_what_is_known(fresh, self.row)
            return
        # A listing that left out the old name has shown the new one.
        if self.row.belief != "absent":
            log.info("%s is now %s, and is stored under that name.", name, repo.repo_id)
            self.new_name = fresh
        emptied = _emptied(self.row, "missing", f"Renamed to {repo.repo_id}.")
        self.row = replace(emptied, renamed_to=repo.repo_id)

    def _take_refusal(self, error: Unavailable) -> None:
        """A repo that a listing has just named is not gone because one answer says so."""
        if error.status == "missing" and self.row.belief == "absent":
            self.row = _emptied(self.row, "missing", _GONE)
        elif error.status == "disabled" or (error.status == "missing" and self._asked):
            self.row = _emptied(self.row, error.status, str(error))
        else:
            self.failure = error
            if self.row.status == "pending":
                self.row = replace(self.row, status="unreachable", error=str(error))

    def _ask_for_ids(self, client: HubClient, patience: Patience) -> None:
        """Raises `Unavailable` only for a disabled repo. Once one file is gated, no more are asked for."""
        gate = None
        if self.row.gated and not client.access.token:
            gate = f"{self.row.repo_id} is gated. Ask for access on the Hub, and set HF_TOKEN."
        failures = 0
        for entry in self.unknown():
            if gate is not None:
                self._learnt[entry.path] = Entry(entry.path, "gated", error=gate)
                continue
            if failures == _PATIENT_FAILURES:
                patience = patience._replace(retries=0)
            answer = self._learnt[entry.path] = self._identify(entry.path, client, patience)
            if answer.status == "gated":
                gate = answer.error
            elif answer.status == "unreachable":
                failures += 1

    def _identify(self, path: str, client: HubClient, patience: Patience) -> Entry:
        member = Member(self.row.repo_id, self.row.revision, self.row.root, path, patience=patience)
        try:
            identity = member.open(client).identify()
        except Unavailable as error:
            if error.status == "disabled":
                raise
            return self._failed(path, error)
        if self.row.root is None:
            self.answered = member
        return Entry(path, "identified", identity.content_id, identity.size)

    def _failed(self, path: str, error: Unavailable) -> Entry:
        # The answer to a HEAD has no body in which to give the reason.
        if isinstance(error, ForbiddenError) and self.row.gated:
            error = Unavailable("gated", TOKEN_LACKS_GATED)
        is_final = error.status == "gated" and not _may_open(self.row, str(error))
        is_gravest = self.failure is None or error.status == "unreachable"
        if is_gravest and not is_final:
            self.failure = error
        return Entry(path, error.status, error=str(error))


def _may_open(row: RepoRow, refusal: str | None) -> bool:
    """Whether a gate may open without anyone's being given access to this repo."""
    return refusal == TOKEN_LACKS_GATED or not row.gated


def _was_tried(entry: Entry) -> bool:
    return entry.status != "pending"


def _chosen_gguf(row: RepoRow, paths: Collection[str]) -> str | None:
    for entry in row.others:
        if kind_of(entry.path) == "gguf" and entry.path in paths:
            return entry.path
    return None


def _with_what_is_known(fresh: RepoRow, old: RepoRow) -> RepoRow:
    if fresh.revision is None or (fresh.revision, fresh.gated) != (old.revision, old.gated):
        return fresh
    known = {entry.path: entry for entry in old.entries}
    files = tuple(known.get(entry.path, entry) for entry in fresh.files)
    others = tuple(known.get(entry.path, entry) for entry in fresh.others)
    layers = old.layers if files + others == old.entries else ()
    return replace(fresh, files=files, others=others, layers=layers)


def _emptied(row: RepoRow, status: str, error: str) -> RepoRow:
    return replace(
        row, status=status, error=error, files=(), others=(), attachments=(), layers=(), belief="trusted"
    )


def _settled(row: RepoRow, layers: Collection[UnitKind]) -> RepoRow:
    """Derive the repo's status and attachments from its entries."""
    row = replace(row, layers=tuple(sorted({*row.layers, *layers})))
    row = replace(row, attachments=tuple(_attachments(row)))
    for entry in row.entries:
        if entry.status in ("gated", "unreachable"):
            return replace(row, status=entry.status, error=entry.error)
    if row.files:
        return replace(row, status="ok", error=None)
    if row.belief == "garbled":
        return row
    return replace(row, status="no_tokenizer", error=None)


def _attachments(row: RepoRow) -> Iterator[Attachment]:
    ids = {entry.path: entry.content_id for entry in row.entries}
    for task in tasks_of(row, row.layers):
        unit = task.unit
        if unit.kind is not UnitKind.FILE:
            content = None if unit.kind.is_one_file else task.claim.digest
            yield Attachment(unit.kind, unit.path, ids[unit.path], content)
