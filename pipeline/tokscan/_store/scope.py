"""Narrows what one connection sees, so that every view and stock query then covers just those repos."""

from tokscan._store.reader import Connection
from tokscan._store.selection import Selection, select_repos
from tokscan._store.views import statement


def narrow(connection: Connection, selection: Selection | None = None, *, public: bool = False) -> None:
    """Call it once. A named repo that the store lacks gets the status `not-scanned`."""
    if selection and is_partial(selection):
        select_repos(connection, selection)
        connection.execute(statement("keep_selected"))
    if public:
        connection.execute(statement("keep_public"))


def is_partial(selection: Selection | None) -> bool:
    return bool(selection and (selection.repo_ids or selection.top or selection.author or selection.where))
