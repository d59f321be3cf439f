"""Words a reproduction as an issue for the reader's tracker, or for the owner of files that are at fault."""

import base64
import platform
import re
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import NamedTuple

import msgspec
from markupsafe import Markup

from tokscan._examine.lab import Lab
from tokscan._model.outputs import OUTPUT_NAMES
from tokscan._model.records import Fault, Result
from tokscan._render.escaping import printable
from tokscan._render.templates import render, shortened
from tokscan._rules.engine.causes import describe_cause, error_shape
from tokscan._shrink.example import Reproduction
from tokscan._shrink.oracle import in_order_of
from tokscan._shrink.privacy import Discretion
from tokscan._shrink.scripts import MARK
from tokscan._shrink.shrinker import Shrinker

_TEMPLATE = "issue.md"
_MAX_ISSUE = 65_000
"""GitHub takes 65,536 characters."""
_MAX_ENCODED = 6_000
_MAX_LINE = 1000
_MAX_ERROR_IN_TITLE = 90
_LANGUAGES = {"py": "python", "mjs": "js", "sh": "sh"}
_VERBS = {"error": "fails", "panic": "panics", "crash": "crashes", "timeout": "hangs"}
_STAGES = {"load": "at load", "compile": "in compile()", "encode": "on encode", "decode": "on decode"}
_AFFECTED = "affected"
_SOUND = "not affected"


class Issue(NamedTuple):
    text: str
    attachments: tuple[str, ...]
    """The files that it does not hold."""
    revealing: tuple[str, ...]
    """Those of them that hold a local path, a token or a private name."""
    mended_in: str | None
    """The newest tested version, if that is not affected."""


class _Parts(NamedTuple):
    script: Markup | None
    encoded: dict[str, Markup]
    """For each small file that goes beside the script, a command that writes it."""
    attachments: tuple[str, ...]


@dataclass(frozen=True)
class IssueWriter:
    shrinker: Shrinker
    small: Reproduction
    lab: Lab
    discretion: Discretion
    fault: Fault | None

    def write(self, *, finished: bool, verified: bool | None) -> Issue:
        standings = self._standings()
        newest, standing = standings[-1]
        mended_in = newest if standing == _SOUND else None
        facts = {"standings": standings, "mended_in": mended_in, "finished": finished, "verified": verified}
        revealing = self._revealing()
        # Files that are not cut down may hold anything.
        if finished and not revealing:
            pasted = self._pasted()
            text = render(_TEMPLATE, **self._wording(), **facts, **pasted._asdict())
            if len(text) <= _MAX_ISSUE:
                return Issue(text, pasted.attachments, (), mended_in)
        attached = _Parts(None, {}, (self.shrinker.script_name, *self.shrinker.files_beside(self.small)))
        text = render(_TEMPLATE, **self._wording(), **facts, **attached._asdict())
        return Issue(text, attached.attachments, revealing, mended_in)

    def _revealing(self) -> tuple[str, ...]:
        example = self.small.example
        held = {name: data.decode(errors="replace") for name, data in example.files.items()}
        held[self.shrinker.script_name] = " ".join(example.texts)
        beside = self.shrinker.files_beside(self.small)
        names = [name for name, text in held.items() if self.discretion.objects_to(text)]
        return tuple(dict.fromkeys(name if name in beside else self.shrinker.script_name for name in names))

    def _pasted(self) -> _Parts:
        small = self.small
        script = self.shrinker.script(replace(small, results=tuple(map(self._discreet, small.results))))
        language = _LANGUAGES[self.shrinker.script_name.partition(".")[2]]
        beside = {name: small.example.files[name] for name in self.shrinker.files_beside(small)}
        encoded = {name: _decoding(name, data) for name, data in beside.items() if len(data) <= _MAX_ENCODED}
        attachments = tuple(name for name in beside if name not in encoded)
        return _Parts(_fenced(script, language), encoded, attachments)

    def _wording(self) -> dict[str, object]:
        small = self.small
        finding = small.finding
        measure = small.measure
        cause = describe_cause(small.cause or "unknown")
        runtime = self.shrinker.runtime_of(small.faulty, self.lab)
        for_a_build = [f"# With the build {runtime.version} installed:"] if runtime.wheel else []
        return {
            # A title takes no escapes, and this much of it holds nothing of the repo's.
            "symptom": Markup(self._symptom()),
            "error": self._error_for_title(),
            "library": small.faulty.library,
            "blames_file": self.fault == "file",
            "cause": cause,
            "message": self._line(finding.message) if finding else None,
            "remedy": self._line(finding.remedy if finding else cause.remedy),
            "entangled": small.entangled,
            "text": self._line(repr(small.example.text)) if self._has_text() else None,
            "is_own_text": small.line is not None,
            "measure": self.shrinker.measure_name(measure, small.faulty) if measure else None,
            "expected": self._shown(measure) if measure and small.kind else None,
            "faulty": _name(small.faulty),
            "actual": self._shown(small.faulty),
            "environment": [_name(small.faulty), *self.shrinker.engine(runtime), _platform()],
            "origin": self.discretion.origin,
            "tokscan": version("tokscan"),
            "script_name": self.shrinker.script_name,
            "commands": _fenced("\n".join([*for_a_build, *self.shrinker.commands(small)]), "sh"),
            "mark": Markup(MARK),
        }

    def _symptom(self) -> str:
        small = self.small
        faulty = small.faulty
        subject = self.shrinker.subject(small)
        measure = self.shrinker.measure_name(small.measure, faulty) if small.measure else ""
        measure = measure.removeprefix(f"{faulty.library} ")
        if small.kind:
            role = small.named_field
            output = f"another {role}" if role else f"other {OUTPUT_NAMES[small.kind]}"
            return f"{subject} gives {output} than {measure}"
        verb = "runs out of memory" if faulty.limit_hit == "memory" else _VERBS[faulty.status]
        contrast = f", where {measure} works" if measure else ""
        return f"{subject} {verb} {_STAGES[faulty.stage or 'load']}{contrast}"

    def _error_for_title(self) -> str | None:
        faulty = self.small.faulty
        if faulty.limit_hit or not faulty.error or self.small.line is not None:
            return None
        first_line = self.discretion.hide(faulty.error).strip().partition("\n")[0]
        return shortened(re.sub(r" at line \d+ column \d+$", "", first_line), _MAX_ERROR_IN_TITLE)

    def _has_text(self) -> bool:
        return self.small.faulty.stage not in ("load", "compile") and not self.small.named_field

    def _shown(self, result: Result) -> Markup:
        small = self.small
        lines = [small.observed(result)]
        value = small.value(result)
        numbers = value if isinstance(value, list) else [value]
        if result.works and small.kind == "ids" and numbers and small.spellings.keys() >= set(numbers):
            lines.append(f"tokens {[small.spellings[number] for number in numbers]!r}")
        return _fenced("\n".join(map(self._line, lines)), "text")

    def _line(self, text: str) -> str:
        return shortened(printable(self.discretion.hide(text)), _MAX_LINE)

    def _discreet(self, result: Result) -> Result:
        return msgspec.structs.replace(result, error=result.error and self.discretion.hide(result.error))

    def _standings(self) -> list[tuple[str, str]]:
        """Each tested version, oldest first, with what it makes of the small example."""
        small = self.small
        results = in_order_of(self.lab, filter(small.is_alike, (*small.results, *small.further)))
        return [(_name(result), self._standing(result)) for result in results]

    def _standing(self, result: Result) -> str:
        small = self.small
        faulty = small.faulty
        if not result.conclusive:
            return "could not be tested"
        if small.is_as_expected(result):
            return _SOUND
        if result.works:
            return _AFFECTED if small.value(result) == small.value(faulty) else "gives yet another output"
        is_the_same = result.cause == faulty.cause or error_shape(result) == error_shape(faulty)
        return _AFFECTED if is_the_same and not faulty.works else "fails in another way"


def _name(result: Result) -> str:
    says_it_all = result.published or result.release in result.version
    return str(result.id) if says_it_all else f"{result.id} (a build that reports {result.release})"


def _platform() -> str:
    return f"{platform.system()} {platform.machine()}"


def _decoding(name: str, data: bytes) -> Markup:
    return _fenced(f"base64 -d > {name} <<'END'\n{base64.encodebytes(data).decode()}END", "sh")


def _fenced(text: str, language: str) -> Markup:
    """No line inside can close a fence that is longer than any run of backticks there."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return Markup(f"{fence}{language}\n{text.rstrip()}\n{fence}")
