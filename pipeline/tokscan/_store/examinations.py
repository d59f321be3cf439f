"""An examination as rows, and back."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, fields

from tokscan._model.added_tokens import block_digest
from tokscan._model.records import Examination
from tokscan._model.unit import UnitKey
from tokscan._store.reader import Connection, Row, fetch
from tokscan._store.rows import Content, OutputRow
from tokscan._store.tables import TABLES
from tokscan._store.writer import Writer

# Each is both a table and a field of Examination.
_PARTS = tuple(name for name, table in TABLES.items() if table.examined)


class StoredExamination(NamedTuple):
    content: Content
    examination: Examination


def add_examinations(writer: Writer, examined: Iterable[StoredExamination]) -> None:
    rows: defaultdict[str, list[Any]] = defaultdict(list)
    blocks: set[bytes] = set()
    for content, examination in examined:
        blocks.update(examination.token_blocks)
        owner = {"examination": writer.reserve(), "content": content.content}
        rows["contents"].append(asdict(content) | owner)
        for name in _PARTS:
            rows[name] += [asdict(record) | owner for record in getattr(examination, name)]
    rows["outputs"] = _split_off_outputs(rows["results"])
    rows["token_blocks"] = _new_blocks(writer, blocks)
    # The row of `contents` makes the others count, so it goes last.
    for name in (*_PARTS, "outputs", "token_blocks", "contents"):
        writer.add(name, rows[name])


def load_examinations(
    connection: Connection, keys: Collection[UnitKey], *, outputs: bool = True
) -> dict[UnitKey, StoredExamination]:
    by_id = {row["examination"]: row for row in _content_rows(connection, keys)}
    if not by_id:
        return {}
    for row in by_id.values():
        row.update({name: [] for name in _PARTS})
    for name in _PARTS:
        query = f"FROM stored.{name} WHERE examination IN (SELECT unnest($ids)) ORDER BY seq"
        records = fetch(connection, query, {"ids": list(by_id)})
        if name == "results":
            _put_back_outputs(connection, records, outputs)
        _blank_withheld_texts(name, records)
        for record in records:
            by_id[record["examination"]][name].append(record)
    found = {}
    for row in by_id.values():
        content = msgspec.convert(row, Content)
        found[content.key] = StoredExamination(content, msgspec.convert(row, Examination))
    return found


def _blank_withheld_texts(table: str, records: list[Row]) -> None:
    """`--public` makes a gated file's texts null, even those that a record must have."""
    required = [field.name for field in fields(TABLES[table].row) if field.type is str]
    for record in records:
        record.update({name: "" for name in required if record[name] is None})


def _content_rows(connection: Connection, keys: Collection[UnitKey]) -> list[Row]:
    wanted = set(keys)
    query = "FROM stored.contents WHERE content IN (SELECT unnest($digests))"
    rows = fetch(connection, query, {"digests": [digest for _, digest in wanted]})
    return [row for row in rows if (row["kind"], row["content"]) in wanted]


def _new_blocks(writer: Writer, blocks: Collection[bytes]) -> list[Row]:
    """Nearly all of a fine-tune's are there already."""
    if not blocks:
        return []
    by_digest = {block_digest(block): block for block in blocks}
    query = "SELECT digest FROM stored.token_blocks WHERE digest IN (SELECT unnest($digests::BIGINT[]))"
    stored = {row["digest"] for row in fetch(writer.sql, query, {"digests": list(by_digest)})}
    new = sorted(by_digest.keys() - stored)
    return [msgspec.msgpack.decode(by_digest[digest]) | {"digest": digest} for digest in new]


def _split_off_outputs(results: list[Row]) -> list[OutputRow]:
    """Leave a digest in each result, and return each distinct value once."""
    digests: dict[bytes, str] = {}
    for row in results:
        outputs = row["outputs"]
        if outputs and outputs not in digests:
            digests[outputs] = hashlib.sha256(outputs).hexdigest()[:32]
        row["outputs"] = digests.get(outputs)
    return [OutputRow(digest, outputs) for outputs, digest in digests.items()]


def _put_back_outputs(connection: Connection, results: list[Row], wanted: bool) -> None:
    stored = _outputs(connection, {row["outputs"] for row in results}) if wanted else {}
    for row in results:
        row["outputs"] = stored.get(row["outputs"], b"")


def _outputs(connection: Connection, digests: Collection[str | None]) -> Mapping[str, bytes]:
    query = "SELECT digest, outputs FROM stored.outputs WHERE digest IN (SELECT unnest($digests::VARCHAR[]))"
    cursor = connection.execute(query, {"digests": list(digests)})
    return dict(iter(cursor.fetchone, None))
