"""Finds the component behind a failure by asking the failing release about simpler files."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import msgspec

from tokscan._examine.lab import Lab
from tokscan._formats.json.spans import join, split
from tokscan._formats.parsed import ParsedUnit
from tokscan._formats.tokenizer.components import SEQUENCE_KEYS
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.evidence import Culprit
from tokscan._model.layout import TOKENIZER
from tokscan._model.probe import Probe
from tokscan._model.records import Finding, Result
from tokscan._model.runtime import Runtime
from tokscan._readers.probing import probe_files, require_settled
from tokscan._rules.engine.causes import error_shape
from tokscan._rules.engine.claims import blamed_member
from tokscan._runtimes.prober import Prober

Root = dict[str, Any]

_NEUTRAL_MODEL = {"type": "BPE", "vocab": {}, "merges": []}
_NO_FILES: Mapping[str, bytes] = MappingProxyType({})
# tokenizers.js needs these keys even without a value, which to the Rust library is the same as none.
_BLANKS: Root = {
    "added_tokens": [],
    **dict.fromkeys(("normalizer", "pre_tokenizer", "post_processor", "decoder")),
}
_MAX_QUESTIONS = 48
# Each hang costs twice the timeout.
_MAX_HANGS = 3


def locate(
    file: ParsedUnit,
    failures: Sequence[Result],
    probes: Sequence[Probe],
    lab: Lab,
    earlier: Sequence[Finding],
    beside: Mapping[str, bytes] = _NO_FILES,
) -> list[Culprit]:
    """Ask one release for all those that fail alike. Where none is at hand, keep what it said before.

    Only a `tokenizer.json` can be taken apart in this way. The files `beside` it stay as they are.
    """
    if not isinstance(file, TokenizerFile):
        return []
    alike = defaultdict(list)
    for result in failures:
        if result.conclusive:
            alike[result.library, _signature(result), blamed_member(result, file.document)].append(result)
    culprits = []
    for (_, _, blamed), results in alike.items():
        pointers = _known_pointers(results, earlier) or _inquire(file, results, probes, lab, beside)
        if not pointers:
            pointers = [join(blamed)] if blamed else [""]
        culprits += [Culprit(pointer, tuple(results)) for pointer in pointers]
    return culprits


def _known_pointers(failures: Sequence[Result], earlier: Sequence[Finding]) -> list[str]:
    pointers: dict[str, None] = {}
    for result in failures:
        for finding in earlier:
            same_cause = (finding.library, finding.cause) == (result.library, result.cause)
            if same_cause and result.version in finding.versions:
                pointers[finding.pointer] = None
    return list(pointers)


def _inquire(
    file: TokenizerFile,
    failures: Sequence[Result],
    probes: Sequence[Probe],
    lab: Lab,
    beside: Mapping[str, bytes],
) -> list[str]:
    """Ask the newest of the failing releases that is at hand."""
    if not file.document.complete or not file.root:
        return []
    at_hand = {(runtime.library, runtime.key): runtime for runtime in lab.runtimes}
    for failure in reversed(failures):
        runtime = at_hand.get((failure.library, failure.runtime))
        if runtime is not None:
            texts = _texts_behind(failure, probes)
            return _Inquiry(failure, runtime, lab.prober, texts, beside).culprits(file.root)
    return []


def _texts_behind(failure: Result, probes: Sequence[Probe]) -> list[Probe]:
    failing = [probe for probe in probes if probe.shown == failure.text]
    # The time limit covers all the texts, so the one that it fell on need not be the slow one.
    if failing and failure.status == "timeout":
        return list(probes)
    return failing[:1]


class _Inquiry:
    def __init__(
        self,
        failure: Result,
        runtime: Runtime,
        prober: Prober,
        probes: list[Probe],
        beside: Mapping[str, bytes],
    ) -> None:
        self._beside = beside
        self._failure = failure
        self._runtime = runtime
        self._prober = prober
        self._probes = probes
        self._asked = 0
        self._hangs = 0
        self._gave_up = False
        """Whether a question went unasked, so that later answers mean nothing."""

    def culprits(self, root: Root) -> list[str]:
        keys = [key for key, value in root.items() if _is_removable(key, value)]
        # An empty model makes each question cost a millisecond where the real one may cost a second.
        light = {**root, "model": _NEUTRAL_MODEL}
        needs_model = not self._fails(light)
        if not needs_model:
            root = light
        needed = self._needed(root, keys)
        if self._gave_up:
            return []
        # If the failure does not come again, every member seems to be needed.
        all_seem_needed = len(keys) > 1 and needed == keys
        if needs_model and all_seem_needed and not self._fails(root):
            return []
        if not needed:
            return [self._in_model(root)] if needs_model else []
        root = _only(root, keys, needed)
        return [self._narrow(root, root, key, join(key)) for key in needed]

    def _needed(self, root: Root, keys: list[str]) -> list[str]:
        """Drop each member that the failure does not need. What stays may only fail together."""
        if self._fails(_only(root, keys, [])):
            return []
        # Trying each alone first keeps the number of failing questions low, and those are the slow ones.
        for key in keys:
            if self._fails(_only(root, keys, [key])):
                return [key]
        needed = list(keys)
        for key in keys:
            rest = [each for each in needed if each != key]
            if self._fails(_only(root, keys, rest)):
                needed = rest
        return needed

    def _narrow(self, root: Root, parent: Any, key: str | int, pointer: str) -> str:
        """Go down into a Sequence, or into the added tokens, as far as the member that brings the failure."""
        value = parent[key]
        if isinstance(value, dict) and value.get("type") == "Sequence":
            inner = SEQUENCE_KEYS.get(split(pointer)[0], "")
            return self._narrow_list(root, value, inner, pointer + join(inner)) or pointer
        return self._narrow_list(root, parent, key, pointer) or pointer

    def _narrow_list(self, root: Root, parent: Any, key: str | int, pointer: str) -> str | None:
        members = parent.get(key) if isinstance(parent, dict) else None
        if not isinstance(members, list) or not members:
            return None
        # The shortest beginning of the list that still fails ends with the culprit.
        low = 1
        high = len(members)
        while low < high:
            # Going one member at a time meets a hang only once.
            middle = low if self._failure.status == "timeout" else (low + high) // 2
            parent[key] = members[:middle]
            if self._fails(root):
                high = middle
            else:
                low = middle + 1
        parent[key] = members[:high]
        if self._gave_up:
            return None
        return self._narrow(root, parent[key], high - 1, pointer + join(high - 1))

    def _in_model(self, root: Root) -> str:
        model = root.get("model")
        if not isinstance(model, dict):
            return "/model"
        bare = _only(root, [key for key in root if key != "version"], [])
        for key, simpler in _without_each(model):
            if self._works({**bare, "model": simpler}):
                return join("model", key)
        return "/model"

    def _fails(self, root: Root) -> bool:
        result = self._ask(root)
        return result is not None and _signature(result) == _signature(self._failure)

    def _works(self, root: Root) -> bool:
        result = self._ask(root)
        return result is not None and result.works

    def _ask(self, root: Root) -> Result | None:
        self._asked += 1
        if self._asked > _MAX_QUESTIONS or self._hangs >= _MAX_HANGS:
            self._gave_up = True
            return None
        files = {TOKENIZER: msgspec.json.encode(root), **self._beside}
        (result,) = probe_files(files, [self._runtime], self._probes, self._prober)
        require_settled([result], self._prober.limits)
        if result.status == "timeout":
            self._hangs += 1
        return result


def _signature(result: Result) -> tuple[object, ...]:
    return result.status, result.stage, error_shape(result)


def _is_removable(key: str, value: object) -> bool:
    return key not in ("version", "model") and value not in (None, [])


def _only(root: Root, keys: list[str], kept: list[str]) -> Root:
    """Return a copy without the other `keys`. The model is shared, and nothing edits it."""
    simpler = {}
    for key, value in root.items():
        if key == "model":
            simpler[key] = value
        elif key in kept or key not in keys:
            simpler[key] = copy.deepcopy(value)
        elif key in _BLANKS:
            simpler[key] = _BLANKS[key]
    return simpler


def _without_each(model: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in model.items():
        if key not in ("type", "vocab", "merges") and value is not None:
            yield key, {name: each for name, each in model.items() if name != key}
    if "merges" in model:
        yield "merges", {**model, "merges": []}
