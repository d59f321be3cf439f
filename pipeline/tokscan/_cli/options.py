"""Options that several commands share."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from tokscan._errors import InputError
from tokscan._quantities import parse_duration, parse_share, parse_size
from tokscan._settings import DEFAULT_STORE, DEFAULT_VERSIONS, Limits

F = TypeVar("F", bound=Callable[..., Any])
_SELECTORS = {"targets", "top", "all_repos", "author", "from_file", "where"}
_ARCHIVE_OR_NONE = {"archive", "no_archive"}
# A comma in a URL's password ends no item: the halves could not be kept out of messages.
_ITEM = re.compile(r"(?:://[^/\s]*@|[^,])+")


class _ParsedBy(click.ParamType[Any]):
    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


class ReaderName(click.ParamType[str]):
    """A choice among the readers, which are imported only when it is needed."""

    name = "reader"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        return self._choice().get_metavar(param, ctx)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return self._choice().convert(value, param, ctx)

    def _choice(self) -> click.Choice[str]:
        from tokscan._readers import READERS

        return click.Choice([reader.name for reader in READERS])


def _split(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in _ITEM.findall(text) if name.strip())
    if names:
        return names
    raise InputError("The list is empty. Separate its items with commas.")


SIZE = _ParsedBy("size", parse_size)
DURATION = _ParsedBy("duration", parse_duration)
SHARE = _ParsedBy("share", parse_share)
LIST = _ParsedBy("a,b,...", _split)


def combine(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def apply_job(ctx: click.Context, job: Mapping[str, Any]) -> dict[str, Any]:
    """Return the command's parameters, with the job's value wherever the user gave none.

    One selector on the command line replaces all of the job's, or the two would add up.
    """
    given = _given(ctx)
    if given & _SELECTORS:
        given |= _SELECTORS | {"incremental"}
    if given >= _ARCHIVE_OR_NONE:
        raise click.UsageError("--archive contradicts --no-archive. Drop one.", ctx)
    if given & _ARCHIVE_OR_NONE:
        given |= _ARCHIVE_OR_NONE
    return ctx.params | {name: value for name, value in job.items() if name in ctx.params.keys() - given}


def require_texts_for(values: Mapping[str, Any]) -> None:
    """Refuse an option that means nothing without `--texts`."""
    for name in ("text_field", "examples"):
        if values.get(name) and not values["texts"]:
            raise click.UsageError(f"--{name.replace('_', '-')} is about your own text. Add --texts FILE.")


def with_defaults(ctx: click.Context, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return the command's parameters, with these values wherever the user gave none."""
    return ctx.params | dict(defaults) | {name: ctx.params[name] for name in _given(ctx)}


def _given(ctx: click.Context) -> set[str]:
    return {name for name in ctx.params if ctx.get_parameter_source(name) != ParameterSource.DEFAULT}


def output_format(*choices: str) -> Callable[[F], F]:
    """`--format`, passed as `output`. The first choice is the default."""
    choices = choices or ("table", "json", "csv")
    return click.option(
        "--format", "output", type=click.Choice(choices), default=choices[0], help="How to print the result."
    )


store = click.option(
    "--store",
    type=click.Path(path_type=Path),
    metavar="DIR",
    default=DEFAULT_STORE,
    envvar="TOKSCAN_STORE",
    help=f"The store.  [default: $TOKSCAN_STORE or {DEFAULT_STORE}]",
)
versions = click.option(
    "--versions",
    type=LIST,
    default=DEFAULT_VERSIONS,
    help="tokenizers releases, series such as 0.22.x, latest, or LABEL=SOURCE.  "
    f"[default: {', '.join(DEFAULT_VERSIONS)}]",
)
transformers = click.option(
    "--transformers",
    type=LIST,
    default=(),
    help="transformers releases, series such as 5.x, latest, or LABEL=SOURCE.",
)
readers = click.option(
    "--readers", type=LIST, default=(), help="Further readers, each as NAME or NAME@VERSION."
)
texts = click.option(
    "--texts",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Your own text, one sample a line, or JSONL.",
)
text_field = click.option(
    "--text-field",
    metavar="NAME",
    help="The field of each JSON line of --texts.  [default: text, messages or prompt]",
)
examples = click.option(
    "--examples",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="With --texts: show N of your lines that change, before and after.",
)
base = click.option(
    "--base",
    metavar="REPO_OR_FOLDER",
    help="The base model to hold it against. For a repo on the Hub, the default is the one it declares.",
)
round_trip = click.option(
    "--round-trip/--no-round-trip",
    help="Also save each tokenizer.json in each version, and load every copy in all of them.",
)
archive_folder = click.option(
    "--archive",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The archive of downloads. Only one that you name keeps private and gated files.  "
    "[default: in the user's cache]",
)
archive = combine(
    archive_folder,
    click.option(
        "--archive-size", type=SIZE, help="Keep the archive within this from now on. At first it is 10GB."
    ),
    click.option("--no-archive", is_flag=True, help="Neither read nor fill the archive."),
)
python_download = click.option(
    "--python-download/--no-python-download",
    default=True,
    help="Whether to download a Python for a release that no installed one has a wheel for.",
)
limits = combine(
    click.option(
        "--max-file-size",
        type=SIZE,
        default=Limits.max_file_size,
        help="Leave larger files untested.  [default: 100MB]",
    ),
    click.option(
        "--timeout", type=DURATION, default=Limits.timeout, help="Time for one probe.  [default: 60s]"
    ),
    click.option(
        "--max-memory", type=SIZE, default=Limits.max_memory, help="Memory for one probe.  [default: 4GiB]"
    ),
)
selectors = combine(
    click.option("--top", type=click.IntRange(min=1), metavar="N", help="The N most downloaded repos."),
    click.option("--all", "all_repos", is_flag=True, help="Every repo."),
    click.option("--author", metavar="NAME", help="The repos of one user or organisation."),
    click.option(
        "--from-file",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Repo ids, one a line, or a CSV with a repo column.",
    ),
    click.option("--where", metavar="SQL", help="A condition on the store's views, or a query for repo_id."),
)
rows_output = combine(
    output_format("table", "json", "csv", "parquet"),
    click.option(
        "--out",
        type=click.Path(path_type=Path, dir_okay=False),
        metavar="FILE",
        help="Write the rows to this file. Its suffix sets the format, unless --format names json or csv.",
    ),
)
