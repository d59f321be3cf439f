"""The subject of the rules about `tokenizer.json`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from tokscan._formats.json.document import Document
from tokscan._formats.tokenizer.components import Step, read_steps
from tokscan._formats.tokenizer.merges import Merges
from tokscan._formats.tokenizer.vocabulary import Vocabulary, read_vocabulary

_PARTS = ("added_tokens", "normalizer", "pre_tokenizer", "post_processor", "decoder", "truncation")


class AddedToken(NamedTuple):
    pointer: str
    content: str
    id: int
    fields: dict[str, Any]

    def has(self, flag: str) -> bool:
        return self.fields.get(flag) is True


def _is_tokenizer(root: dict[str, Any]) -> bool:
    model = root.get("model")
    if isinstance(model, dict) and ("vocab" in model or "merges" in model):
        return True
    # A plain map of words to ids may have these words as keys too.
    present = [root[part] for part in _PARTS if part in root]
    return sum(not isinstance(value, int) for value in present) >= 2


class TokenizerFile:
    """Any bytes at all. A repair needs only these, and the `neighbours` that it says it reads."""

    main_place: tuple[str | None, str] = (None, "")

    def __init__(self, data: bytes, neighbours: Mapping[str, bytes] | None = None) -> None:
        self.data = data
        self.neighbours = neighbours or {}
        """Other files of its folder, by name."""
        self.document = Document(data)
        self.documents: Mapping[str | None, Document] = {None: self.document}
        self.root = self.document.root
        self.recognised = _is_tokenizer(self.root)
        """Whether it has the parts of a tokenizer, sound or not."""
        self.steps = read_steps(self.root) if self.recognised else []
        models = self.find("model")
        self.model = models[0] if models else Step("model", "/model", None, {})

    def find(self, slot: str, *types: str) -> list[Step]:
        """Return the slot's steps of these types, or with no types, all but its Sequences."""
        steps = [step for step in self.steps if step.slot == slot]
        if types:
            return [step for step in steps if step.type in types]
        return [step for step in steps if step.type != "Sequence"]

    @cached_property
    def vocabulary(self) -> Vocabulary | None:
        return read_vocabulary(self.model.get("vocab"))

    @cached_property
    def merges(self) -> Merges | None:
        if self.model.type != "BPE" or not self.vocabulary:
            return None
        return Merges(self.model, self.vocabulary)

    @cached_property
    def added_tokens(self) -> list[AddedToken]:
        """Those with a content and an id. The ids that 1.0.0 saves are placeholders, and are replaced."""
        if not self.format_2:
            return self._declared_tokens
        return [
            token._replace(id=self.added_ids.get(token.content, token.id)) for token in self._declared_tokens
        ]

    @cached_property
    def _declared_tokens(self) -> list[AddedToken]:
        entries = self.root.get("added_tokens")
        if not self.recognised or not isinstance(entries, list):
            return []
        tokens = []
        for index, entry in enumerate(entries):
            if _is_added_token(entry):
                tokens.append(AddedToken(f"/added_tokens/{index}", entry["content"], entry["id"], entry))
        return tokens

    @cached_property
    def added_ids(self) -> dict[str, int]:
        """The id that each added token really gets: the vocabulary's, or else the next after its length."""
        if self.vocabulary is None:
            return {token.content: token.id for token in self._declared_tokens}
        ids: dict[str, int] = {}
        free = self.vocabulary.size
        for token in self._declared_tokens:
            if token.content in self.vocabulary:
                ids[token.content] = self.vocabulary.ids[token.content]
                # Only 0.x goes on from a higher id in the vocabulary.
                free = free if self.format_2 else max(free, ids[token.content] + 1)
            elif token.content and token.content not in ids:
                ids[token.content] = free
                free += 1
        return ids

    def id_of(self, token: str) -> int | None:
        if token in self.added_ids:
            return self.added_ids[token]
        return self.vocabulary.ids.get(token) if self.vocabulary else None

    @property
    def byte_level(self) -> bool:
        """Whether text reaches the model spelled as bytes."""
        steps = self.find("pre_tokenizer", "ByteLevel") + self.find("normalizer", "ByteLevel")
        return bool(steps) or self.model.get("byte_level") is True

    @property
    def opens_object(self) -> bool:
        return self.data.startswith(b"{", self.document.spans.nearest("").start)

    @property
    def format_2(self) -> bool:
        return self.root.get("version") == "2.0"

    @property
    def dropout(self) -> float:
        if self.model.type != "BPE":
            return 0
        value = self.model.get("dropout")
        return value if type(value) in (int, float) else 0

    @property
    def model_without_dropout(self) -> dict[str, Any]:
        return self.model.fields | ({"dropout": None} if self.dropout > 0 else {})

    @property
    def random_outputs(self) -> frozenset[str]:
        """The kinds of output that one release changes from run to run."""
        if self.dropout > 0:
            return frozenset({"ids", "type_ids", "decoded", "offsets"})
        return self.random_without_dropout

    @property
    def random_without_dropout(self) -> frozenset[str]:
        if self.vocabulary and self.vocabulary.shared_ids:
            return frozenset({"decoded"})
        return frozenset()


def _is_added_token(value: object) -> bool:
    return isinstance(value, dict) and type(value.get("content")) is str and type(value.get("id")) is int
