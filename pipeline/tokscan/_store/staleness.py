"""Tells when stored answers are older than today's rules, probes and releases."""

from tokscan._model.versions import Newest
from tokscan._quantities import counted
from tokscan._readers import REFERENCE
from tokscan._rules.catalogue import RULE_SET
from tokscan._store.reader import Connection, fetch
from tokscan._store.views import statement


def older_rules_notice(connection: Connection) -> str | None:
    """An upgrade changes no stored answer, so a fault that only it can find would pass for none."""
    (row,) = fetch(connection, statement("older_rules"), {"rule_set": RULE_SET})
    if not row["contents"]:
        return None
    files = counted(row["contents"], "distinct file")
    return f"Older rules and probes examined {files}. A scan with --refresh brings that up to date."


def newer_release_notice(connection: Connection) -> str | None:
    """The reference versions stay until they are set anew, so a `healthy` file may fail on a newer one."""
    versions = [row["version"] for row in fetch(connection, statement("unjudged_releases"))]
    newer = list(filter(Newest().admits, versions))
    if not newer:
        return None
    (row,) = fetch(connection, "SELECT reference_versions() AS reference")
    adopted = ",".join([*row["reference"], *newer])
    return (
        f"Verdicts ignore the newer {REFERENCE.name} {', '.join(newer)}, which the store has results for. "
        f"To change that, scan with --versions {adopted} --set-reference, "
        "or put `set-reference = true` in the job."
    )
