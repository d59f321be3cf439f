"""Compares two versions over the repos in a store."""

import logging
import os
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import pyarrow as pa

from tokscan._corpus import read_corpus
from tokscan._diff.examples import Examples, work_out
from tokscan._diff.groups import Count, Group, as_comment, as_text, statement, summarise
from tokscan._diff.versions import NamedVersion, arguments_for, find_pair, scan_command
from tokscan._errors import InputError
from tokscan._model.records import Corpus
from tokscan._quantities import counted
from tokscan._readers import REFERENCE, reader_named
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._render.commands import target_of
from tokscan._render.own_text import example_lines, token_change, without_template
from tokscan._rules.leftover.unexplained import unicode_tables
from tokscan._store import Selection, connect
from tokscan._store.capabilities import CapabilityChange, capability_change
from tokscan._store.narrowing import narrow
from tokscan._store.queries import keep_query
from tokscan._store.reader import Connection, Row, TableName, discard, fetch, keep
from tokscan._store.staleness import older_rules_notice
from tokscan._store.versions import StoredVersion

log = logging.getLogger(__name__)

CHANGES = ("regressed", "changed", "fixed", "still_broken", "untested")


@dataclass(frozen=True)
class Diff:
    baseline: StoredVersion
    candidate: StoredVersion
    totals: dict[str, Count]
    """For each change, and for `same`."""
    everything: Count
    groups: list[Group]
    """By change and cause, the most downloaded first."""
    lines: int | None
    """The number of samples in the user's text."""
    conversations: int
    """How many of those are lists of messages."""
    texts: Sequence[str]
    """The words with which a command names that text."""
    examples: Examples
    _connection: Connection = field(repr=False)
    _listed: TableName = field(repr=False)
    capabilities: CapabilityChange | None = None
    round_trips: Sequence[Row] = ()
    """For each of the two as saver and as reader, how many distinct files fail or get other ids."""

    @property
    def spans_readers(self) -> bool:
        return self.baseline.library != self.candidate.library

    @property
    def scope(self) -> str:
        """Say what was compared, and which flags would add to that."""
        compared = "ids, type ids and decoded text of the probe texts"
        libraries = self.baseline.library, self.candidate.library
        if LLAMA_CPP.name in libraries:
            compared = "ids of the probe texts"
        elif self.spans_readers:
            compared += ", without truncation and padding"
        if self.lines:
            compared += " and of your text"
        if self._files_without_template:
            compared += (
                f" (on {counted(self._files_without_template, 'file')}, some conversations as plain words)"
            )
        left = [] if self.lines else ["your own text (--texts, on scan and diff)"]
        if reader_named(self.baseline.library).saves and not (self.round_trips or self.spans_readers):
            left.append("saving (scan --round-trip)")
        return f"Scope: {compared}. Not examined: {', '.join(left)}." if left else f"Scope: {compared}."

    @property
    def _files_without_template(self) -> int:
        query = f"SELECT count(*) FROM {self._listed} WHERE templated < ?"
        [(count,)] = self._connection.execute(query, [self.conversations]).fetchall()
        return int(count)

    def rows(self) -> pa.RecordBatchReader:
        """One for each file that does not behave the same."""
        columns = "repo_id, path, downloads, change, cause, accepted, detail"
        if self.lines:
            columns += ", changed_lines, changed_share, lines, tokens_before, tokens_after"
        if self.conversations:
            columns += ", templated"
        query = f"SELECT {columns} FROM {self._listed} WHERE change <> 'same'"
        rows = self._connection.sql(query).to_arrow_reader()
        return self._with_examples(rows.read_all()).to_reader() if self.examples else rows

    def _with_examples(self, table: pa.Table) -> pa.Table:
        places = zip(table["repo_id"].to_pylist(), table["path"].to_pylist(), strict=True)
        examples = [msgspec.to_builtins(self.examples.get(place)) for place in places]
        return table.append_column("examples", pa.array(examples))

    def about_the_text(self, row: Row) -> str:
        """Say what follows the changed lines of one file."""
        parts = []
        if row["tokens_before"] is not None:
            parts.append(token_change(row["tokens_before"], row["tokens_after"]))
        elif row["changed_lines"]:
            parts.append("tokens not counted")
        parts.append(without_template(self.conversations, row["templated"] or 0))
        return "".join(f"; {part}" for part in parts if part)

    def example_lines(self, row: Row) -> list[str]:
        examples = self.examples.get((row["repo_id"], row["path"]), ())
        return [line for example in examples for line in example_lines(example)]

    def as_text(self) -> str:
        return as_text("diff.txt", diff=self, changes=CHANGES)

    def as_markdown(self) -> str:
        """Short enough for a pull request comment."""
        return as_comment("diff.md", diff=self, changes=CHANGES)

    @staticmethod
    def where_only(group: Group) -> str:
        """Say where files that count as the same still differ."""
        if group.cause.id == "offsets":
            return "in offsets"
        if group.cause.id == unicode_tables.id:
            return "on rare Unicode text"
        return f"on rare input ({group.cause.id})"

    def reproduction(self, group: Group) -> str:
        """Return the command that shows this cause on its most downloaded model."""
        target = target_of(group.examples[0]["repo_id"], group.examples[0]["path"])
        words = ["tokscan", "check", target, *arguments_for(_named([self.baseline, self.candidate]))]
        if group.cause.id.startswith("texts-"):
            words += self.texts
        if group.cause.id.startswith("round-trip-"):
            words.append("--round-trip")
        return shlex.join(words)


def compare(
    store: str | os.PathLike[str],
    baseline: str,
    candidate: str,
    *,
    library: str | None = None,
    selection: Selection | None = None,
    texts: str | Path | None = None,
    text_field: str | None = None,
    examples: int = 0,
    accepted: Collection[str] = (),
    public: bool = False,
) -> Diff:
    """Compare two versions that the store has results for. `accepted` holds cause ids."""
    connection = connect(store)
    old, new = find_pair(connection, Path(store), (baseline, candidate), library)
    corpus = read_corpus(texts, text_field, keep_chats=True) if texts else None
    naming = _naming(texts, text_field, public) if texts else []
    if corpus:
        _require_results_for(
            corpus, connection, Path(store), _naming(texts or "", text_field, False), old, new
        )
    narrow(connection, selection, public=public)
    notice = older_rules_notice(connection)
    if notice:
        log.info("%s", notice)
    sides = {"library": old.library, "baseline": old.version, "candidate": new.version}
    arguments = {
        **sides,
        "candidate_library": new.library,
        "accepted": ",".join(accepted) or None,
        "corpus": corpus and corpus.sha256,
        "same": True,
    }
    compared = keep_query(connection, "diff", arguments)
    numbers = list(corpus.numbers) if corpus else None
    listed = keep(connection, statement("listed_diff"), {"compared": compared, "line_numbers": numbers})
    discard(connection, compared)
    totals, groups = summarise(connection, listed)
    counts = {change: totals.get(change, Count()) for change in (*CHANGES, "same")}
    diff = Diff(
        baseline=old,
        candidate=new,
        totals=counts,
        everything=totals[None],
        groups=groups,
        lines=len(corpus.lines) if corpus else None,
        conversations=len(corpus.chats) if corpus else 0,
        texts=naming,
        examples=_examples(connection, listed, corpus, (old, new), examples, public),
        _connection=connection,
        _listed=listed,
    )
    if diff.spans_readers:
        return diff
    return replace(
        diff,
        capabilities=capability_change(connection, old.library, old.version, new.version),
        round_trips=fetch(connection, statement("round_trips"), {"listed": listed, **sides}),
    )


def _named(versions: Iterable[StoredVersion]) -> list[NamedVersion]:
    return [(reader_named(each.library), each.argument) for each in versions]


def _naming(path: str | Path, field: str | None, public: bool) -> list[str]:
    words = ["--texts", Path(path).name if public else str(path)]
    return [*words, "--text-field", field] if field else words


def _examples(
    connection: Connection,
    listed: TableName,
    corpus: Corpus | None,
    pair: Sequence[StoredVersion],
    count: int,
    public: bool,
) -> Examples:
    if corpus is None or not count:
        return {}
    if public:
        log.warning("--public shows none of your text, so --examples is left out.")
        return {}
    return work_out(connection, listed, corpus, pair, count)


def _require_results_for(
    corpus: Corpus, connection: Connection, store: Path, naming: Sequence[str], *pair: StoredVersion
) -> None:
    libraries = {each.library for each in pair}
    if len(libraries) > 1 and REFERENCE.name not in libraries:
        raise InputError(f"{pair[0].library} and {pair[1].library} cannot be compared on --texts. Drop it.")
    query = "SELECT DISTINCT library, version FROM content_corpus_results WHERE corpus = ?"
    ran = connection.execute(query, [corpus.sha256]).fetchall()
    lacking = [each for each in pair if (each.library, each.version) not in ran]
    if lacking:
        # A reader is held against those versions of another that run in the same scan.
        scan = scan_command(store, _named(pair if len(libraries) > 1 else lacking), *naming)
        raise InputError(f"The store has no results for the text in {naming[1]}. Add them with: {scan}")
