"""Runs the same texts through a conversion in llama.cpp, and through its source in the Rust library."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from tokscan._examine.conversion.texts import texts_for
from tokscan._examine.lab import Lab
from tokscan._examine.pair.bench import Bench, NotLoadedError, Specimen, refusal_in
from tokscan._examine.pair.kinship import UncomparableError
from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.conversion.splitting import USUAL_NAMES, name_of_split
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import BYTE_LEVEL_BPE, PRE_TOKENIZER
from tokscan._formats.gguf.values import with_text
from tokscan._formats.pair.tokens import all_ids
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.lineage import BuildTrial, Proof, TextKind
from tokscan._model.runtime import Runtime
from tokscan._readers.llama_cpp import LLAMA_CPP

_MAX_PROBLEM = 200


class IdTrials:
    """Raises `UncomparableError` if either side does not load, and `AnalysisStoppedError`."""

    def __init__(self, conversion: Conversion, source: TokenizerFile, prompt: str | None, lab: Lab) -> None:
        self._conversion = conversion
        self._lab = lab
        self._kinds = texts_for(source, prompt)
        self._release, answers = _in_some_release(source, list(self._kinds), lab)
        self._unshared = _unshared_ids(conversion, source)
        self._expected = {text: ids for text, ids in answers.items() if self._unshared.isdisjoint(ids)}

    def run(self, build: Runtime) -> BuildTrial:
        gguf = self._conversion.gguf
        proofs: dict[TextKind, list[Proof]] = defaultdict(list)
        for proof in self._differences(build, gguf, list(self._expected)):
            proofs[self._kinds[str(proof.text)]].append(proof)
        ((plain, framed),) = self._ask(build, gguf, {"uncut": ["a"]})
        adds_bos = framed[: len(plain)] != plain
        better = self._better_split(build, proofs.get("plain") or proofs.get("other scripts") or [])
        name = f"{build.library} {build.version}"
        return BuildTrial(name, self._release, len(self._expected), dict(proofs), adds_bos, better)

    def _differences(self, build: Runtime, gguf: GgufFile, texts: Sequence[str]) -> list[Proof]:
        proofs = []
        for text, ids in zip(texts, self._ask(build, gguf, {"plain": texts}), strict=True):
            if ids != self._expected[text] and self._unshared.isdisjoint(ids or ()):
                proofs.append(Proof(text, self._expected[text], ids))
        return proofs

    def _better_split(self, build: Runtime, proofs: Sequence[Proof]) -> str | None:
        """A name that mends the differences shows that the fault is the header's, not the library's."""
        gguf = self._conversion.gguf
        stated = gguf.header.text(PRE_TOKENIZER)
        if not proofs or gguf.model != BYTE_LEVEL_BPE or stated is None:
            return None
        known = name_of_split(self._conversion.source)
        for name in [known] if known else USUAL_NAMES:
            if name != stated and self._mends(build, name, proofs[0], is_a_guess=known is None):
                return name
        return None

    def _mends(self, build: Runtime, name: str, first: Proof, *, is_a_guess: bool) -> bool:
        """Most names fail on the first text, which is much quicker to try."""
        gguf = with_text(self._conversion.gguf, PRE_TOKENIZER, name)
        # The right name may still differ in another script, which is the library's doing.
        kinds = ("plain", self._kinds[str(first.text)])
        alike = [text for text in self._expected if self._kinds[text] in kinds]
        if is_a_guess:
            # Patterns that agree on sentences often part on runs of spaces.
            alike += [text for text in self._expected if text.isascii() and text.replace(" ", "a").isalnum()]
        try:
            return not any(self._differences(build, gguf, each) for each in ([str(first.text)], alike))
        except UncomparableError:  # The build is older than the name.
            return False

    def _ask(self, build: Runtime, gguf: GgufFile, request: Mapping[str, object]) -> list[Any]:
        (outcome,) = self._lab.prober.probe([build], LLAMA_CPP.files_of(gguf), request)
        if outcome.status == "ok":
            return msgspec.json.decode(outcome.answer, type=list)
        problem = refusal_in(build, outcome, self._lab.limits, gguf.header.size)[:_MAX_PROBLEM]
        raise UncomparableError(f"Its ids were not compared, since it fails in {problem}", of_base=False)


def _unshared_ids(conversion: Conversion, source: TokenizerFile) -> set[int]:
    """Those that only one side has, without fault. A text with one is cut otherwise for that reason."""
    tokens = conversion.tokens
    gone = (*tokens.idle, *tokens.renamed, *tokens.beyond_the_end)
    excused = {conversion.source.ids[token] for token in gone}
    own = set(range(len(conversion.gguf.header.tokens)))
    return own.symmetric_difference(all_ids(source).values()) | excused


def _in_some_release(source: TokenizerFile, texts: list[str], lab: Lab) -> tuple[str, dict[str, list[int]]]:
    """A text that the source itself cannot encode is left out."""
    side = Specimen(source, {"truncation": None, "padding": None})
    if source.dropout > 0:
        side = side.but({"model": source.model_without_dropout})
    refusals = []
    for runtime in lab.most_usual_first():
        bench = Bench(lab, runtime)
        try:
            answers = zip(texts, bench.plain_ids(side, texts), strict=True)
        except NotLoadedError as refusal:
            refusals.append(str(refusal)[:_MAX_PROBLEM])
            continue
        encoded = {text: ids for text, ids in answers if ids is not None}
        if any(encoded.values()):
            return bench.release, encoded
    problem = "No release that was tried runs its source, so the ids were not compared."
    raise UncomparableError(" ".join([problem, *refusals[:1]]), of_base=True)
