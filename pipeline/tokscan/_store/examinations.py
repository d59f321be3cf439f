"""An examination as rows, and back."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict

from tokscan._records import Examination
from tokscan._store.reader import Connection, fetch
from tokscan._store.rows import Content, Output
from tokscan._store.tables import TABLES
from tokscan._store.writer import Writer

# Each is both a table and a field of Examination.
_PARTS = tuple(name for name, table in TABLES.items() if table.examined)


def add_examinations(writer: Writer, examined: Iterable[tuple[Content, Examination]]) -> None:
    rows: defaultdict[str, list[Any]] = defaultdict(list)
    digests: dict[bytes, str] = {}
    for content, examination in examined:
        owner = {"examination": writer.reserve(), "content": content.content}
        rows["contents"].append(asdict(content) | owner)
        for name in _PARTS:
            rows[name] += [asdict(record) | owner for record in getattr(examination, name)]
    for row in rows["results"]:
        outputs = row["outputs"]
        if outputs and outputs not in digests:
            digests[outputs] = hashlib.sha256(outputs).hexdigest()[:32]
        row["outputs"] = digests.get(outputs)
    rows["outputs"] = [Output(digest, outputs) for outputs, digest in digests.items()]
    # The row of `contents` makes the others count, so it goes last.
    for name in (*_PARTS, "outputs", "contents"):
        writer.add(name, rows[name])


def load_examinations(
    connection: Connection, contents: Collection[str], *, outputs: bool = True
) -> dict[str, tuple[Content, Examination]]:
    wanted = {"wanted": list(contents)}
    found = fetch(connection, "FROM stored.contents WHERE content IN (SELECT unnest($wanted))", wanted)
    if not found:
        return {}
    by_id: dict[int, dict[str, Any]] = {
        row["examination"]: row | {name: [] for name in _PARTS} for row in found
    }
    for name in _PARTS:
        query = f"FROM stored.{name} WHERE examination IN (SELECT unnest($ids)) ORDER BY seq"
        for row in fetch(connection, query, {"ids": list(by_id)}):
            by_id[row["examination"]][name].append(row)
    results = [result for row in by_id.values() for result in row["results"]]
    stored = _outputs(connection, {result["outputs"] for result in results}) if outputs else {}
    for result in results:
        result["outputs"] = stored.get(result["outputs"], b"")
    return {
        row["content"]: (msgspec.convert(row, Content), msgspec.convert(row, Examination))
        for row in by_id.values()
    }


def _outputs(connection: Connection, digests: Collection[str | None]) -> Mapping[str, bytes]:
    query = "SELECT digest, outputs FROM stored.outputs WHERE digest IN (SELECT unnest($digests::VARCHAR[]))"
    cursor = connection.execute(query, {"digests": list(digests)})
    return dict(iter(cursor.fetchone, None))
