"""Runs texts through a build's `llama-tokenize`, on `model.gguf`.

`{"texts": [...]}` answers with one object for each text. That of a pair is empty: llama.cpp takes none.
`{"lines": [...]}` is for the user's own text: see `answer_lines`.
`{"uncut": [...]}` answers with each text's ids without and with special tokens.
`{"plain": [...]}` answers with each text's ids without special tokens, null where it failed.

The program takes one text, and loads the vocabulary anew each time. But it encodes the text on either side
of a control token apart, so one call can take many texts with such a token between them. `separators.json`
offers some, and one is used only after it has been seen to change nothing.
"""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
from typing import Any, Callable, NamedTuple, NoReturn

from tokscan._runtimes.child.outputs import LineOutput, bounded, line_answer

# The server has put the runtime's site first.
with open(os.path.join(sys.path[0], "llama.cpp", "build.json"), encoding="utf-8") as file:
    BUILD = json.load(file)

# tokscan's allocator is not for the user's program. No debugger is to start, and no GPU is needed.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("LD_PRELOAD", "MALLOC_CONF")}
ENVIRONMENT.update(GGML_NO_BACKTRACE="1", CUDA_VISIBLE_DEVICES="")

# They show a token that swallows the spaces beside it, and a prefix that only the first text gets.
TRIAL_TEXTS = [" a b ", "a"]
FEWEST_WORTH_A_TRIAL = 4
TEXTS_A_CALL = 1000
REFUSAL = re.compile("(could not|failed to) (load model|create context)")
OWN_FAULTS = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)
IDS = re.compile(rb"^\[[-\d, ]*\]$", re.MULTILINE)
OUT_OF_MEMORY = re.compile("bad_alloc|failed to map segment|cannot allocate memory", re.IGNORECASE)
# The first of these that is in the log says the most. The last takes its last line.
REASONS = (
    r"^gguf_init_\w+: (.+)",
    r"error loading model: (.+)",
    r"^\S+:\d+: (GGML_ASSERT.+|fatal error)",
    r"^terminate called after throwing an instance of '(.+'\s+what\(\):.+)",
    r"([^\n]+)\s*\Z",
)


class ProgramError(Exception):
    def __init__(self, code: int, log: str) -> None:
        super().__init__(reason_for(code, log))
        self.code = code
        self.is_refusal = code == 1 and bool(REFUSAL.search(log))

    @property
    def is_the_files_doing(self) -> bool:
        return self.is_refusal or -self.code in OWN_FAULTS


class Separator(NamedTuple):
    text: str
    id: int


def probe(folder: str, request: dict[str, Any], reach: Callable[..., None]) -> Any:
    require_same_build()
    try:
        model = LoadedHeader(folder)
        reach("encode")
        if "texts" in request:
            return run_all(model, request["texts"], reach)
        if "uncut" in request:
            return [[model.encode(text), model.encode(text, special=True)] for text in request["uncut"]]
        if "lines" in request:
            encoded = model.encode_each(request["lines"])
            return [
                line_answer(None if ids is None else LineOutput(ids, None, ids), request) for ids in encoded
            ]
        return model.encode_each(request["plain"])
    except ProgramError as error:
        if error.is_refusal:
            raise
        die(str(error), -error.code)


def run_all(model: LoadedHeader, texts: list[Any], reach: Callable[..., None]) -> list[dict[str, list[int]]]:
    """What is put around a text is the same for all, so the first text alone shows it."""
    known = model.encode_together([text for text in texts if isinstance(text, str)])
    outputs: list[dict[str, list[int]]] = []
    for index, text in enumerate(texts):
        reach("encode", index)
        output = {}
        if isinstance(text, str):
            output["plain_ids"] = bounded(known[text] if text in known else model.encode(text))
            if index == 0:
                output["ids"] = bounded(model.encode(text, special=True))
        outputs.append(output)
    return outputs


class LoadedHeader:
    """Making one shows that the file loads."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._answers: dict[tuple[str, bool], list[int]] = {}
        self._adds_tokens = bool(self._call("", special=True))

    def encode(self, text: str, special: bool = False) -> list[int]:
        question = (text, special and self._adds_tokens)
        if question not in self._answers:
            self._answers[question] = self._call(*question)
        return self._answers[question]

    def encode_each(self, texts: list[str]) -> list[list[int] | None]:
        known = self.encode_together(texts)
        return [known[text] if text in known else self._try(text) for text in texts]

    def encode_together(self, texts: list[str]) -> dict[str, list[int]]:
        """Return the ids of the texts that can share calls. The others need one each."""
        separator = self._find_separator() if len(texts) >= FEWEST_WORTH_A_TRIAL else None
        if separator is None:
            return {}
        fit = [text for text in dict.fromkeys(texts) if separator.text not in text]
        known = {}
        for start in range(0, len(fit), TEXTS_A_CALL):
            known.update(self._encode_by_halves(fit[start : start + TEXTS_A_CALL], separator))
        return known

    def _find_separator(self) -> Separator | None:
        with open(os.path.join(self._folder, "separators.json"), encoding="utf-8") as file:
            offered = [Separator(*each) for each in json.load(file).items()]
        for separator in offered:
            alone = [self._try(text) for text in TRIAL_TEXTS]
            if self._encode_joined(TRIAL_TEXTS * 2, separator) == alone * 2:
                return separator
        return None

    def _encode_by_halves(self, texts: list[str], separator: Separator) -> dict[str, list[int]]:
        """A text that spoils a call is left out, at the price of a few more."""
        if len(texts) < 2:
            return {}
        parts = self._encode_joined(texts, separator)
        if parts is not None:
            return dict(zip(texts, parts))
        half = len(texts) // 2
        first = self._encode_by_halves(texts[:half], separator)
        return {**first, **self._encode_by_halves(texts[half:], separator)}

    def _encode_joined(self, texts: list[str], separator: Separator) -> list[list[int]] | None:
        ids = self._try(separator.text.join(texts))
        if ids is None or ids.count(separator.id) != len(texts) - 1:
            return None
        parts: list[list[int]] = [[]]
        for number in ids:
            if number == separator.id:
                parts.append([])
            else:
                parts[-1].append(number)
        return parts

    def _try(self, text: str) -> list[int] | None:
        try:
            return self.encode(text)
        except ProgramError as error:
            if error.is_the_files_doing:
                return None
            raise

    def _call(self, text: str, special: bool) -> list[int]:
        """Only standard input carries every text as it is."""
        command = [*BUILD["command"], "--model", "model.gguf", "--ids", "--stdin"]
        if not special:
            command.append("--no-bos")
        try:
            done = subprocess.run(
                command, input=text.encode(), capture_output=True, cwd=self._folder, env=ENVIRONMENT
            )
        except OSError as error:
            die(f"llama-tokenize does not start: {error.strerror}")
        printed = IDS.search(done.stdout)
        if done.returncode == 0 and printed:
            return list(json.loads(printed[0]))
        failure = ProgramError(done.returncode, done.stderr.decode(errors="replace"))
        if OUT_OF_MEMORY.search(str(failure)):
            raise MemoryError
        raise failure


def reason_for(code: int, log: str) -> str:
    """After a signal, the last line of the log is only what the program was doing."""
    for pattern in REASONS[:-1] if code < 0 else REASONS:
        found = re.search(pattern, log, re.MULTILINE)
        if found:
            return " ".join(found[1].replace("'\n  what():", ":").split())
    if code < 0:
        return f"llama-tokenize died ({signal.strsignal(-code)})"
    return f"llama-tokenize gave no ids (exit code {code})"


def require_same_build() -> None:
    """The answers of a program that was rebuilt during a scan must not be stored as the old one's."""
    for path, modified in BUILD["modified"].items():
        if not os.path.exists(path) or os.stat(path).st_mtime_ns != modified:
            die("the build has changed since tokscan started")


def die(reason: str, signal_number: int = 0) -> NoReturn:
    """End as the program did, so that it is judged like any probe's death: tried again, and controlled."""
    os.write(2, reason.encode(errors="replace")[:1000] + b"\n")
    if signal_number > 0:
        os.kill(os.getpid(), signal_number)
    os._exit(1)
