"""Writes a script for Node that needs nothing but tokenizers.js."""

import json
import math
from collections.abc import Iterator

from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.records import Result
from tokscan._readers.tokenizers_js import PACKAGE
from tokscan._render.escaping import printable
from tokscan._shrink.example import Reproduction
from tokscan._shrink.scripts import MAX_INLINE, comment, heading

NAME = "reproduce.mjs"

_CONSTANTS = {TOKENIZER: "FILE", TOKENIZER_CONFIG: "CONFIG"}
# Each gives what the probe records under that name.
_EXPRESSIONS = {
    "ids": "encode(true).ids",
    "plain_ids": "encode(false).ids",
    "type_ids": "encode(true).token_type_ids",
    "decoded": "decode(encode(true).ids, false)",
    "plain_decoded": "decode(encode(true).ids, true)",
}
# The probe makes two calls at each stage, and either may be the one that fails.
_OTHER_CALLS = {"encode": ("plain_ids",), "decode": ("decoded", "plain_decoded")}
_DECODE = """\
  const decode = (ids, skip_special_tokens) =>
    ids.length ? tokenizer.decode(ids, { skip_special_tokens, clean_up_tokenization_spaces: false }) : "";"""
_SHOW = r"""
const escaped = (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
const show = (value) => String(JSON.stringify(value)).replace(/[^ -~]/g, escaped);
console.log("expected:", show(EXPECTED));"""
_ON_A_DIFFERENCE = """\
const actual = run();
console.log("actual:  ", show(actual));
process.exitCode = show(actual) === show(EXPECTED) ? 0 : 1;"""
_ON_A_FAILURE = """\
try {{
  console.log("actual:  ", show({call}));
}} catch (error) {{
  console.log("actual:   throws", show(String(error)));
  process.exitCode = 1;
}}"""
# The text was cut until it only just ran into the limit, and another machine may be quicker.
_SHARE_OF_THE_TIMEOUT = 0.25


def commands(reproduction: Reproduction) -> list[str]:
    """Without a prefix, npm would install into any project that the folder lies in."""
    return [f"npm install --prefix . {PACKAGE}@{reproduction.faulty.release}", f"node {NAME}"]


def node_script(reproduction: Reproduction) -> str:
    lines = [
        *heading(reproduction, "//"),
        "//",
        f"// Save it as {NAME}. It exits with an error for as long as the fault is there:",
        *(f"//   {command}" for command in commands(reproduction)),
        *_inputs(reproduction),
        "",
        *_function(reproduction),
        _SHOW,
        _ON_A_DIFFERENCE if reproduction.kind else _ON_A_FAILURE.format(call=_call(reproduction.faulty)),
    ]
    return "\n".join(lines) + "\n"


def _call(faulty: Result) -> str:
    if faulty.status != "timeout":
        return "run()"
    milliseconds = math.ceil(1000 * faulty.timeout * _SHARE_OF_THE_TIMEOUT)
    return f'runInNewContext("run()", {{ run }}, {{ timeout: {milliseconds} }})'


def _inputs(reproduction: Reproduction) -> Iterator[str]:
    files = reproduction.example.files
    beside = [name for name, data in files.items() if len(data) > MAX_INLINE]
    if beside:
        yield 'import { readFileSync } from "node:fs";'
    if reproduction.faulty.status == "timeout":
        yield 'import { runInNewContext } from "node:vm";'
    yield f'import {{ Tokenizer }} from "{PACKAGE}";'
    yield ""
    for name, constant in _CONSTANTS.items():
        read = f'readFileSync(new URL("{name}", import.meta.url), "utf8")'
        yield f"const {constant} = {read if name in beside else _file_literal(files[name])};"
    text = reproduction.example.text
    if isinstance(text, str):
        yield f"const TEXT = {_literal(text)};"
    else:
        yield f"const [TEXT, TEXT_PAIR] = [{', '.join(map(_literal, text))}];"
    measure = reproduction.measure
    assert measure is not None
    source = "the Rust library, without truncation and padding" if measure.is_yardstick else measure.id
    yield comment(f"From {source}.", "//")
    expected = reproduction.value(measure)
    yield f"const EXPECTED = {_literal(expected) if isinstance(expected, str) else json.dumps(expected)};"


def _function(reproduction: Reproduction) -> Iterator[str]:
    other_calls = _OTHER_CALLS.get(reproduction.faulty.stage or "", ())
    pair = "" if isinstance(reproduction.example.text, str) else "text_pair: TEXT_PAIR, "
    yield "function run() {"
    yield "  const tokenizer = new Tokenizer(JSON.parse(FILE), JSON.parse(CONFIG));"
    yield "  const encode = (add_special_tokens) =>"
    yield f"    tokenizer.encode(TEXT, {{ {pair}add_special_tokens, return_token_type_ids: true }});"
    if any("decoded" in field for field in (*other_calls, reproduction.field)):
        yield _DECODE
    for field in other_calls:
        yield f"  {_EXPRESSIONS[field]};"
    yield f"  return {_EXPRESSIONS[reproduction.field]};"
    yield "}"


def _file_literal(data: bytes) -> str:
    """It stays a string, since an object literal would treat a token named `__proto__` in its own way."""
    lines = data.decode(errors="replace").removesuffix("\n").split("\n")
    if len(lines) == 1:
        return _literal(lines[0])
    return "[\n" + "".join(f"  {_literal(line)},\n" for line in lines) + '].join("\\n")'


def _literal(text: str) -> str:
    """One line with no backtick, so that it cannot end the code block that it is pasted into."""
    return "'" + "".join(map(_spelled, text)) + "'"


def _spelled(character: str) -> str:
    if character in "\\'":
        return "\\" + character
    if character == "`" or not character.isprintable() or printable(character) != character:
        return f"\\u{{{ord(character):x}}}"
    return character
