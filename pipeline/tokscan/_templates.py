"""Renders the templates in `reports/templates`. A template's suffix decides how every value is escaped."""

import os
import re
from collections.abc import Callable
from functools import cache
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from tokscan._escaping import markdown_text, printable
from tokscan._resources import resource_folder
from tokscan._units import counted

_HUB = "https://huggingface.co"
_ESCAPES: dict[str, Callable[[str], str]] = {
    "html": lambda text: escape(printable(text)),
    "md": markdown_text,
    "txt": printable,
}


def render(template: str, /, **values: object) -> str:
    return _environment(template.rpartition(".")[2]).get_template(template).render(values)


def hub_url(repo_id: str) -> str | None:
    """Return the repo's page, or None for a local folder."""
    if repo_id.startswith("local:"):
        return None
    endpoint = re.sub(r"(?<=://)[^/]*@", "", os.environ.get("HF_ENDPOINT", "")).rstrip("/")
    name, _, revision = repo_id.partition("@")
    page = f"{endpoint if endpoint.startswith(('http://', 'https://')) else _HUB}/{quote(name)}"
    return f"{page}/tree/{quote(revision, safe='')}" if revision else page


def percent(part: float, whole: float = 1) -> str:
    """Never round to all or to none what is not."""
    if not whole:
        return "–"
    if part in (0, whole):
        return f"{part / whole:.0%}"
    share = part / whole
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def compact(number: int) -> str:
    """Return `9,500`, `12k` or `3.4M`."""
    for suffix, scale in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if number >= max(scale * 0.9995, 10_000):
            return f"{number / scale:.{int(number < 99.95 * scale)}f}".removesuffix(".0") + suffix
    return f"{number:,}"


def shortened(text: str | None, length: int = 200) -> str:
    text = text or ""
    return text if len(text) <= length else text[: length - 1] + "…"


@cache
def _environment(suffix: str) -> jinja2.Environment:
    def escaped(value: object) -> Markup:
        return value if isinstance(value, Markup) else Markup(_ESCAPES[suffix](str(value)))

    def code(text: str) -> Markup:
        if suffix == "html":
            return Markup("<code>{}</code>").format(printable(text))
        fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
        padding = " " * ("`" in text)
        return Markup(f"{fence}{padding}{printable(text)}{padding}{fence}")

    def prose(text: str) -> Markup:
        """A rule's own words, in which backticks are the only markup."""
        parts = enumerate(text.split("`"))
        return Markup("").join(code(part) if index % 2 else escaped(part) for index, part in parts)

    def link(repo_id: str) -> Markup:
        url, name = hub_url(repo_id), escaped(shortened(repo_id))
        if url is None:
            return name
        return Markup('<a href="{1}">{0}</a>' if suffix == "html" else "[{0}]({1})").format(name, url)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_folder("reports/templates")),
        # `finalize` does the escaping. With this on, macros return Markup, and so are not escaped twice.
        autoescape=True,
        finalize=jinja2.pass_eval_context(lambda _, value: escaped(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "code": code,
        "compact": compact,
        "counted": counted,
        "link": link,
        "number": "{:,}".format,
        "percent": percent,
        "prose": prose,
        "shortened": shortened,
    }
    return environment
