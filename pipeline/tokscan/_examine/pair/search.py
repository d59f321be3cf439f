"""Looks for a text that shows each difference between two files. Files that show none cost no load."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

from tokscan._examine.pair.bench import Bench, Specimen
from tokscan._examine.pair.lengths import length_proofs
from tokscan._examine.pair.suspects import Sighting, Suspect, suspects_of
from tokscan._examine.pair.texts import pieces_of, short_texts, sweep
from tokscan._formats.pair.files import FilePair
from tokscan._model.lineage import Aspect, Contrast, Proof
from tokscan._model.outputs import Output
from tokscan._model.probe import Text

Ids = list[int] | None
"""None for a text that raises."""

_CHUNKS_NARROWED = 4
_FLAGS_TRIED = 20
_A_PAIR = ("a cat", "the mat")
_WHOLE_TEXTS = {"truncation": None, "padding": None}


class ProofSearch:
    def __init__(self, files: FilePair, bench: Bench) -> None:
        self._files = files
        self._bench = bench
        self._own, self._base = _steady_sides(files)
        self._suspects = suspects_of(files, self._own, self._base)
        self._no_longer_special = [token.content for token in files.tokens.no_longer_special[:_FLAGS_TRIED]]

    def run(self) -> Contrast:
        proofs: dict[Aspect, Proof] = {}
        files = self._files
        differs_after_model = files.differs_in("post_processor") or files.differs_in("decoder")
        if self._suspects or self._no_longer_special or differs_after_model:
            proofs |= self._on_short_texts()
        open_suspects = [each for each in self._suspects if each.aspect not in proofs and each.deserves_sweep]
        if open_suspects:
            proofs |= self._by_sweep(open_suspects)
        if not files.tokens.is_replaced:
            proofs |= length_proofs(files, self._bench)
        cleared = frozenset(each.aspect for each in self._suspects if each.aspect not in proofs)
        return Contrast(self._bench.release, proofs, cleared)

    def _on_short_texts(self) -> dict[Aspect, Proof]:
        """One list of texts serves every question, so that each file is loaded once."""
        general = short_texts(self._files)
        aimed = chain.from_iterable(suspect.texts for suspect in self._suspects)
        texts: list[Text] = list(dict.fromkeys((*general, _A_PAIR, *aimed, *self._no_longer_special)))

        def outputs(side: Specimen) -> dict[Text, Output]:
            return dict(zip(texts, self._bench.outputs(side, texts), strict=True))

        own, base = outputs(self._own), outputs(self._base)
        proofs: dict[Aspect, Proof] = {}
        for suspect in self._suspects:
            order = [*suspect.texts, *general] if suspect.tokens else [*general, *suspect.texts]
            columns = [_plain_ids(each, order) for each in (base, own, outputs(suspect.alone))]
            proofs |= self._first_proof(suspect, order, *columns)
        if not self._files.tokens.is_replaced:
            proofs |= self._framing(own, base) | self._decoding(own, base)
        return proofs

    def _by_sweep(self, suspects: Sequence[Suspect]) -> dict[Aspect, Proof]:
        chunks = sweep(self._files.base)
        texts = ["".join(chunk) for chunk in chunks]
        proofs: dict[Aspect, Proof] = {}
        for suspect in suspects:
            showing = self._showing(suspect, texts, *self._columns(suspect, texts))
            leads = [chunks[index] for index in islice(showing, _CHUNKS_NARROWED)]
            pieces = sorted(filter(None, chain.from_iterable(map(pieces_of, leads))), key=len)
            if pieces:
                proofs |= self._first_proof(suspect, pieces, *self._columns(suspect, pieces))
        return proofs

    def _columns(self, suspect: Suspect, texts: Sequence[str]) -> list[list[Ids]]:
        return [self._bench.plain_ids(side, texts) for side in (self._base, self._own, suspect.alone)]

    def _first_proof(
        self, suspect: Suspect, texts: Sequence[str], base: list[Ids], own: list[Ids], alone: list[Ids]
    ) -> dict[Aspect, Proof]:
        for index in self._showing(suspect, texts, base, own, alone):
            text = texts[index]
            used = set(self._base.tokens(base[index] or ()))
            if suspect.aspect == "ids":
                used.intersection_update(self._own.tokens(own[index] or ()))
            token = next((token for token in suspect.tokens if token in used), None)
            return {suspect.aspect: Proof(text, base[index], own[index], token=token)}
        return {}

    def _showing(
        self, suspect: Suspect, texts: Sequence[str], base: list[Ids], own: list[Ids], alone: list[Ids]
    ) -> Iterator[int]:
        """What the base itself cannot encode shows nothing."""
        for index, text in enumerate(texts):
            expected = base[index]
            if expected is None or expected == own[index]:
                continue
            own_tokens = self._own.tokens(own[index] or ())
            alone_tokens = suspect.alone.tokens(alone[index] or ())
            if suspect.shows(Sighting(text, self._base.tokens(expected), own_tokens, alone_tokens)):
                yield index

    def _framing(self, own: dict[Text, Output], base: dict[Text, Output]) -> dict[Aspect, Proof]:
        if not self._files.differs_in("post_processor"):
            return {}
        answered = [text for text in own if own[text].get("plain_ids") and base[text].get("plain_ids")]
        singles: list[Text] = [text for text in answered if isinstance(text, str)]
        for text in singles[:1] + [text for text in answered if text == _A_PAIR]:
            ours, theirs = own[text], base[text]
            new, old = _frame(self._own, ours), _frame(self._base, theirs)
            if new != old and ours["ids"] != theirs["ids"]:
                only_gains_a_start = old[:1] == [""] and new[1:] == old
                aspect: Aspect = "start_token" if only_gains_a_start else "post_processor"
                return {aspect: Proof(text, theirs["ids"], ours["ids"])}
            if ours["ids"] == theirs["ids"] and ours["type_ids"] != theirs["type_ids"]:
                return {"post_processor": Proof(text, theirs["type_ids"], ours["type_ids"], "type_ids")}
        return {}

    def _decoding(self, own: dict[Text, Output], base: dict[Text, Output]) -> dict[Aspect, Proof]:
        """Only where both give the same ids is a difference in the decoded text one of decoding."""
        alike = [text for text in own if self._has_same_tokens(own[text], base[text])]
        proofs: dict[Aspect, Proof] = {}
        for token in self._no_longer_special:
            ours, theirs = own[token].get("plain_decoded"), base[token].get("plain_decoded")
            if ours and theirs is not None and token in ours and token not in theirs:
                proofs.setdefault("special_flags", Proof(token, theirs, ours, "plain_decoded", token))
        for text in alike if self._files.differs_in("decoder") else ():
            ours, theirs = own[text]["decoded"], base[text]["decoded"]
            if ours != theirs:
                proofs.setdefault("decoder", Proof(text, theirs, ours, "decoded"))
        return proofs

    def _has_same_tokens(self, own: Output, base: Output) -> bool:
        return bool(own and base) and self._own.tokens(own["ids"]) == self._base.tokens(base["ids"])


def _steady_sides(files: FilePair) -> tuple[Specimen, Specimen]:
    """Truncation, padding and the base's dropout would show on every text, and hide all else."""
    sides = []
    for file in (files.own, files.base):
        side = Specimen(file, _WHOLE_TEXTS)
        if file.dropout > 0 and files.base.dropout > 0:
            side = side.but({"model": file.model_without_dropout})
        sides.append(side)
    return sides[0], sides[1]


def _plain_ids(outputs: dict[Text, Output], texts: Sequence[str]) -> list[Ids]:
    return [outputs[text].get("plain_ids") for text in texts]


def _frame(side: Specimen, output: Output) -> list[str | None]:
    """Return the tokens that were put around a text, with an empty string for each run of its own."""
    own_ids = output["plain_ids"][::-1]
    marks: list[str | None] = []
    for number in output["ids"]:
        if own_ids and own_ids[-1] == number:
            own_ids.pop()
            marks.append("")
        else:
            marks += side.tokens([number])
    frame: list[str | None] = []
    for mark, run in groupby(marks):
        frame += [mark] if mark == "" else run
    return frame
