"""What a model's vocabulary holds. Worked out once for all the fine-tunes that share it."""

import contextlib
import hashlib
import threading
from collections import OrderedDict
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, NamedTuple

import msgspec

from tokscan._analysis.document import UNPARSABLE
from tokscan._analysis.spans import join

MAX_ID = 2**32 - 1
_MAP = msgspec.json.Decoder(dict[str, Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]])
_SAMPLE = 48
_MAX_BAD_ENTRIES = 1_000_000
# About 120 MB of dictionaries.
_CACHED_TOKENS = 1_000_000


class _Scored(msgspec.Struct, array_like=True, gc=False, forbid_unknown_fields=True):
    token: str
    score: float


_SCORED = msgspec.json.Decoder(list[_Scored])


class BadEntry(NamedTuple):
    keys: tuple[str | int, ...]
    problem: str

    @property
    def pointer(self) -> str:
        """Relative to the vocabulary."""
        return join(*self.keys)


class Vocabulary:
    def __init__(self, raw: msgspec.Raw) -> None:
        self.scored = memoryview(raw)[0] == ord("[")
        """Whether it is Unigram's list of tokens and scores, and not a map of tokens to ids."""
        self.bad_entries: list[BadEntry] = []
        self.ids: dict[str, int] = {}
        self.size = 0
        """What the library takes for its length: the number of entries, whatever their ids."""
        try:
            if self.scored:
                self._number([entry.token for entry in _SCORED.decode(raw)])
            else:
                self.ids = _MAP.decode(raw)
        except UNPARSABLE:
            with contextlib.suppress(*UNPARSABLE):
                self._read_damaged(msgspec.json.decode(raw))
        self.size = self.size or len(self.ids)

    def __contains__(self, token: object) -> bool:
        return isinstance(token, str) and token in self.ids

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same tokens and ids, however the file orders or spells them."""
        tokens = sorted(self.ids, key=self.ids.__getitem__)
        if self.shared_ids:
            tokens.sort(key=lambda token: (self.ids[token], token))
        return hashlib.sha256(msgspec.json.encode([tokens, sorted(self.ids.values())])).hexdigest()[:32]

    @cached_property
    def highest_id(self) -> int:
        return max(self.ids.values(), default=-1)

    @cached_property
    def shared_ids(self) -> list[tuple[str, str]]:
        """Each token whose id an earlier token has, with that token."""
        if len(set(self.ids.values())) == len(self.ids):
            return []
        first: dict[int, str] = {}
        return [(token, first[n]) for token, n in self.ids.items() if first.setdefault(n, token) != token]

    @cached_property
    def hole_count(self) -> int:
        return 0 if self.scored else self.highest_id + 1 - (len(self.ids) - len(self.shared_ids))

    def holes(self, most: int) -> list[int]:
        """Return the lowest ids that no token has."""
        used = set(self.ids.values())
        return list(islice((n for n in range(self.highest_id) if n not in used), min(most, self.hole_count)))

    @cached_property
    def sample(self) -> list[str]:
        """Tokens at even steps through the ids."""
        tokens = sorted(self.ids, key=self.ids.__getitem__)
        return tokens[:: max(1, len(tokens) // _SAMPLE)][: 2 * _SAMPLE]

    def starting_with(self, prefix: str) -> int:
        """Count the tokens that are longer than the prefix and start with it."""
        return self._lines.count("\n" + prefix) - (prefix in self.ids)

    @cached_property
    def _lines(self) -> str:
        return "\n" + "\n".join(self.ids)

    @cached_property
    def capitalised(self) -> list[str]:
        """The words that hold an ASCII capital, which leaves out markers such as `[CLS]`."""
        words = (token for token in self.ids if not token.islower() and token.lstrip("#▁Ġ").isalpha())
        return [word for word in words if any("A" <= letter <= "Z" for letter in word)]

    def _number(self, tokens: list[str]) -> None:
        self.ids, self.size = dict(zip(tokens, range(len(tokens)), strict=True)), len(tokens)

    def _read_damaged(self, value: Any) -> None:
        if isinstance(value, dict):
            self.ids = {token: n for token, n in value.items() if type(n) is int and 0 <= n <= MAX_ID}
            problem = "id is not a whole number from 0 to 2^32 - 1"
            self.bad_entries = [BadEntry((token,), problem) for token in value if token not in self.ids]
        elif isinstance(value, list) and any(isinstance(entry, list) for entry in value[:100]):
            named = [isinstance(entry, list) and len(entry) == 2 and type(entry[0]) is str for entry in value]
            self._number([entry[0] if sound else "" for entry, sound in zip(value, named, strict=True)])
            for index, entry in enumerate(value):
                if len(self.bad_entries) == _MAX_BAD_ENTRIES:
                    break
                if not named[index]:
                    self.bad_entries.append(BadEntry((index,), "entry is not a token and a score"))
                elif type(entry[1]) not in (int, float):
                    self.bad_entries.append(BadEntry((index, 1), "score is not a number"))
        else:
            self.bad_entries = [BadEntry((0,), "entry is not a token and a score")]


_cache: OrderedDict[bytes, Vocabulary] = OrderedDict()
_lock = threading.Lock()


def read_vocabulary(raw: object) -> Vocabulary | None:
    """Return None for anything but an object or an array."""
    if not isinstance(raw, msgspec.Raw) or memoryview(raw)[0] not in b"[{":
        return None
    key = hashlib.sha256(raw).digest()
    with _lock:
        vocabulary = _cache[key] = _cache.pop(key) if key in _cache else Vocabulary(raw)
        while len(_cache) > 64 or sum(each.size for each in _cache.values()) > _CACHED_TOKENS:
            _cache.popitem(last=False)
    return vocabulary
