"""Words for the causes that come from the store and not from a rule."""

from tokscan._rules.engine.causes import describe_cause
from tokscan._rules.rule import Cause

_AGAIN = "Run the scan again."
_EARLIER = "Pin the revision that you used before."
_REASONS = {
    cause.id: cause
    for cause in (
        Cause(
            "gated", "The repo is gated", "", "Accept its terms on the Hub, set `HF_TOKEN` and scan again."
        ),
        Cause(
            "missing", "The repo or file does not exist, or is private", "", "Check its name and your token."
        ),
        Cause("disabled", "The Hub has disabled the repo", "", "Leave it out."),
        Cause("too_large", "The file is over the size limit", "", "Scan with a higher `--max-file-size`."),
        Cause("unreachable", "The Hub did not answer", "", _AGAIN),
        Cause("pending", "No scan has reached it yet", "", _AGAIN),
        Cause(
            "not-scanned",
            "It was not scanned with both versions",
            "",
            "Scan it with both. Two readers must be named in the same scan.",
        ),
        Cause("not-run", "It was not scanned with this version", "", "Scan it with that."),
        Cause("not-stored", "The store does not hold it", "", "Check its name, and scan it."),
        Cause("renamed", "The repo was renamed", "", "Name it as the Hub now does, and scan that."),
        Cause("other-probes", "The two results answer different probe texts", "", "Scan with `--refresh`."),
        Cause("offsets", "Only offsets differ", "", ""),
        Cause("superseded", "The store no longer holds the cause", "", "Run `tokscan check` on it."),
        Cause("file-deleted", "A commit has removed or moved it", "", _EARLIER),
        Cause("config-removed", "A commit has removed its tokenizer_config.json", "", _EARLIER),
        Cause("template-removed", "A commit has removed its chat template", "", _EARLIER),
        Cause("repo-unlisted", "The repo was deleted, renamed or made private", "", "Scan it by name."),
        Cause("repo-gone", "The repo was deleted, or made private", "", "Ask its owner, or use a copy."),
        Cause("repo-disabled", "The Hub has disabled the repo", "", "Use a copy."),
        Cause("other-ids", "After a commit, the same text gets other ids", "", _EARLIER),
        Cause("random-ids", "Its output may change from run to run", "", "`tokscan check` shows why."),
        Cause(
            "no-common-version",
            "No version has answered the same texts for the old file and the new",
            "",
            "To compare the next change, name the same readers and versions in every scan.",
        ),
        Cause(
            "other-vocabulary",
            "The vocabulary has changed, in entries that the probe texts do not reach",
            "",
            "`tokscan check REPO --base REPO@EARLIER_COMMIT` looks for a text that shows it.",
        ),
        Cause(
            "not-looked-for",
            "It has an error that the earlier scan may not have looked for",
            "",
            "`tokscan check REPO@EARLIER_COMMIT` shows whether it is new.",
        ),
        Cause("texts-not-scanned", "Your text was not run on it", "", "Scan it with the same `--texts`."),
        Cause(
            "texts-not-finished",
            "A version crashed or hit a limit on your text",
            "",
            "Scan with fewer lines, or with a higher `--timeout` or `--max-memory`.",
        ),
        Cause(
            "random-output",
            "Its output changes from run to run, so your text cannot be compared",
            "",
            "`tokscan check` shows why.",
        ),
        Cause(
            "texts-differ",
            "Lines of your text give other output",
            "Both versions encode and decode them, with other ids, type ids or decoded text.",
            "Pin the version that the model was trained with. `tokscan bisect --texts` finds the release.",
        ),
        Cause(
            "texts-mended",
            "Lines of your text no longer fail",
            "The baseline raises an error on them, and the candidate encodes and decodes them.",
            "",
        ),
        Cause(
            "texts-fail",
            "Lines of your text now fail",
            "The baseline encodes and decodes them, and the candidate raises an error.",
            "`tokscan bisect --texts` finds the release.",
        ),
    )
}


def explain(cause: str) -> Cause:
    return _REASONS.get(cause) or describe_cause(cause)
