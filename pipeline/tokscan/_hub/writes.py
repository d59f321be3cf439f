"""Every write to the Hub. There is no way here to commit to a branch."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus

import httpx2
from huggingface_hub import CommitOperationAdd, HfApi
from huggingface_hub.errors import HfHubHTTPError

from tokscan._errors import IncompleteError
from tokscan._hub import network
from tokscan._hub.access import Access

# A commit takes the Hub much longer than a read.
_TIMEOUT_FACTOR = 6
# A gateway gave up on the answer, and the Hub behind it may still be at work.
_GATEWAY_ERRORS = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
_MAX_QUOTED = 200
_MAX_FAILURES = 3


class WriteError(IncompleteError):
    def __init__(self, cause: str, status: int | None, *, settled: bool) -> None:
        super().__init__(cause)
        self.status = status
        self.settled = settled
        """Whether the Hub is done with the request. If not, it may yet take effect."""

    @property
    def is_forbidden(self) -> bool:
        return self.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class WriteBrake:
    """Says when a run should write no more: at a rate limit, or after several failures in a row."""

    def __init__(self) -> None:
        self.is_on = False
        self._failures = 0

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, error: WriteError) -> None:
        self._failures += 1
        self.is_on = error.status == HTTPStatus.TOO_MANY_REQUESTS or self._failures >= _MAX_FAILURES


class Proposal:
    """One pull request, in two steps, so that the step that cannot be repeated is short."""

    def __init__(self, access: Access, name: str, files: Mapping[str, bytes]) -> None:
        self._access = access
        self._name = name
        self._api = _api_for(access)
        self._additions = [CommitOperationAdd(path, data) for path, data in files.items()]

    def upload(self) -> None:
        """Send the large files. Nobody can see them yet, so this is safe to repeat."""
        with _writing(self._access):
            self._api.preupload_lfs_files(self._name, self._additions, create_pr=True, free_memory=False)

    @property
    def ignored_paths(self) -> list[str]:
        """After `upload`, the files that the repo's .gitignore covers. `open` would leave them out."""
        # huggingface_hub has no public way to learn this.
        return [addition.path_in_repo for addition in self._additions if addition._should_ignore]

    def open(self, parent: str, title: str, description: str) -> int:
        """Return its number. The request is sent once: the Hub would open another for each retry."""
        with _writing(self._access):
            commit = self._api.create_commit(
                self._name,
                self._additions,
                commit_message=title,
                commit_description=description,
                create_pr=True,
                parent_commit=parent,
            )
            number = commit.pr_num
        if number is None:
            raise WriteError("the repo already has these changes", None, settled=True)
        return int(number)

    def comment(self, number: int, text: str) -> None:
        with _writing(self._access):
            self._api.comment_discussion(self._name, number, text)


def close_pull_request(access: Access, name: str, number: int, comment: str | None) -> None:
    """One request carries both, so it is never closed without its reason."""
    with _writing(access):
        _api_for(access).change_discussion_status(name, number, "closed", comment=comment)


def _api_for(access: Access) -> HfApi:
    return HfApi(endpoint=access.endpoint, token=access.token, library_name="tokscan")


@contextmanager
def _writing(access: Access) -> Iterator[None]:
    """Errors are reworded, since huggingface_hub's own hold URLs, and a signed one is a credential."""
    # Its notes on retries hold them too.
    retry_log = logging.getLogger("huggingface_hub.utils._http")
    was_disabled = retry_log.disabled
    retry_log.disabled = True
    try:
        with network.lent_to_huggingface_hub(access.bundles, access.timeout * _TIMEOUT_FACTOR):
            yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        said = " ".join((error.server_message or "").split())[:_MAX_QUOTED].rstrip(".")
        cause = f"HTTP {status}: {said}" if said else f"HTTP {status}"
        raise WriteError(cause, status, settled=status not in _GATEWAY_ERRORS) from None
    except Exception as error:
        # An upload can fail with any type, and so can reading an answer that was cut short.
        cause = f"no usable answer: {type(error.__cause__ or error).__name__}"
        step = network.remedy(error)
        if step:
            cause += f". {step.rstrip('.')}"
        unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
        raise WriteError(cause, None, settled=unsent) from None
    finally:
        retry_log.disabled = was_disabled
