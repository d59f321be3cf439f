"""The description of one installed release."""

from msgspec import Struct

from tokscan._records import Library


class Runtime(Struct, frozen=True, kw_only=True):
    library: Library
    version: str
    """The release, or the label of an unreleased build."""
    key: str
    """What results are stored under: the release or the build's content, and what it resolved."""
    release: str
    """The version string of the installed code."""
    tokenizers: str
    """The version of `tokenizers` inside it."""
    python: str
    site: str
    """The folder that holds its packages."""
    wheel: str | None = None
    """The wheel of an unreleased build."""

    @property
    def published(self) -> bool:
        return self.wheel is None
