"""What a pull request's discussion says of it."""

from tokscan._hub.discussions import Discussion
from tokscan._propose import marks
from tokscan._store.ledger import PullRequestState

_STATES: dict[str, PullRequestState] = {"merged": "merged", "closed": "closed"}


def state_of(discussion: Discussion) -> PullRequestState:
    if discussion.status == "closed" and _was_closed_as_duplicate(discussion):
        return "duplicate"
    return _STATES.get(discussion.status, "open")


def was_refused(discussion: Discussion) -> bool:
    """Any closing is the owner's, unless it is known to be that of the pull request's own author."""
    return discussion.status == "closed" and not discussion.is_its_author(discussion.closed_by)


def marker_of(discussion: Discussion) -> marks.Marker | None:
    return marks.read_marker(discussion.description)


def has_opt_out(discussion: Discussion, owner: str) -> bool:
    """The operator's own replies do not count, unless the operator is the owner."""
    ignores_operator = not discussion.is_its_author(owner)
    for reply in discussion.replies:
        if ignores_operator and discussion.is_its_author(reply.author):
            continue
        if marks.asks_to_opt_out(reply.text):
            return True
    return False


def has_thanks(discussion: Discussion) -> bool:
    return any(map(marks.is_thanks, _own_replies(discussion)))


def why_not_ours(discussion: Discussion, account: str) -> str | None:
    """None for what tokscan itself opened under this account."""
    if not discussion.is_its_author(account):
        return f"It is from {discussion.opened_by or 'a deleted account'}, and the token is {account}'s."
    if not marks.is_our_description(discussion.description, account):
        return "Its description is not one that tokscan wrote."
    return None


def why_taken_up(discussion: Discussion) -> str | None:
    """None while nobody has done anything with it that closing it would cut short."""
    if discussion.was_reopened:
        return "It was reopened, so someone wants it open."
    if discussion.others:
        return f"{discussion.others[0] or 'Someone else'} has taken part in it, so it is for people to close."
    if discussion.commits > 1:
        return "It has more commits than tokscan's own."
    return None


def _was_closed_as_duplicate(discussion: Discussion) -> bool:
    """Only its own author can say so. Once someone has reopened it, a later closing is their answer."""
    if discussion.was_reopened or was_refused(discussion):
        return False
    return any(map(marks.is_duplicate_notice, _own_replies(discussion)))


def _own_replies(discussion: Discussion) -> list[str]:
    return [reply.text for reply in discussion.replies if discussion.is_its_author(reply.author)]
