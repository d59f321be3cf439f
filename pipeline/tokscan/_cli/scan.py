import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tokscan._cli import options
from tokscan._cli.standing import print_counts, print_versions
from tokscan._errors import IncompleteError
from tokscan._quantities import counted, format_duration, format_size
from tokscan._render.commands import target_of
from tokscan._render.escaping import printable
from tokscan._render.rows import print_json, print_rows
from tokscan._settings import DEFAULT_RETRIES

if TYPE_CHECKING:
    from tokscan._scan.estimate import Estimate
    from tokscan._scan.summary import Summary


@click.command("scan")
@click.argument("targets", nargs=-1)
@options.selectors
@click.option(
    "--with-bases/--no-with-bases", help="Add the base models that these repos declare, and theirs."
)
@click.option(
    "--job", metavar="NAME_OR_FILE", help="Take options from a TOML file or a stock job. Flags win."
)
@options.store
@options.archive
@options.versions
@options.transformers
@options.readers
@click.option("--configs/--no-configs", help="Also check the config files beside each tokenizer.")
@click.option("--gguf/--no-gguf", help="Also read the metadata of one GGUF file in each repo.")
@options.texts
@options.text_field
@options.round_trip
@click.option("--refresh", is_flag=True, help="Redo what older rules or probes found, and retry gated files.")
@click.option(
    "--set-reference/--no-set-reference", help="From now on, judge verdicts on this scan's versions."
)
@click.option("--incremental/--full", help="With --all or --author: list only the repos that changed.")
@click.option(
    "--full-every",
    type=options.DURATION,
    default="7d",
    show_default=True,
    help="With --incremental: list everything when the last full listing is this old.",
)
@click.option("--dry-run", is_flag=True, help="List the repos, say what a scan would do, and change nothing.")
@click.option("--max-time", type=options.DURATION, help="Stop cleanly after this long, such as 5h.")
@click.option(
    "--reserve", type=options.SHARE, default=0.0, help="Leave this much of the quota free, as in 20%."
)
@click.option(
    "--retries",
    type=click.IntRange(0),
    default=DEFAULT_RETRIES,
    show_default=True,
    help="For a failed request.",
)
@options.limits
@click.option("--cpus", type=click.IntRange(1), metavar="N", help="Run at most N probes at once.")
@click.option(
    "--ray-address",
    metavar="ADDRESS",
    envvar="RAY_ADDRESS",
    help="Use this Ray cluster.  [default: $RAY_ADDRESS]",
)
@options.python_download
@click.option("--report", type=click.Path(path_type=Path), metavar="DIR", help="Then write a report there.")
@click.option("--public/--no-public", help="Leave private repos and local paths out of that report.")
@options.output_format()
@click.pass_context
def command(ctx: click.Context, /, job: str | None, **_: Any) -> None:
    """Scan repos into the store, doing only what it lacks.

    A target is org/name, org/name@revision, a Hub URL or a local folder. Exits 3 if the time ran out or
    something stayed unreachable; the same command then goes on from there.
    """
    from tokscan._jobs import load_job
    from tokscan._scan.options import ScanOptions

    values = options.apply_job(ctx, load_job(job).options if job else {})
    options.require_texts_for(values)
    del values["job"]
    dry_run = values.pop("dry_run")
    report = values.pop("report")
    public = values.pop("public")
    output = values.pop("output")
    scan_options = ScanOptions(**values)
    if dry_run:
        from tokscan._scan.estimate import estimate

        return _print_estimate(estimate(scan_options), output)

    from tokscan._scan.run import scan

    summary = scan(scan_options)
    _print_summary(summary, scan_options.scope(summary.run.layers), output)
    if output != "json":
        for note in summary.notes:
            click.echo(note, err=True)
    if report:
        from tokscan._report import write_report

        click.echo(f"Report: {write_report(scan_options.store, report, public=public)}", err=True)
    if not summary.complete:
        raise IncompleteError(summary.run.reason)


def _print_summary(summary: "Summary", scope: str, output: str) -> None:
    if output == "json":
        return print_json(summary)
    if output == "table":
        run = summary.run
        took = format_duration((run.updated_at - run.started_at).total_seconds())
        downloads = f"{counted(run.files_downloaded, 'download')} ({format_size(run.bytes_downloaded)})"
        if run.files_from_archive:
            downloads += f", {run.files_from_archive:,} from the archive"
        work = counted(run.probes, "probe")
        if run.pairs_compared:
            work += f", {counted(run.pairs_compared, 'comparison')} with a base"
        print(f"Run {run.run_id:<5} {run.status} in {took}: {downloads}, {work}")
        print_counts(summary)
        if summary.reference != run.versions:
            print(f"Verdicts  are on the reference versions: {', '.join(summary.reference) or 'none yet'}")
        print(f"Scope     {scope}")
        print()
    print_versions(summary, output)
    if output == "table" and summary.most_affected:
        print()
        rows = [(each.verdict, each.downloads, each.repo_id, each.path) for each in summary.most_affected]
        print_rows(("verdict", "downloads", "repo_id", "path"), rows, output)
        first = summary.most_affected[0]
        check = printable(shlex.join(["tokscan", "check", target_of(first.repo_id, first.path)]))
        print(f"\n`{check}` explains the first; `tokscan report` shows them all.")


def _print_estimate(estimate: "Estimate", output: str) -> None:
    if output == "json":
        return print_json(estimate)
    if output == "csv":
        fields = estimate.__struct_fields__
        return print_rows(fields, [[getattr(estimate, name) for name in fields]], output)
    print(f"Repos      {estimate.repos:,}, of which {estimate.repos_with_work:,} have work")
    print(f"Downloads  {_span(f'{estimate.downloads_at_least:,}', f'{estimate.downloads_at_most:,}')}")
    requests = _span(f"{estimate.requests_at_least:,}", f"{estimate.requests_at_most:,}")
    kinds = f"{estimate.listing_requests:,} listing, {estimate.metadata_requests:,} metadata"
    print(f"Requests   {requests} ({kinds})")
    if estimate.seconds_at_least is None or estimate.seconds_at_most is None:
        print("Time       unknown: this Hub states no quota")
    else:
        wait = _span(format_duration(estimate.seconds_at_least), format_duration(estimate.seconds_at_most))
        quota = f" of {estimate.quota:,} requests in {estimate.window} s" if estimate.quota else ""
        print(f"Time       {wait} of waiting for the quota{quota}")


def _span(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"
