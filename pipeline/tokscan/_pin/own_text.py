"""Holds each version against the origin on the user's own text, as `diff` does."""

from collections.abc import Sequence

from tokscan._errors import InputError
from tokscan._model.records import Corpus
from tokscan._pin.fleet import statement
from tokscan._pin.obstacles import Contender
from tokscan._store.queries import keep_query
from tokscan._store.reader import Connection, TableName, discard, fetch, keep


def require_results_for(corpus: Corpus, connection: Connection) -> None:
    if not fetch(
        connection, "FROM content_corpus_results WHERE corpus = $key LIMIT 1", {"key": corpus.sha256}
    ):
        raise InputError(
            "The store has no results for this text. Scan the repos with the same --texts first."
        )


def with_own_text(
    connection: Connection,
    obstacles: TableName,
    corpus: Corpus,
    origin: Contender,
    contenders: Sequence[Contender],
) -> TableName:
    """Return the `obstacles`, and one more for each file and version that only this text shows."""
    for contender in contenders:
        if contender != origin:
            sides = {"baseline": origin.version, "candidate": contender.version}
            compared = keep_query(connection, "diff", {**sides, "corpus": corpus.sha256})
            arguments = {"obstacles": obstacles, "compared": compared, "version": contender.version}
            obstacles = keep(connection, statement("with_own_text"), arguments)
            discard(connection, compared)
    return obstacles
