"""The errors that a caller can act on. Each message names the cause and the next step."""


class TokscanError(Exception):
    """Base of every error that tokscan raises on purpose."""

    exit_code = 2


class InputError(TokscanError):
    """An argument, or a file that it names, cannot be used as it is."""


class IncompleteError(TokscanError):
    """The work could not be finished: quota, network, disk or a locked store. A later try may succeed."""

    exit_code = 3
