"""The words of a pull request."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import jinja2

from tokscan._fix.caveats import output_names
from tokscan._fix.display import what_was_verified
from tokscan._fix.records import Fix, RepoFix
from tokscan._fix.scope import is_javascript_rule
from tokscan._model.layout import TOKENIZER_CONFIG, beside, kind_of, name_of
from tokscan._propose import marks
from tokscan._propose.table import release_names, table_rows
from tokscan._propose.topics import error_topics, fault_topics
from tokscan._render.escaping import markdown_text
from tokscan._rules.catalogue import RULES

_UNSAFE_IN_CODE = re.compile(r"[^A-Za-z0-9 ./_+=,()-]")
_NAMED_PATHS = 4
_RULES_IN_TITLE = 3
_VERSIONS_IN_TITLE = 2


def title(fix: RepoFix) -> str:
    names = sorted({name_of(file.path) for file in fix.files})
    gained = []
    for tokenizer in fix.fixes:
        gained += [column for column in tokenizer.matrix if column.gained]
    if not gained:
        rules = ", ".join(fix.rules[:_RULES_IN_TITLE])
        return f"Repair {_joined(names)}: {rules} {marks.TITLE_MARK}"
    library = gained[0].library
    versions = _briefly(column.version for column in gained if column.library == library)
    works = "it works" if len(names) == 1 else "they work"
    return f"Fix {_joined(names)} so that {works} on {library} {versions} {marks.TITLE_MARK}"


def description(fix: RepoFix, account: str, number: int | str) -> str:
    # The tokenizer at the top of the repo is the one that its owner knows.
    fixes = sorted(fix.fixes, key=lambda tokenizer: tokenizer.path.count("/"))
    return _template().render(
        first_line=marks.first_line(account),
        name=fix.repo.name,
        is_restricted=fix.repo.private or fix.repo.gated,
        revision=f"refs/pr/{number}",
        tokenizers=[tokenizer.path for tokenizer in fixes],
        errors=error_topics(fixes),
        faults=fault_topics(fixes),
        evidence=what_was_verified(*fixes),
        rows=table_rows(fixes),
        for_python=_first_to_try(fixes, in_javascript=False),
        for_javascript=_first_to_try(fixes, in_javascript=True),
        last_line=marks.last_line(fix.repo.revision, fix.rules, [file.path for file in fix.files]),
    )


def correction(number: int) -> str:
    return f'To try this, use `revision="refs/pr/{number}"`. The number above was a wrong guess.'


def _briefly(versions: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(versions))
    if len(distinct) <= _VERSIONS_IN_TITLE:
        return _joined(distinct)
    return f"{distinct[-1]} and {len(distinct) - 1} other releases"


def _first_to_try(fixes: Sequence[Fix], *, in_javascript: bool) -> Fix | None:
    """A snippet shows something only in the language in which the fault showed."""
    for fix in fixes:
        if any(is_javascript_rule(repair.rule) == in_javascript for repair in fix.repairs):
            return fix
    return None


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {
        "text": markdown_text,
        "python": _python_string,
        "javascript": _javascript_string,
        "releases": release_names,
        "outputs": output_names,
        "named": _named,
        "folder": _folder,
        "config": _config,
    }
    environment.tests["tokenizer"] = _is_tokenizer
    source = Path(__file__).with_name("pull_request.md.jinja").read_text(encoding="utf-8")
    return environment.from_string(source, globals={"rules": RULES})


def _is_tokenizer(path: str) -> bool:
    return kind_of(path) == "tokenizer"


def _folder(path: str) -> str:
    return beside(path, "").rstrip("/")


def _config(fix: Fix) -> str | None:
    path = beside(fix.path, TOKENIZER_CONFIG)
    return path if path in fix.inputs else None


def _named(paths: Sequence[str]) -> str:
    if len(paths) > _NAMED_PATHS:
        shown = paths[: _NAMED_PATHS - 1]
        paths = [*shown, f"{len(paths) - len(shown):,} more"]
    return markdown_text(_joined(paths))


def _joined(words: Sequence[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _python_string(text: str) -> str:
    return _string_literal(text, r"\U{:08x}")


def _javascript_string(text: str) -> str:
    return _string_literal(text, r"\u{{{:x}}}")


def _string_literal(text: str, escape: str) -> str:
    """Whatever could end the code block, or mention someone, is spelled as an escape."""
    escaped = _UNSAFE_IN_CODE.sub(lambda match: escape.format(ord(match[0])), text)
    return f'"{escaped}"'
