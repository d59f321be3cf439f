"""Writes a Python script that needs nothing but `transformers`, and no network."""

import base64
import re
import textwrap
from collections.abc import Iterator, Mapping

from tokscan._model.layout import TOKENIZER
from tokscan._model.records import Result
from tokscan._readers.transformers.answers import loaded
from tokscan._render.escaping import printable
from tokscan._shrink.example import Reproduction
from tokscan._shrink.scripts import (
    FILES_LINE,
    MAX_INLINE,
    comment,
    heading,
    memory_limit,
    pip_install,
    python_literal,
)

NAME = "reproduce.py"

# Whether these are there can decide which class is built.
_COMPANIONS = ("sentencepiece", "protobuf")
_OPTIONS = {"slow": ", use_fast=False", "gguf": ', gguf_file="model.gguf"'}
_IDS = 'tokenizer({text})["input_ids"]'
_UNCLEANED = "tokenizer.decode(" + _IDS + ", clean_up_tokenization_spaces=False, skip_special_tokens="
# Each gives what the probe records under that name.
_EXPRESSIONS = {
    "ids": _IDS,
    "plain_ids": 'tokenizer({text}, add_special_tokens=False)["input_ids"]',
    "type_ids": 'tokenizer({text})["token_type_ids"]',
    "decoded": _UNCLEANED + "False)",
    "plain_decoded": _UNCLEANED + "True)",
    "default_decoded": "tokenizer.decode(" + _IDS + ")",
}
# The probe makes several calls at each stage, and any may be the one that fails.
_OTHER_CALLS = {"encode": ("plain_ids",), "decode": ("decoded", "plain_decoded", "default_decoded")}
_WITHOUT_TORCH = """
if importlib.util.find_spec("torch") is None:  # A GGUF tokenizer uses nothing of torch, but it is asked for.
    from transformers import modeling_gguf_pytorch_utils

    modeling_gguf_pytorch_utils.is_torch_available = lambda: True
    sys.modules["torch"] = unittest.mock.MagicMock()
    with contextlib.suppress(ImportError):
        import transformers.integrations.gguf.reader
    del sys.modules["torch"]"""
_IN_A_FOLDER = """\
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)  # Some releases guess the model from words in the path.
    os.mkdir("model")
    for name, data in FILES.items():
        pathlib.Path("model", name).write_bytes(data)"""
_ON_A_DIFFERENCE = """\
    print("expected:", ascii(expected))
    actual = run()
    print("actual:  ", ascii(actual))
sys.exit(actual != expected)"""
_ON_A_FAILURE = """\
    print("expected: no error", flush=True)
    try:
        print("actual:  ", ascii(run()))
    except BaseException as error:  # A Rust panic is no Exception.
        print("actual:   raises", type(error).__name__)
        raise"""
_ERROR_TYPE = re.compile(r"(\w+): ")
_BASE64_WIDTH = 100


def python_script(reproduction: Reproduction) -> str:
    limit = list(memory_limit(reproduction))
    body = [
        *limit,
        *([_WITHOUT_TORCH] if reproduction.faulty.variant == "gguf" else []),
        "",
        *_inputs(reproduction),
        *_function(reproduction),
        _IN_A_FOLDER,
        *_verdict(reproduction),
    ]
    lines = [*_heading(reproduction), *_imports(reproduction, bool(limit)), *body]
    return "\n".join(lines) + "\n"


def commands(result: Result) -> list[str]:
    facts = loaded(result)
    engine = [f"tokenizers=={facts.tokenizers}"] if facts else []
    for_gguf = ["gguf"] if result.variant == "gguf" else []
    return [*pip_install(result, *engine, *_COMPANIONS, *for_gguf), f"python {NAME}"]


def files_beside(files: Mapping[str, bytes]) -> list[str]:
    """The smallest go into the script first."""
    room = MAX_INLINE
    beside = []
    for name in sorted(files, key=lambda each: len(files[each])):
        room -= len(files[name])
        if room < 0:
            beside.append(name)
    return beside


def sign_of_failure(result: Result) -> str | None:
    """The probe names the type of an error at load, unless it has traced that to `tokenizers`."""
    if result.status not in ("error", "panic"):
        return None
    named = _ERROR_TYPE.match(result.error or "") if result.stage == "load" else None
    is_raised = named and not (result.error or "").startswith("RuntimeError")
    return f"actual:   raises {named[1] if named and is_raised else ''}"


def _heading(reproduction: Reproduction) -> Iterator[str]:
    yield from heading(reproduction, "#")
    yield FILES_LINE + ", ".join(reproduction.example.files)
    yield "#"
    yield "# It needs no network, and exits with an error for as long as the fault is there:"
    for result in filter(reproduction.is_alike, reproduction.results):
        outcome = "passes" if reproduction.is_as_expected(result) else "fails"
        build = "" if result.published else f" with the build {result.version} installed"
        yield comment(f"  {' && '.join(commands(result))}  # {outcome}{build}", "#")


def _imports(reproduction: Reproduction, is_limited: bool) -> Iterator[str]:
    modules = {"os", "pathlib", "tempfile"}
    if reproduction.kind:
        modules.add("sys")
    if is_limited:
        modules.add("resource")
    if reproduction.faulty.variant == "gguf":
        modules |= {"contextlib", "importlib.util", "sys", "unittest.mock"}
    files = reproduction.example.files
    if any(_text_of(files[name]) is None for name in files.keys() - set(files_beside(files))):
        modules.add("base64")
    yield from (f"import {module}" for module in sorted(modules))
    yield ""
    yield 'os.environ["HF_HUB_OFFLINE"] = "1"'
    yield ""
    if _asks_the_file(reproduction):
        yield "from tokenizers import Tokenizer"
    yield "from transformers import AutoTokenizer"


def _inputs(reproduction: Reproduction) -> Iterator[str]:
    files = reproduction.example.files
    beside = files_beside(files)
    yield "FILES = {"
    for name, data in files.items():
        read = f'pathlib.Path(__file__).with_name("{name}").read_bytes()'
        yield f'    "{name}": {read if name in beside else _file_literal(data)},'
    yield "}"
    if not reproduction.named_field:
        yield f"TEXT = {python_literal(reproduction.example.text)}"


def _function(reproduction: Reproduction) -> Iterator[str]:
    faulty = reproduction.faulty
    options = _OPTIONS.get(faulty.variant, "")
    yield "\n\ndef run():"
    yield f'    tokenizer = AutoTokenizer.from_pretrained("./model", trust_remote_code=False{options})'
    for field in _OTHER_CALLS.get(faulty.stage or "", ()):
        yield f"    {_expression(field, reproduction)}"
    yield f"    return {_expression(reproduction.field, reproduction)}\n\n"


def _expression(field: str, reproduction: Reproduction) -> str:
    """A field that is none of the text's is the attribute with a role's id."""
    return _EXPRESSIONS.get(field, f"tokenizer.{field}").format(text=_arguments(reproduction))


def _arguments(reproduction: Reproduction) -> str:
    return "TEXT" if isinstance(reproduction.example.text, str) else "*TEXT"


def _asks_the_file(reproduction: Reproduction) -> bool:
    measure = reproduction.measure
    return measure is not None and measure.library != reproduction.faulty.library


def _verdict(reproduction: Reproduction) -> Iterator[str]:
    measure = reproduction.measure
    if reproduction.kind is None or measure is None:
        yield _ON_A_FAILURE
        return
    if _asks_the_file(reproduction):
        plain = ", add_special_tokens=False" if reproduction.field == "plain_ids" else ""
        yield f'    alone = Tokenizer.from_file("model/{TOKENIZER}")'
        yield "    alone.no_padding()"
        yield "    alone.no_truncation()"
        yield f"    expected = alone.encode({_arguments(reproduction)}{plain}).ids"
    else:
        source = comment(f"From {measure.id}.", "#")
        yield f"    expected = {python_literal(reproduction.value(measure))}  {source}"
    yield _ON_A_DIFFERENCE


def _text_of(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _file_literal(data: bytes) -> str:
    """A file stands there as it is, unless something in it could end the literal or a code block."""
    text = _text_of(data)
    if text is None:
        lines = textwrap.wrap(base64.b64encode(data).decode(), _BASE64_WIDTH)
        return "base64.b64decode(\n" + "".join(f'        "{line}"\n' for line in lines) + "    )"
    unbroken = text.replace("\n", "")
    is_harmless = unbroken.isprintable() and printable(unbroken) == unbroken and not re.search("`|'''", text)
    if is_harmless and text.endswith("\n"):
        return f"r'''{text}'''.encode()"
    lines = text.splitlines(keepends=True) or [""]
    return "(\n" + "".join(f"        {python_literal(line)}\n" for line in lines) + "    ).encode()"
