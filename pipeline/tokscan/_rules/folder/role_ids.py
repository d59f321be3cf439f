"""The bos, eos and pad ids in the model's files, held against the tokenizer's tokens."""

from collections.abc import Iterator
from functools import cached_property

from tokscan._formats.folder.chat_setup import StatedIds, control_tokens, stated_ids, stop_ids
from tokscan._formats.folder.chat_templates import find_templates
from tokscan._formats.folder.folder import MODEL_CONFIG, SPECIAL_TOKENS, TokenizerFolder
from tokscan._model.evidence import Evidence
from tokscan._model.layout import GENERATION_CONFIG, TOKENIZER_CONFIG
from tokscan._model.records import Severity
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.config_roles import special_tokens
from tokscan._rules.rule import Hit, quoted

_MAX_LISTED = 8
_OPPOSITES = {"bos": "eos", "eos": "bos"}
# A byte-level or SentencePiece vocabulary spells whitespace so. Some models stop on a blank line.
_BLANKS = " \n\tĠĊĉ▁"


class _RoleIds:
    """Judges the ids that one folder's files state."""

    def __init__(self, folder: TokenizerFolder) -> None:
        self._folder = folder

    def hits(self, role: str) -> Iterator[Hit]:
        for file in (MODEL_CONFIG, GENERATION_CONFIG):
            stated = stated_ids(self._folder, file, role)
            # The text half of a model such as CLIP has ids that nothing reads.
            is_unused = stated.pointer.startswith("/text_config") and not self._chats
            is_skipped = file == GENERATION_CONFIG and file in self._folder.unreadable
            if is_unused or is_skipped or not stated.ids:
                continue
            hit = self._other_token(role, stated) or self._ordinary_token(role, stated)
            if hit:
                yield hit

    def _other_token(self, role: str, stated: StatedIds) -> Hit | None:
        actual = self._id_of(role)
        if actual is None or actual in stated.ids:
            return None
        token = quoted(self._folder.roles[role].value)
        message = (
            f"{role}_token_id is {', '.join(map(str, stated.ids[:_MAX_LISTED]))}, but the tokenizer's {role} "
            f"token, {token}, has id {actual}.{self._describe(stated.ids[0])}"
        )
        severity: Severity | None = None if self._matters(role, stated) else "note"
        # The attention mask hides padding, so many sound models have another id here.
        if role == "pad" and severity == "note" and not self._chats:
            return None
        is_about_stopping = role == "eos" and stated.file == GENERATION_CONFIG
        if is_about_stopping and severity == "note" and self._template_writes_eos():
            return None
        return Hit(stated.pointer, message, severity=severity, file=stated.file)

    def _ordinary_token(self, role: str, stated: StatedIds) -> Hit | None:
        """Find an id from another model beside the right one, or in a role that the tokenizer leaves out."""
        if not self._chats or not self._folder.ids:
            return None
        for number in stated.ids:
            if number < 0 or number == self._id_of(role) or number in self._special:
                continue
            token = self._token(number)
            if token is None or token.strip(_BLANKS):
                message = (
                    f"{role}_token_id names {number}, which is no special token.{self._describe(number)}"
                )
                return Hit(stated.pointer, message, file=stated.file)
        return None

    def _matters(self, role: str, stated: StatedIds) -> bool:
        ids = set(stated.ids)
        if not self._folder.generates:
            return False
        if role == "pad":
            stand_ins = {*self._stops, *map(self._id_of, ("bos", "eos", "unk"))}
            harmless = stand_ins if self._chats else stand_ins | self._special
            # Early Llama configs say -1 for none.
            return min(ids) >= 0 and ids.isdisjoint(harmless)
        if self._id_of(_OPPOSITES[role]) in ids or ids.isdisjoint(self._special):
            return True
        if not self._chats:
            return False
        if role == "bos" or ids.isdisjoint(self._stops):
            return True
        # An eos token that the template writes is for `chat-stop-token-missing` to report.
        return self._id_of("eos") not in self._stops and not self._template_writes_eos()

    def _template_writes_eos(self) -> bool:
        written = "".join(template.source for template in find_templates(self._folder).used)
        return "eos_token" in written or self._folder.roles["eos"].value in written

    def _id_of(self, role: str) -> int | None:
        if role not in self._folder.roles:
            return None
        ids = self._folder.ids or {entry.token: entry.id for entry in self._folder.declared_ids}
        return ids.get(self._folder.roles[role].value)

    def _token(self, number: int) -> str | None:
        return next((token for token, each in (self._folder.ids or {}).items() if each == number), None)

    def _describe(self, number: int) -> str:
        if not self._folder.ids:
            return ""
        token = self._token(number)
        return f" No token has id {number}." if token is None else f" Id {number} is {quoted(token)}."

    @cached_property
    def _chats(self) -> bool:
        return self._folder.generates and bool(find_templates(self._folder).used)

    @cached_property
    def _stops(self) -> tuple[int, ...]:
        stops = stop_ids(self._folder)
        return stops.ids if stops else ()

    @cached_property
    def _special(self) -> set[int]:
        special = set(special_tokens(self._folder)) | {entry.id for entry in self._folder.declared_ids}
        return special | set(control_tokens(self._folder).values()) if self._chats else special


def _other_legacy_token(folder: TokenizerFolder, role: str) -> Iterator[Hit]:
    main = folder.roles_in(TOKENIZER_CONFIG).get(role)
    legacy = folder.roles_in(SPECIAL_TOKENS).get(role)
    if main and legacy and main.value != legacy.value:
        yield Hit(
            legacy.pointer,
            f"{role}_token is {quoted(legacy.value)} here and {quoted(main.value)} in {TOKENIZER_CONFIG}. "
            f"transformers takes {quoted(folder.roles[role].value)}.",
            file=SPECIAL_TOKENS,
        )


@folder_rule(
    "role-mismatch",
    title="The files disagree on the eos, bos or pad token",
    explanation="A model that generates goes by the ids in `generation_config.json` or `config.json`, while "
    "its training text has the tokenizer's tokens. It is a note if the model does not generate, or if the "
    "other id is also a special token. Beside a chat template, that excuses only a pad id that is a stop, "
    "bos or unknown token, and an eos id where generation stops on both.",
    remedy="Make the files name the token that the model was trained with.",
    severity="warning",
)
def role_mismatch(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    for role in _OPPOSITES:
        yield from _other_legacy_token(folder, role)
    if not folder.remote_code:
        judge = _RoleIds(folder)
        for role in ("bos", "eos", "pad"):
            yield from judge.hits(role)
