"""One line of the user's own text, as two runtimes encode it. It is shown, and never stored."""

from msgspec import Struct

from tokscan._model.records import TokenWindow


class Encoding(Struct, frozen=True, kw_only=True):
    library: str
    version: str
    count: int | None = None
    """Its number of tokens. None if the runtime raised on the line."""
    tokens: TokenWindow | None = None
    decoded: str | None = None


class LineExample(Struct, frozen=True, kw_only=True):
    line: int
    text: str
    """As it was encoded: for a conversation, what the template wrote."""
    before: Encoding
    after: Encoding
