"""Finds the component at which a reader's output parts from the Rust library's, by swapping the others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import msgspec

from tokscan._examine.configured.pieces import STEP_SLOTS, Pieces, SeeThroughModel, TextPiece, bare_file
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.json.spans import join
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.outputs import Difference
from tokscan._model.parting import Spot, TracedText
from tokscan._model.runtime import Runtime
from tokscan._readers.probing import require_conclusive
from tokscan._runtimes.prober import Prober

IdsByText = dict[str, list[int | None] | None]

_MAX_STEPS = 32
_MAX_CONFIG_KEYS = 48
_MAX_PIECE = 200
_ADDED_TOKENS = Spot("/added_tokens")


class _Split(NamedTuple):
    """What each side made of one text, with the components up to this place."""

    place: Spot
    rust: Pieces
    own: Pieces

    @property
    def differs(self) -> bool:
        return self.rust != self.own

    @property
    def differs_in_substance(self) -> bool:
        """Whether in more than where the pieces are cut."""
        return _substance(self.rust) != _substance(self.own)


@dataclass(frozen=True)
class Tracer:
    file: ConfiguredFile
    rust: Runtime
    own: Runtime
    prober: Prober

    def trace(self, differences: Mapping[int, Sequence[Difference]], plain: set[int]) -> Iterator[TracedText]:
        """Both are by probe. `plain` are those whose ids differ without special tokens too."""
        parts = {index: _parts(differences[index][0]) for index in sorted(plain)}
        everyday = [parts[index] for index in parts if not differences[index][0].probe.rare]
        places = self._places(list(dict.fromkeys(chain(*parts.values()))), set(chain(*everyday)))
        for index, found in differences.items():
            before_the_end = dict.fromkeys(chain(*(places[text] for text in parts.get(index, ()))))
            for difference in found:
                for place in before_the_end or [_last_place(difference, index in plain)]:
                    yield TracedText(index, difference.kind, place)

    def _places(self, texts: list[str], everyday: set[str]) -> dict[str, list[Spot]]:
        places: dict[str, list[Spot]] = {text: [] for text in texts}
        walks = self._walk(texts) if texts else {}
        # Loading the real model is slow, and many sound files part at a step on some odd character.
        doubtful = {
            text: walk[-1] for text, walk in walks.items() if text in everyday or not walk[-1].differs
        }
        rust, own = self._encode_pieces(list(doubtful.values()), self._config_without(walks.values()))
        for text, walk in walks.items():
            last = walk[-1]
            step = _where_it_began(walk)
            is_harmless = text in doubtful and _ids_of(last.rust, rust) == _ids_of(last.own, rust)
            if step is not None and not is_harmless:
                places[text].append(step)
            misread = [piece for piece in last.rust if rust.get(piece.text) != own.get(piece.text)]
            places[text] += {place.pointer: place for place in map(self._reader_of, misread)}.values()
            places[text] = places[text] or list(self._in_context(last.rust, rust))
        return places

    def _walk(self, texts: list[str]) -> dict[str, list[_Split]]:
        """Add one step after another, the added tokens and the config. A text that fails is left out."""
        tokenizer = self.file.tokenizer
        steps = [step for slot in STEP_SLOTS for step in tokenizer.find(slot)][:_MAX_STEPS]
        added = [token for token in tokenizer.added_tokens if _may_match(token.content, texts)]
        model = SeeThroughModel(texts, steps, added)
        stages = {Spot(step.pointer): model.file_with(steps[: i + 1]) for i, step in enumerate(steps)}
        whole = stages[_ADDED_TOKENS] = model.file_with(steps, added_tokens=True)
        answers = {place: self._ask_both(data, texts) for place, data in stages.items()}
        rust, unconfigured = answers[_ADDED_TOKENS]
        for place, configured in self._with_the_config(whole, unconfigured):
            answers[place] = rust, configured
        walks = {}
        for text in texts:
            theirs = {place: model.pieces(rust[text]) for place, (rust, _) in answers.items()}
            # A character that only the other reader has come up with is a difference too.
            ours = {place: model.pieces(own[text]) or () for place, (_, own) in answers.items()}
            walk = [
                _Split(place, pieces, ours[place]) for place, pieces in theirs.items() if pieces is not None
            ]
            if len(walk) == len(answers):
                walks[text] = walk
        return walks

    def _with_the_config(self, data: bytes, before: IdsByText) -> Iterator[tuple[Spot, IdsByText]]:
        """Add its keys one by one, and yield those that change anything."""
        texts = list(before)
        if not self.file.beside or self._ask(self.own, data, texts, self.file.beside) == before:
            return
        config = {}
        for key, value in list(self.file.config.root.items())[:_MAX_CONFIG_KEYS]:
            config[key] = value
            after = self._ask(self.own, data, texts, {TOKENIZER_CONFIG: msgspec.json.encode(config)})
            if after != before:
                yield Spot(join(key), TOKENIZER_CONFIG), after
            before = after

    def _config_without(self, walks: Iterable[Sequence[_Split]]) -> Mapping[str, bytes]:
        """Leave out the keys that change the text, which would pass for the model's doing."""
        changing = {split.place.pointer for split in chain(*walks) if split.place.file}
        kept = {key: value for key, value in self.file.config.root.items() if join(key) not in changing}
        return {TOKENIZER_CONFIG: msgspec.json.encode(kept)} if changing else self.file.beside

    def _encode_pieces(
        self, splits: Sequence[_Split], beside: Mapping[str, bytes]
    ) -> tuple[IdsByText, IdsByText]:
        """Give each piece, whichever side made it, to the real model of both."""
        texts = dict.fromkeys(piece.text for split in splits for piece in (*split.rust, *split.own))
        if not texts:
            return {}, {}
        tokenizer = self.file.tokenizer
        # The walk has shown where added tokens are found. Here only their ids matter.
        added = [{**token.fields, "single_word": False} for token in tokenizer.added_tokens]
        data = msgspec.json.encode(bare_file(tokenizer.model_without_dropout, added))
        return self._ask_both(data, list(texts), beside)

    def _in_context(self, pieces: Pieces, ids: IdsByText) -> Iterator[Spot]:
        """Yield what a model cannot show when it is given one piece at a time."""
        tokenizer = self.file.tokenizer
        if any(piece.text in tokenizer.added_ids and not piece.is_added for piece in pieces):
            yield _ADDED_TOKENS
        model = tokenizer.model
        unknown = model.get("unk_id", tokenizer.id_of(str(model.get("unk_token"))))
        encoded = [ids.get(piece.text) or [-1] for piece in pieces]
        two_unknown_meet = any(left[-1] == right[0] == unknown for left, right in pairwise(encoded))
        if two_unknown_meet and (model.type == "Unigram" or model.get("fuse_unk")):
            yield Spot("/model")

    def _reader_of(self, piece: TextPiece) -> Spot:
        pointers = {token.content: token.pointer for token in self.file.tokenizer.added_tokens}
        return Spot(pointers[piece.text] if piece.is_added else "/model", piece=piece.text[:_MAX_PIECE])

    def _ask_both(
        self, data: bytes, texts: list[str], beside: Mapping[str, bytes] | None = None
    ) -> tuple[IdsByText, IdsByText]:
        rust = self._ask(self.rust, data, texts)
        own = self._ask(self.own, data, texts, beside)
        # That one side fails on a simpler file says nothing about the real one.
        answered = [text for text in texts if rust[text] is not None and own[text] is not None]
        unanswered: IdsByText = dict.fromkeys(set(texts).difference(answered))
        return rust | unanswered, own | unanswered

    def _ask(
        self, runtime: Runtime, data: bytes, texts: list[str], beside: Mapping[str, bytes] | None = None
    ) -> IdsByText:
        (outcome,) = self.prober.probe([runtime], {TOKENIZER: data, **(beside or {})}, {"plain": texts})
        require_conclusive(outcome, self.prober.limits, len(data), f"Tracing {runtime.library}")
        if outcome.status != "ok":
            return dict.fromkeys(texts)
        return dict(zip(texts, msgspec.json.decode(outcome.answer), strict=True))


def _where_it_began(walk: Sequence[_Split]) -> Spot | None:
    """Return the place since which the pieces have differed.

    A step may cut them elsewhere and do no harm, and must not take the blame for what comes after the steps.
    """
    began = None
    for earlier, split in reversed(list(zip([None, *walk], walk, strict=False))):
        if not split.differs:
            break
        began = split.place
        is_a_step = began != _ADDED_TOKENS and began.file is None
        if not is_a_step and split.differs_in_substance and earlier and not earlier.differs_in_substance:
            break
    return began


def _substance(pieces: Pieces) -> str:
    return "".join(f"\0{piece.text}\0" if piece.is_added else piece.text for piece in pieces)


def _last_place(difference: Difference, was_searched: bool) -> Spot:
    if difference.kind == "decoded":
        return Spot("/decoder")
    is_single = isinstance(difference.probe.text, str)
    return Spot("" if was_searched and is_single else "/post_processor")


def _parts(difference: Difference) -> tuple[str, ...]:
    text = difference.probe.text
    return (text,) if isinstance(text, str) else text


def _may_match(content: str, texts: Sequence[str]) -> bool:
    return any(content.lower() in text.lower() for text in texts)


def _ids_of(pieces: Pieces, ids: IdsByText) -> list[object]:
    """An added token stands for itself, since the model would find one in a plain piece too."""
    found: list[object] = []
    for piece in pieces:
        found += [piece] if piece.is_added else ids.get(piece.text) or ()
    return found
