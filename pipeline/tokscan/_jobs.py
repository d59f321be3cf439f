"""Job files: a scan's options in TOML, under the names of its flags."""

import difflib
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from tokscan._errors import InputError
from tokscan._quantities import parse_duration, parse_share, parse_size
from tokscan._resources import resource_folder
from tokscan._textfile import read_text

ValueParser = Callable[[Any], Any]


def parse_flag(value: object) -> bool:
    return msgspec.convert(value, bool)


def _text(value: object) -> str:
    return msgspec.convert(value, str).strip()


def _path(value: object) -> Path:
    return Path(msgspec.convert(value, str)).expanduser()


def parse_names(value: object) -> tuple[str, ...]:
    written: str | list[str] = msgspec.convert(value, str | list[str])
    names = written.split(",") if isinstance(written, str) else written
    return tuple(name.strip() for name in names if name.strip())


def _size(value: object) -> int:
    return parse_size(msgspec.convert(value, str | int))


def _duration(value: object) -> float:
    return parse_duration(msgspec.convert(value, str | float))


def _share(value: object) -> float:
    return parse_share(msgspec.convert(value, str | float))


def _count(value: object) -> int:
    count: int = msgspec.convert(value, Annotated[int, msgspec.Meta(ge=0)])
    return count


def _positive(value: object) -> int:
    count: int = msgspec.convert(value, Annotated[int, msgspec.Meta(ge=1)])
    return count


SCAN_KEYS: dict[str, ValueParser] = {
    "description": _text,
    "targets": parse_names,
    "top": _positive,
    "all": parse_flag,
    "author": _text,
    "from_file": _path,
    "where": _text,
    "with_bases": parse_flag,
    "versions": parse_names,
    "transformers": parse_names,
    "readers": parse_names,
    "python_download": parse_flag,
    "configs": parse_flag,
    "gguf": parse_flag,
    "texts": _path,
    "text_field": _text,
    "round_trip": parse_flag,
    "incremental": parse_flag,
    "full_every": _duration,
    "refresh": parse_flag,
    "set_reference": parse_flag,
    "max_file_size": _size,
    "max_memory": _size,
    "timeout": _duration,
    "max_time": _duration,
    "retries": _count,
    "reserve": _share,
    "cpus": _positive,
    "ray_address": _text,
    "store": _path,
    "archive": _path,
    "archive_size": _size,
    "no_archive": parse_flag,
    "report": _path,
    "public": parse_flag,
}
FIX_KEYS: dict[str, ValueParser] = {
    "where": _text,
    "rules": parse_names,
    "open_prs": parse_flag,
    "yes": parse_flag,
    "max_prs": _count,
    "max_per_owner": _count,
    "allow": parse_names,
    "deny": parse_names,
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
    path = _find_job(name)
    table = read_toml(path)
    if not table:
        raise InputError(f"{path} sets nothing. Add a selector, such as top = 1000.")
    fix_table = table.pop("fix", {})
    if not isinstance(fix_table, dict):
        raise InputError(f"{path}: fix must be a table. Start it with a line [fix].")
    return Job(_scan_options(table, path), _fix_options(fix_table, path))


def _find_job(name: str | Path) -> Path:
    if Path(name).is_file():
        return Path(name)
    stock = stock_jobs()
    if str(name) not in stock:
        raise InputError(f"There is no job {name}. Name a TOML file, or one of: {', '.join(stock)}.")
    return stock[str(name)]


def read_toml(path: Path) -> dict[str, Any]:
    # Text from a web page holds no-break spaces, and DOS tools end a file with Ctrl-Z.
    text = read_text(path).replace("\xa0", " ").rstrip("\x1a")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Text and versions need quotes.") from None


def _scan_options(table: Mapping[str, Any], job: Path) -> dict[str, Any]:
    options = parse_table(table, SCAN_KEYS, str(job))
    options.pop("description", None)
    if "all" in options:
        options["all_repos"] = options.pop("all")
    for key in ("from_file", "texts"):
        if key in options:
            options[key] = job.parent / options[key]
    if "targets" in options:
        options["targets"] = _locate(options["targets"], job, Path.exists)
    if "readers" in options:
        options["readers"] = tuple(_locate_build(reader, job) for reader in options["readers"])
    return options


def _locate_build(reader: str, job: Path) -> str:
    """The path of `NAME@LABEL=PATH` is found from the job's folder."""
    name, _, path = map(str.strip, reader.partition("="))
    if not path:
        return reader
    (located,) = _locate((path,), job, Path.exists)
    return f"{name}={located}"


def _fix_options(table: Mapping[str, Any], job: Path) -> dict[str, Any]:
    options = parse_table(table, FIX_KEYS, f"{job}, [fix]")
    for key in ("allow", "deny"):
        if key in options:
            options[key] = _locate(options[key], job, Path.is_file)
    return options


def _locate(names: tuple[str, ...], job: Path, is_there: Callable[[Path], bool]) -> tuple[str, ...]:
    """Turn the names of things beside the job into paths. The rest name repos or owners."""
    located = []
    for name in names:
        path = job.parent / name
        if is_there(path):
            located.append(str(path.absolute()))
        else:
            located.append(name)
    return tuple(located)


def parse_table(table: Mapping[str, Any], keys: Mapping[str, ValueParser], place: str) -> dict[str, Any]:
    """A key may be written with hyphens or underscores. It is suggested as `keys` spells it."""
    parsers = {key.replace("-", "_"): parse for key, parse in keys.items()}
    parsed = {}
    for written, value in table.items():
        key = written.replace("-", "_")
        if key not in parsers:
            raise InputError(f"{place}: unknown key {written}. {_suggest_key(key, keys)}")
        try:
            parsed[key] = parsers[key](value)
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"{place}: {written} has a wrong value. {error}") from None
        if key in _BOUNDS and not parsed[key]:
            raise InputError(
                f"{place}: {written} is empty, which would set no bound. Fill it in, or delete it."
            )
    return parsed


def _suggest_key(unknown: str, keys: Collection[str]) -> str:
    close = difflib.get_close_matches(unknown.lower(), keys, n=1)
    if close:
        return f"Did you mean {close[0]}?"
    return f"The keys are: {', '.join(sorted(keys))}."
