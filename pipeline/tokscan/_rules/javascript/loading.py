"""What tokenizers.js refuses, though the Rust library loads it."""

import re
from collections.abc import Iterator

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.json.edits import InsertValue
from tokscan._formats.tokenizer.components import Step
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER_CONFIG
from tokscan._model.records import LOADING, RUNNING
from tokscan._rules.families import javascript_rule
from tokscan._rules.javascript.respelling import respell_unsupported
from tokscan._rules.repair import Plan, Repair
from tokscan._rules.rule import Failure, Hit, quoted

_REQUIRED: dict[str, object] = {
    "added_tokens": [],
    **dict.fromkeys(("normalizer", "pre_tokenizer", "post_processor", "decoder")),
}
_NAMES_IN_ERRORS = {
    "normalizer": "Normalizer",
    "pre_tokenizer": "PreTokenizer",
    "post_processor": "PostProcessor",
    "decoder": "Decoder",
}


def _loads_in_rust(evidence: Evidence[ConfiguredFile]) -> bool:
    return any(result.conclusive and result.stage not in LOADING for result in evidence.yardsticks)


def _missing_keys(file: ConfiguredFile) -> list[str]:
    return [key for key in _REQUIRED if key not in file.tokenizer.root]


def _add_keys(file: ConfiguredFile) -> Plan:
    return [InsertValue(f"/{key}", _REQUIRED[key]) for key in _missing_keys(file)]


@javascript_rule(
    "js-key-missing",
    title="tokenizers.js needs a key that the file leaves out",
    explanation="The Rust library always writes `added_tokens`, `normalizer`, `pre_tokenizer`, "
    "`post_processor` and `decoder`, and reads a file without them. tokenizers.js does not.",
    remedy="Add each missing key with `null`, and `added_tokens` with `[]`.",
    repair=Repair(kind="safe", summary="Add the missing keys, with empty values.", plan=_add_keys),
)
def key_missing(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    missing = _missing_keys(evidence.parsed)
    if missing and _loads_in_rust(evidence):
        failure = Failure("must contain a|added_tokens is not iterable", certain=False)
        yield Hit(f"/{missing[0]}", f"The file leaves out {', '.join(missing)}.", fails=failure)


def untyped_steps(file: ConfiguredFile) -> list[Step]:
    return [step for step in file.tokenizer.steps if step.type and "type" not in step.fields]


def _add_types(file: ConfiguredFile) -> Plan:
    return [InsertValue(f"{step.pointer}/type", step.type) for step in untyped_steps(file)]


ADD_TYPES = Repair(
    kind="safe", summary="Give each component the `type` that its fields imply.", plan=_add_types
)


def _unknown_type(step: Step, name: str) -> Failure:
    return Failure(f"Unknown {_NAMES_IN_ERRORS[step.slot]} type: {re.escape(name)}$", certain=False)


@javascript_rule(
    "js-type-missing",
    title="tokenizers.js needs the `type` that a component leaves out",
    explanation="The Rust library recognises a step by its fields. tokenizers.js goes by `type` alone.",
    remedy="Add the `type`, or load and save the file once with `tokenizers`.",
    repair=ADD_TYPES,
)
def type_missing(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    for step in untyped_steps(evidence.parsed):
        if step.slot in _NAMES_IN_ERRORS and _loads_in_rust(evidence):
            message = f"This {step.type} has no type."
            yield Hit(f"{step.pointer}/type", message, fails=_unknown_type(step, "undefined"))


@javascript_rule(
    "js-component-unsupported",
    title="tokenizers.js lacks a component",
    explanation="It has no Nmt or ByteLevel normalizer, and no CharDelimiterSplit or UnicodeScripts "
    "pre-tokenizer. `SentencePieceUnigramTokenizer` puts an Nmt in every file that it trains.",
    remedy="Write an Nmt as two Replace steps, and a CharDelimiterSplit as a Split. The others have no "
    "equivalent.",
    fault="library",
    repair=Repair(
        kind="safe",
        summary="Write the step with Replace or Split steps that do the same.",
        plan=respell_unsupported,
    ),
)
def component_unsupported(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    if evidence.all_work or not _loads_in_rust(evidence):
        return
    errors = {result.error for result in evidence.results}
    for step in evidence.parsed.tokenizer.steps:
        if step.slot in _NAMES_IN_ERRORS and step.type:
            failure = _unknown_type(step, step.type)
            if any(re.search(failure.error, error or "") for error in errors):
                yield Hit(step.pointer, f"tokenizers.js has no {step.type} {step.slot}.", fails=failure)


@javascript_rule(
    "js-pattern-refused",
    title="JavaScript cannot compile a pattern",
    explanation="Patterns are written for Oniguruma, and tokenizers.js hands them to JavaScript. From 0.2.0 "
    "it translates most of what differs, but not a flag such as `(?i)` or `(?m)`.",
    remedy="Use the newest tokenizers.js, or spell the pattern without what the error names.",
    fault="library",
)
def pattern_refused(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    """Only swapping components can tell which of several patterns it is."""
    for culprit in evidence.culprits:
        step = evidence.parsed.step_at(culprit.pointer)
        pattern = step.pattern("Regex") if step else None
        last = culprit.results[-1]
        if pattern is not None and (last.error or "").startswith("SyntaxError"):
            reason = (last.error or "").rpartition(": ")[2]
            yield Hit(
                f"{culprit.pointer}/pattern/Regex",
                f"{last.id} refuses {quoted(pattern)}: {reason}.",
                fails=Failure("^SyntaxError", LOADING + RUNNING, certain=False),
                versions=tuple(result.version for result in culprit.results),
            )


def _templates_without_pair(file: ConfiguredFile) -> list[Step]:
    templates = file.tokenizer.find("post_processor", "TemplateProcessing")
    return [step for step in templates if step.get("pair") is None]


@javascript_rule(
    "js-no-pair-template",
    title="tokenizers.js fails on a pair, for which the file has no template",
    explanation="Files made for the browser often leave `pair` out. Single texts work there.",
    remedy="Nothing, unless you encode pairs or use the Rust library: then add `pair` to the template.",
    severity="note",
)
def no_pair_template(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    on_a_pair = [result for result in evidence.results if (result.text or "").startswith('["')]
    for step in _templates_without_pair(evidence.parsed) if on_a_pair else ():
        yield Hit(
            f"{step.pointer}/pair",
            "The template has no pair.",
            fails=Failure("not iterable", RUNNING, certain=False),
            versions=tuple(result.version for result in on_a_pair),
        )


@javascript_rule(
    "js-config-unreadable",
    title="tokenizers.js cannot read `tokenizer_config.json`",
    explanation="It is built from both files, so a config that is no JSON object stops it.",
    remedy="Mend the config. `tokscan check` on its folder says what is wrong with it.",
)
def config_unreadable(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    config = evidence.parsed.config
    if _loads_in_rust(evidence) and (config.flaws or not config.root):
        failure = Failure("^SyntaxError: .*JSON|Config must be", certain=False)
        yield Hit("", f"{TOKENIZER_CONFIG} is no JSON object.", fails=failure, file=TOKENIZER_CONFIG)
