"""The stock queries. Each is one file in `queries/`, whose opening comment declares its parameters."""

import difflib
import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import get_args

import pyarrow as pa

from tokscan._errors import InputError
from tokscan._formats.tokenizer.names import KNOWN_OPTIONS, KNOWN_SLOTS, KNOWN_TYPES
from tokscan._model.added_tokens import FLAGS
from tokscan._model.records import Severity, Verdict
from tokscan._readers import READERS, reader_named, split_reader
from tokscan._resources import resource_folder
from tokscan._store.reader import Connection, TableName, fetch, keep, sql_errors
from tokscan._store.versions import StoredVersion, StoredVersions
from tokscan._store.views import statement

log = logging.getLogger(__name__)

_PARAMETER = re.compile(r"\$(?P<name>\w+) \((?:(?P<required>required)|optional|default (?P<default>\S+))\): ")
_FORMAT = "Format: "
# A mistyped value would otherwise give no rows, which reads as good news.
_CHOICES = {
    **dict.fromkeys(("library", "candidate_library"), tuple(reader.name for reader in READERS)),
    "severity": get_args(Severity),
    "verdict": get_args(Verdict),
    "change": ("broken", "fixed", "changed", "added", "removed"),
    **dict.fromkeys(("rare", "offsets", "same"), ("true", "false")),
}
_VERSIONS = ("version", "baseline", "candidate")
# That nothing has such a name is a true answer, or a typo.
_NAMES = {
    "cause": "SELECT cause AS name FROM content_findings",
    "base": "SELECT unnest([base_model, base_id]) AS name FROM stored.heirs",
    "since": "SELECT run_id::VARCHAR AS name FROM runs UNION ALL SELECT '0'",
}
_COMPONENT_NAMES = {"type": KNOWN_TYPES, "slot": KNOWN_SLOTS, "option": (*KNOWN_OPTIONS, *FLAGS)}

Arguments = Mapping[str, object]


@dataclass(frozen=True)
class Parameter:
    name: str
    required: bool
    default: str | None


@dataclass(frozen=True)
class Query:
    name: str
    question: str
    parameters: tuple[Parameter, ...]
    output: str
    """The format that it is printed in unless the user names one."""
    sql: str

    def bind(self, arguments: Arguments) -> dict[str, str | None]:
        """Return a value for every parameter."""
        names = [parameter.name for parameter in self.parameters]
        for name in arguments.keys() - names:
            takes = f"It takes {', '.join(names)}." if names else "It takes none."
            raise InputError(f"The query {self.name} has no parameter {name}. {takes}")
        values = {}
        for parameter in self.parameters:
            given = arguments.get(parameter.name)
            if given is None and parameter.required:
                raise InputError(f"The query {self.name} needs a value: add {parameter.name}=VALUE.")
            values[parameter.name] = parameter.default if given is None else _text(parameter.name, given)
        return values


@cache
def stock_queries() -> dict[str, Query]:
    paths = sorted(resource_folder("queries").glob("*.sql"), key=attrgetter("stem"))
    return {path.stem: _read(path) for path in paths}


def stock_query(name: str) -> Query:
    queries = stock_queries()
    query = queries.get(name.removesuffix(".sql").replace("_", "-"))
    if query:
        return query
    raise InputError(f"No query is named {name}.{_nearest(name, queries)} `tokscan query` lists them.")


def run_query(connection: Connection, name: str, arguments: Arguments | None = None) -> pa.RecordBatchReader:
    """Return the rows of a stock query, as a stream."""
    query = stock_query(name)
    values = query.bind(arguments or {})
    for key in _VERSIONS:
        library = values.get(f"{key}_library") or values.get("library")
        text = values.get(key)
        if text is not None:
            found = _stored_version(connection, text, library)
            values[key] = found.version if library else f"{found.library}@{found.version}"
    is_one_library = values.get("candidate_library") in (None, values.get("library"))
    if "baseline" in values and is_one_library and values["baseline"] == values["candidate"]:
        raise InputError(f"Both versions are {values['baseline']}. Name two different ones.")
    with sql_errors():
        for key, value in values.items():
            if value is not None and key in _NAMES:
                _warn_if_unknown(connection, key, value)
        if _COMPONENT_NAMES.keys() <= values.keys():
            _warn_of_unrecorded_names(connection, values)
            _warn_of_an_unused_value(connection, values)
        return connection.sql(query.sql, params=values or None).to_arrow_reader(50_000)


def keep_query(connection: Connection, name: str, arguments: Arguments | None = None) -> TableName:
    query = stock_query(name)
    return keep(connection, query.sql, query.bind(arguments or {}) or None)


def _read(path: Path) -> Query:
    sql = path.read_text(encoding="utf-8")
    header = [line[3:] for line in takewhile(_is_comment, sql.splitlines())]
    parameters = []
    output = "table"
    for line in header:
        declared = _PARAMETER.match(line)
        if declared:
            parameters.append(Parameter(declared["name"], bool(declared["required"]), declared["default"]))
        elif line.startswith(_FORMAT):
            output = line.removeprefix(_FORMAT)
    return Query(path.stem, header[0], tuple(parameters), output, sql)


def _is_comment(line: str) -> bool:
    return line.startswith("--")


def _text(name: str, value: object) -> str:
    text = str(value)
    if name in _CHOICES:
        text = text.lower()
        if text not in _CHOICES[name]:
            raise InputError(f"{name} cannot be {value!r}. Give one of {', '.join(_CHOICES[name])}.")
    if name == "since" and not re.fullmatch("[0-9]{1,18}", text):
        raise InputError(
            f"since cannot be {value!r}. Give a run's id, or a time to `tokscan changes --since`."
        )
    return text


def _stored_version(connection: Connection, text: str, library: str | None) -> StoredVersion:
    stored = StoredVersions(connection)
    named, version = split_reader(text)
    if named is not None and library not in (None, named.name):
        raise InputError(f"{text} is not a version of {library}. Set library={named.name}.")
    meant = reader_named(library) if library else named
    holders = stored.holders(version)
    if meant is not None:
        holders = [reader for reader in holders if reader is meant]
    found = stored.find(holders[0], version) if holders else None
    if found is None:
        known = [each.version for each in stored.all if library in (None, each.library)]
        raise InputError(
            f"The store has no results for {text}; it has {', '.join(known) or 'none'}. "
            "Name one of those, or scan with that version first."
        )
    return found


def _warn_if_unknown(connection: Connection, key: str, value: str) -> None:
    match = "lower(name) = lower(?)" if key == "base" else "name = ?"
    if not connection.execute(f"FROM ({_NAMES[key]}) WHERE {match} LIMIT 1", [value]).fetchall():
        names = connection.execute(f"SELECT DISTINCT name FROM ({_NAMES[key]}) WHERE name NOTNULL").fetchall()
        log.info("Nothing in the store matches %s=%s.%s", key, value, _nearest(value, [n for (n,) in names]))


def _warn_of_unrecorded_names(connection: Connection, values: Mapping[str, str | None]) -> None:
    question = [values[key] for key in _COMPONENT_NAMES]
    for (key,) in connection.execute("FROM stored.unrecorded_names(?, ?, ?)", question).fetchall():
        value = str(values[key])
        others = [name for name in _COMPONENT_NAMES[key] if name != value]
        log.warning(
            "%s=%s is not recorded, so its use is unknown. Only the components of tokenizer.json, "
            "their own options and the flags of added tokens are.%s",
            *(key, value, _nearest(value, others)),
        )


def _warn_of_an_unused_value(connection: Connection, values: Mapping[str, str | None]) -> None:
    """It may be a misspelling, which would otherwise read as an all-clear."""
    if values["option"] is None or values.get("value") is None:
        return
    question = {key: values[key] for key in (*_COMPONENT_NAMES, "value")}
    used = [repr(row["value"]) for row in fetch(connection, statement("other_values"), question)]
    if used:
        log.info(
            "No file has %s=%s. The usual values are %s.", values["option"], values["value"], ", ".join(used)
        )


def _nearest(name: str, names: Collection[str]) -> str:
    return "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, names, n=1))
