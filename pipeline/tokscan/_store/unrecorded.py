"""Says when a query asks about what no scan recorded, since its empty answer would read as an all-clear."""

import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tokscan._formats.chat.chat import Chat
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.pair.pair import FolderPair
from tokscan._model.added_tokens import FLAGS
from tokscan._model.unit import UnitKind
from tokscan._quantities import counted
from tokscan._readers import READERS, REFERENCE
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._rules.catalogue import RULE_SET, RULES
from tokscan._rules.file.saving import copy_differs, copy_fails
from tokscan._store.reader import Connection, Parameters, fetch, sql_errors
from tokscan._store.versions import StoredVersions
from tokscan._store.views import statement

log = logging.getLogger(__name__)

_WORD = re.compile(r"--[^\n]*|/\*.*?\*/|'(?P<value>(?:[^']|'')*)'|(?P<name>\w+)", re.DOTALL)
# In these columns, and not in `library_name`, such a value as 'transformers' stands for a reader or a layer.
_CHOOSERS = frozenset({"library", "other_library", "kind"})


class Topics(NamedTuple):
    """What a query speaks of."""

    names: frozenset[str]
    """Of views, columns and stock queries."""
    values: frozenset[str]

    @property
    def chosen(self) -> frozenset[str]:
        """The values that may be readers or kinds of unit."""
        return self.values if self.names & _CHOOSERS else frozenset()

    @property
    def rules(self) -> set[str]:
        """A cause starts with its rule's id."""
        return RULES.keys() & {value.partition(".")[0] for value in self.values}


@dataclass(frozen=True)
class _Omission:
    counted_by: str
    """The statement that counts where it is lacking."""
    noun: str
    notice: str
    names: Collection[str] = ()
    kind: UnitKind | None = None
    rules: Collection[str] = ()
    parameters: Parameters = field(default_factory=dict)

    def bears_on(self, topics: Topics) -> bool:
        is_named = not topics.names.isdisjoint(self.names) or self.kind in topics.chosen
        return is_named or not topics.rules.isdisjoint(self.rules)


def _rules_about(*subjects: type) -> list[str]:
    return [rule.id for rule in RULES.values() if rule.subject in subjects]


def _of_layer(
    kind: UnitKind, work: str, flag: str, names: Collection[str] = (), *subjects: type
) -> _Omission:
    notice = f"Not recorded: no scan {work} of %s. Scan with {flag}."
    return _Omission("layer", "repo", notice, names, kind, _rules_about(*subjects), {"kind": kind.value})


_TOKEN_VIEWS = ("added_tokens", "content_added_tokens")
_COMPONENT_VIEWS = frozenset({"components", "content_components"})
_TOKEN_WORDS = frozenset({*FLAGS, "added_tokens", "addedtoken"})
_OMISSIONS = (
    _Omission(
        "added_tokens",
        "distinct file",
        "Added tokens are not recorded for %s, which an older tokscan examined. "
        "A scan with --refresh records them.",
        _TOKEN_VIEWS,
        parameters={"state": "none"},
    ),
    _Omission(
        "added_tokens",
        "distinct file",
        "Added tokens are not fully recorded for %s, as they are too many, too long or damaged. "
        "`contents.added_tokens` is 'partial' for those.",
        _TOKEN_VIEWS,
        parameters={"state": "partial"},
    ),
    _Omission(
        "round_trips",
        "distinct file",
        "Round trips are not recorded for %s. Scan with --round-trip.",
        ("round_trips", "content_round_trips"),
        rules=(copy_fails.id, copy_differs.id),
    ),
    _Omission(
        "texts",
        "distinct file",
        "No text of your own was run through %s. Scan with --texts.",
        ("content_corpus_results",),
    ),
    _of_layer(
        UnitKind.CONFIGS, "read the configs", "--configs", ("offers", "repo_files"), TokenizerFolder, Chat
    ),
    _of_layer(UnitKind.FOLDER, "loaded the tokenizer folder", "--transformers"),
    _of_layer(UnitKind.GGUF, "read the GGUF header", "--gguf", ("gguf_files",), GgufFile, Conversion),
    _of_layer(
        UnitKind.CONFIGURED, "ran the file and config", f"--readers {TOKENIZERS_JS.name}", (), ConfiguredFile
    ),
    _Omission(
        "lineage",
        "repo",
        "A comparison with the base model is not recorded for %s. Scan with --with-bases.",
        ("lineage", "derivatives", "inherited"),
        UnitKind.PAIR,
        _rules_about(FolderPair, Conversion),
    ),
    _Omission(
        "descriptions",
        "repo",
        "library_name, pipeline_tag, created_at and base_relation are not recorded for %s. "
        "A scan that names them, or lists them without --incremental, records those.",
        ("library_name", "pipeline_tag", "created_at", "base_relation", "relation"),
    ),
    _Omission(
        "quotations",
        "distinct file",
        "Snippets and tokens are not recorded for %s, which an older tokscan examined. "
        "A scan with --refresh records them.",
        ("snippet", "tokens", "other_tokens"),
        parameters={"rule_set": RULE_SET},
    ),
    _Omission(
        "capabilities",
        "version",
        "Capabilities are not recorded for %s. A scan records those of the versions that it runs.",
        ("capabilities",),
    ),
)


def topics_of_sql(sql: str) -> Topics:
    words = list(_WORD.finditer(sql))
    names = frozenset(word["name"].lower() for word in words if word["name"])
    return Topics(names, frozenset(word["value"] for word in words if word["value"]))


def topics_of_query(connection: Connection, name: str, values: Mapping[str, str | None]) -> Topics:
    """A stock query's SQL has branches that its arguments leave out, so only those and its name count."""
    given = {key: value for key, value in values.items() if value is not None}
    names = {name, *given}
    if "option" in values:
        question = [values["type"], values["slot"], values["option"]]
        [(asks,)] = connection.execute("SELECT stored.asks_for_added_tokens(?, ?, ?)", question).fetchall()
        names.update(_TOKEN_VIEWS if asks else ())
    return Topics(frozenset(names), frozenset(given.values()))


@sql_errors()
def warn_of_the_unrecorded(connection: Connection, topics: Topics) -> None:
    _warn_of_omissions(connection, topics)
    _warn_of_readers_never_run(connection, topics)
    # A value may be a JSON path, such as `$.lstrip`.
    words = {value.lower().lstrip("$./") for value in topics.values}
    if topics.names & _COMPONENT_VIEWS and words & _TOKEN_WORDS:
        log.warning("Added tokens are not recorded among the components. The view added_tokens has them.")


def _warn_of_omissions(connection: Connection, topics: Topics) -> None:
    for omission in _OMISSIONS:
        if omission.bears_on(topics):
            counting = statement(f"unrecorded/{omission.counted_by}")
            (row,) = fetch(connection, counting, omission.parameters or None)
            if row["lacking"]:
                log.warning(omission.notice, counted(row["lacking"], omission.noun))


def _warn_of_readers_never_run(connection: Connection, topics: Topics) -> None:
    libraries = topics.chosen | {RULES[rule].library for rule in topics.rules}
    for reader in READERS:
        is_asked_for = reader is not REFERENCE and reader.name in libraries
        if is_asked_for and not StoredVersions(connection).of(reader):
            flag = reader.flag or f"--readers {reader.name}"
            log.warning(
                "No scan ran %s, so what only it shows is not recorded. Scan with %s.", reader.name, flag
            )
