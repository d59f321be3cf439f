"""Writes a shell script that needs nothing but `llama-tokenize` and the header beside it."""

from tokscan._readers.llama_cpp.programs import PROGRAM
from tokscan._shrink.cutting.gguf import MODEL
from tokscan._shrink.example import Reproduction
from tokscan._shrink.scripts import comment, heading

NAME = "reproduce.sh"

_PLAIN = b" .,:;!?()[]<>|/=+*_"
_ON_A_DIFFERENCE = """\
expected='{expected}'
echo "expected: $expected"
actual=$(tokenize{flags} 2>/dev/null) || exit
echo "actual:   $actual"
[ "$actual" = "$expected" ]"""
_ON_A_FAILURE = """\
echo "expected: exit code 0"
tokenize && tokenize --no-bos
code=$?
echo "actual:   exit code $code"
exit $code"""


def shell_script(reproduction: Reproduction) -> str:
    text = reproduction.example.text
    assert isinstance(text, str)
    # Builds that lack the flag read no escapes.
    literal = ' $("$program" --help 2>&1 | grep -o -m 1 -e --no-escape)' if "\\" in text else ""
    lines = [
        *heading(reproduction, "#"),
        comment(f"Text: {text!a}", "#"),
        "#",
        f"# Keep {MODEL} beside it. It exits with an error for as long as the fault is there:",
        f"#   sh {NAME} [PATH/TO/{PROGRAM}]",
        f"program=${{1:-{PROGRAM}}}",
        "tokenize() {",
        f"  printf '{_format_of(text)}' |",
        f'    "$program" --model "$(dirname "$0")/{MODEL}" --ids --stdin{literal} "$@"',
        "}",
        _verdict(reproduction),
    ]
    return "\n".join(lines) + "\n"


def _verdict(reproduction: Reproduction) -> str:
    if reproduction.kind is None or reproduction.measure is None:
        return _ON_A_FAILURE
    flags = " --no-bos" if reproduction.field == "plain_ids" else ""
    return _ON_A_DIFFERENCE.format(expected=reproduction.value(reproduction.measure), flags=flags)


def _format_of(text: str) -> str:
    """Whatever could mean something to the shell or to printf is spelled in octal."""
    return "".join(
        chr(byte) if bytes([byte]).isalnum() or byte in _PLAIN else f"\\{byte:03o}" for byte in text.encode()
    )
