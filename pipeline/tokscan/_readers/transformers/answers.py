"""What transformers made of a folder or a GGUF file, and where its outputs differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import msgspec
from msgspec.structs import replace

from tokscan._model.comparison import Comparison, measure
from tokscan._model.probe import Probe
from tokscan._model.records import Result
from tokscan._readers.tokenizers import TOKENIZERS

# Slow tokenizers put spaces around added tokens when they decode, by design.
_BUT_IDS = ("type_ids", "decoded")


class Loaded(msgspec.Struct, frozen=True):
    """`Result.details` of a load that worked."""

    class_name: str = msgspec.field(name="class")
    roles: dict[str, str]
    role_ids: dict[str, int | None]
    sp_model: bool
    size: int
    tokenizers: str
    """The version of `tokenizers` that the release ran on."""


def loaded(result: Result) -> Loaded | None:
    return msgspec.json.decode(result.details, type=Loaded) if result.details else None


def compare_folder(results: Sequence[Result], probes: Sequence[Probe]) -> list[Comparison]:
    """Compare each release with the others and with `tokenizer.json`, and its slow variant with its fast."""
    fast = {result.version: result for result in results if result.variant == "default"}
    slow = [result for result in results if result.variant == "slow"]
    pairs = [(file_alone(result), result) for result in fast.values()]
    pairs += [(fast[result.version], result) for result in slow if result.version in fast]
    return [
        *measure(combinations(fast.values(), 2), probes),
        *measure(combinations(slow, 2), probes),
        *measure(pairs, probes, _BUT_IDS),
    ]


def compare_gguf(
    results: Sequence[Result], probes: Sequence[Probe], roles: Mapping[str, int]
) -> list[Comparison]:
    """A role that gets another id changes no probe's output, so each counts as a text of its own."""
    extended = [_with_roles(result, roles) for result in results]
    role_probes = [Probe(f"{role}_token") for role in roles]
    return measure(combinations(extended, 2), [*role_probes, *probes])


def only_adds_other_tokens(result: Result) -> bool:
    """Whether it splits all text as `tokenizer.json` does, whatever it then puts around it."""
    return all(each["plain_ids"] == each.get("file", each)["plain_ids"] for each in result.parsed_outputs())


def _with_roles(result: Result, roles: Mapping[str, int]) -> Result:
    facts = loaded(result)
    ids = facts.role_ids if facts else {}
    role_outputs = [{"ids": [ids.get(role)]} for role in roles]
    return replace(result, outputs=msgspec.json.encode([*role_outputs, *result.parsed_outputs()]))


def file_alone(result: Result) -> Result:
    """The same run as the release's own `tokenizers` made it, given just `tokenizer.json`."""
    outputs = [each.get("file", {}) for each in result.parsed_outputs()]
    facts = loaded(result)
    version = facts.tokenizers if facts else ""
    return replace(result, library=TOKENIZERS.name, version=version, outputs=msgspec.json.encode(outputs))
