"""The description of one installed release."""

from msgspec import Struct


class Runtime(Struct, frozen=True, kw_only=True):
    library: str
    version: str
    """The release, or the label of an unreleased build."""
    key: str
    """What its results are stored under: the release or the build's content, and what it resolved."""
    release: str
    """The version string of the installed code."""
    tokenizers: str | None = None
    """The version of `tokenizers` inside it."""
    python: str
    """Its interpreter."""
    site: str
    """The folder that holds its packages."""
    wheel: str | None = None
    """The wheel of an unreleased build."""
    program: str | None = None
    """The executable of a build that the user has installed."""
    source: str | None = None
    """A hash of what that build was made from."""
    command: tuple[str, ...] = ()
    """Starts its probe server, given a scratch folder as one more argument."""

    @property
    def published(self) -> bool:
        return self.wheel is None and self.program is None


def install_name(key: str) -> str:
    """Return the release or the build in a runtime's key, without what it resolved."""
    return key.partition("+")[0]
