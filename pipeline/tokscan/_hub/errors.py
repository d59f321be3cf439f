"""What the Hub's refusals mean: for one repo, for a moment, or for the whole run."""

from typing import Literal

import httpx2
from huggingface_hub import errors
from huggingface_hub.utils import hf_raise_for_status

from tokscan._errors import IncompleteError, InputError, TokscanError
from tokscan._units import format_size

Reason = Literal["gated", "missing", "disabled", "too_large", "unreachable"]
WHOAMI = "/api/whoami-v2"
BAD_TOKEN = "The Hub rejects the token. Set HF_TOKEN to a valid one, or run `hf auth login`."


class Unavailable(TokscanError):
    """One repo or file cannot be read. That is no verdict on the file."""

    def __init__(self, status: Reason, message: str, size: int | None = None) -> None:
        super().__init__(status, message, size)
        self.status, self.message, self.size = status, message, size
        self.exit_code = InputError.exit_code if status == "missing" else IncompleteError.exit_code

    def __str__(self) -> str:
        return self.message


class HubDownError(IncompleteError):
    """Nothing at all can be read from the Hub."""


class TransientError(Exception):
    """Another try may succeed."""


class RateLimitedError(TransientError):
    """A 429. The budget already knows how long to wait."""


class RejectedError(Unavailable):
    """A 400, which the same request would get again."""


class DiscussionsOffError(Unavailable):
    """The repo takes no pull requests, and shows none."""


def too_large(what: str, size: int, limit: int) -> Unavailable:
    message = f"{what} is over the limit of {format_size(limit)}. Raise --max-file-size to test it."
    return Unavailable("too_large", message, size)


def refusal(response: httpx2.Response, what: str) -> Exception:
    """Return the error for a response of status 400 or above."""
    code = response.status_code
    try:
        hf_raise_for_status(response)
    except errors.EgressLimitError:
        return IncompleteError(
            "The account's download allowance on the Hub is spent. Run again once it renews, or upgrade it."
        )
    except errors.GatedRepoError:
        return Unavailable("gated", f"{what} is gated. Ask for access on the Hub, and set HF_TOKEN.")
    except errors.DisabledRepoError:
        return Unavailable("disabled", f"{what} has been disabled on the Hub.")
    except errors.RevisionNotFoundError:
        return Unavailable("missing", f"{what}: there is no such revision. Check the branch, tag or commit.")
    except errors.HfHubHTTPError as error:
        # It has no error code. Any other 403 says nothing of the repo, and could hide a pull request.
        if code == 403 and "discussions are disabled" in (error.server_message or "").lower():
            return DiscussionsOffError("disabled", f"{what} are turned off.")
    invalid = "Invalid credentials" in response.headers.get("X-Error-Message", "")
    if code == 401 and (invalid or response.url.path.endswith(WHOAMI)):
        return InputError(BAD_TOKEN)
    # huggingface_hub reads a bare 401 as a missing repo only over https.
    if code in (401, 404, 410):
        return Unavailable("missing", f"{what} was not found. Check the name; a private repo needs HF_TOKEN.")
    if code in (408, 425) or code >= 500:
        return TransientError(f"HTTP {code}")
    kind = RejectedError if code == 400 else Unavailable
    return kind("unreachable", f"The Hub refused {what} (HTTP {code}). Check the token's access.")
