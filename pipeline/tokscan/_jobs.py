"""Job files: a scan's options in TOML, under the names of its flags."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from tokscan._errors import InputError
from tokscan._resources import resource_folder
from tokscan._textfile import read_text
from tokscan._units import parse_duration, parse_share, parse_size

Parser = Callable[[Any], Any]


def _typed(annotation: Any, then: Parser = lambda value: value) -> Parser:
    return lambda value: then(msgspec.convert(value, annotation))


def _names(value: str | list[str]) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    return tuple(name.strip() for name in names if name.strip())


_FLAG, _TEXT, _PATH = _typed(bool), _typed(str, str.strip), _typed(str, lambda text: Path(text).expanduser())
_LIST = _typed(str | list[str], _names)
_SIZE, _DURATION = _typed(str | int, parse_size), _typed(str | float, parse_duration)
_POSITIVE, _COUNT = (_typed(Annotated[int, msgspec.Meta(ge=least)]) for least in (1, 0))

SCAN_KEYS: dict[str, Parser] = {
    **dict.fromkeys(("description", "author", "where", "ray_address"), _TEXT),
    **dict.fromkeys(("targets", "versions", "transformers"), _LIST),
    **dict.fromkeys(("all", "incremental", "configs", "gguf", "refresh", "public", "python_download"), _FLAG),
    **dict.fromkeys(("from_file", "texts", "store", "report"), _PATH),
    **dict.fromkeys(("max_file_size", "max_memory"), _SIZE),
    **dict.fromkeys(("timeout", "max_time", "full_every"), _DURATION),
    **dict.fromkeys(("top", "cpus"), _POSITIVE),
    "retries": _COUNT,
    "reserve": _typed(str | float, parse_share),
}
FIX_KEYS: dict[str, Parser] = {
    **dict.fromkeys(("open_prs", "yes"), _FLAG),
    **dict.fromkeys(("max_prs", "max_per_owner"), _COUNT),
    **dict.fromkeys(("allow", "deny", "rules"), _LIST),
    "where": _TEXT,
}
_BOUNDS = ("targets", "author", "where", "allow")


@dataclass(frozen=True)
class Job:
    """Values are parsed, and keyed by the command's parameter names."""

    options: dict[str, Any]
    fix: dict[str, Any]


def stock_jobs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource_folder("jobs").glob("*.toml"))}


def load_job(name: str | Path) -> Job:
    """Files that the job reads are found from its own folder; those it writes, from the current one."""
    path = Path(name) if Path(name).is_file() else stock_jobs().get(str(name))
    if path is None:
        raise InputError(f"There is no job {name}. Name a TOML file, or one of: {', '.join(stock_jobs())}.")
    try:
        table = tomllib.loads(read_text(path).replace("\xa0", " ").rstrip("\x1a"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Text and versions need quotes.") from None
    if not table:
        raise InputError(f"{path} sets nothing. Add a selector, such as top = 1000.")
    fix = table.pop("fix", {})
    if not isinstance(fix, dict):
        raise InputError(f"{path}: fix must be a table. Start it with a line [fix].")
    options = _parse(table, SCAN_KEYS, str(path))
    options.pop("description", None)
    if "all" in options:
        options["all_repos"] = options.pop("all")
    for key in options.keys() & {"from_file", "texts"}:
        options[key] = path.parent / options[key]
    if "targets" in options:
        options["targets"] = tuple(_beside(path, target) for target in options["targets"])
    fix = _parse(fix, FIX_KEYS, f"{path}, [fix]")
    for key in fix.keys() & {"allow", "deny"}:
        fix[key] = tuple(_beside(path, each) if (path.parent / each).is_file() else each for each in fix[key])
    return Job(options, fix)


def _beside(job: Path, target: str) -> str:
    return str((job.parent / target).absolute()) if (job.parent / target).exists() else target


def _parse(table: Mapping[str, Any], keys: Mapping[str, Parser], place: str) -> dict[str, Any]:
    parsed = {}
    for written, value in table.items():
        key = written.replace("-", "_")
        if key not in keys:
            close = difflib.get_close_matches(key.lower(), keys, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(sorted(keys))}."
            raise InputError(f"{place}: unknown key {written}. {advice}")
        try:
            parsed[key] = keys[key](value)
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"{place}: {written} has a wrong value. {error}") from None
        if key in _BOUNDS and not parsed[key]:
            raise InputError(
                f"{place}: {written} is empty, which would set no bound. Fill it in, or delete it."
            )
    return parsed
