"""The addresses of the explorer's views, for the links of the page. `address.js` makes the same."""

import re
from urllib.parse import urlencode

_PLAIN_NAME = re.compile(r"[\w.@:-]+(/[\w.@:-]+)*", re.ASCII)


def list_address(of: str, **filters: object) -> str:
    """`of` is `repos` or `files`. A filter that is None is left out."""
    query = urlencode({name: value for name, value in filters.items() if value is not None}, safe="@,/")
    return f"#{of}?{query}" if query else f"#{of}"


def repo_address(repo_id: str) -> str:
    if _PLAIN_NAME.fullmatch(repo_id):
        return f"#repo/{repo_id}"
    return f"#repo?{urlencode({'name': repo_id}, safe='@,/')}"
