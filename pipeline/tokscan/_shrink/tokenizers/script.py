"""Writes a Python script that needs nothing but `tokenizers`."""

from collections.abc import Iterator

from tokscan._model.layout import TOKENIZER
from tokscan._shrink.example import Reproduction
from tokscan._shrink.scripts import MAX_INLINE, heading, memory_limit, python_literal

# Each gives what the probe records under that name.
_EXPRESSIONS = {
    "ids": "encoding.ids",
    "plain_ids": "tokenizer.encode({arguments}, add_special_tokens=False).ids",
    "type_ids": "encoding.type_ids",
    "offsets": "[edge for span in encoding.offsets for edge in span]",
    "decoded": "ascii(tokenizer.decode(encoding.ids, skip_special_tokens=False))",
    "plain_decoded": "ascii(tokenizer.decode(encoding.ids, skip_special_tokens=True))",
}


def python_script(reproduction: Reproduction) -> str:
    lines = [
        *heading(reproduction, "#"),
        *_set_up(list(memory_limit(reproduction))),
        *_file_literal(reproduction.example.files[TOKENIZER]),
        f"TEXT = {python_literal(reproduction.example.text)}",
        "",
        "with tempfile.TemporaryDirectory() as folder:",
        f'    path = pathlib.Path(folder, "{TOKENIZER}")',
        "    path.write_bytes(FILE)",
        "    tokenizer = Tokenizer.from_file(str(path))",
        *_calls(reproduction),
    ]
    return "\n".join(lines) + "\n"


def _set_up(limit: list[str]) -> Iterator[str]:
    yield "import pathlib"
    if limit:
        yield "import resource"
    yield "import tempfile"
    yield ""
    yield "from tokenizers import Tokenizer"
    yield ""
    yield from limit


def _calls(reproduction: Reproduction) -> Iterator[str]:
    if isinstance(reproduction.example.text, str):
        arguments = "TEXT"
    else:
        arguments = "*arguments"
        yield 'arguments = [TEXT] if hasattr(tokenizer, "compile") else TEXT'
    yield 'if hasattr(tokenizer, "compile"):  # from 1.0.0'
    yield "    tokenizer = tokenizer.compile()"
    yield f"encoding = tokenizer.encode({arguments})"
    for field in _printed_fields(reproduction):
        expression = _EXPRESSIONS[field].format(arguments=arguments)
        yield f"print({expression})"


def _printed_fields(reproduction: Reproduction) -> list[str]:
    """The probe makes two calls at each stage, and either may be the one that fails."""
    stages = {result.stage for result in reproduction.results}
    if "encode" in stages:
        return [reproduction.field, "plain_ids"]
    if "decode" in stages:
        return [reproduction.field, "decoded", "plain_decoded"]
    return [reproduction.field]


def _file_literal(data: bytes) -> list[str]:
    if len(data) > MAX_INLINE:
        return [f'FILE = pathlib.Path(__file__).with_name("{TOKENIZER}").read_bytes()']
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return ["FILE = (", *_indented_literals(data.splitlines(keepends=True)), ")"]
    lines = text.splitlines(keepends=True) or [""]
    return ["FILE = (", *_indented_literals(lines), ").encode()"]


def _indented_literals(lines: list[str] | list[bytes]) -> list[str]:
    return [f"    {python_literal(line)}" for line in lines]
