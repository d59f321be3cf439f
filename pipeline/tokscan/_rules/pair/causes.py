"""The causes in `lineage` that are no finding: why a tokenizer counts as extended, or was not compared."""

from tokscan._rules.rule import Cause

_OTHER_VERSIONS = (
    "Mend what `tokscan check` finds in that file, or add a release that loads it to `--versions`."
)
_RUN_TO_COMPARE = (
    "Two files are compared by running both in one release. A GGUF file is read, and run in llama.cpp if "
    "`--readers` names that."
)

_CAUSES = (
    Cause(
        "added-tokens",
        "Tokens were appended",
        "Every token of the base model keeps its id, and the new ones follow.",
        "Nothing, if the model has an embedding for each.",
    ),
    Cause(
        "renamed-reserved-tokens",
        "Reserved tokens were given names",
        "The base model left these ids for its fine-tunes to take.",
        "Nothing.",
    ),
    Cause(
        "circular",
        "The declared base models form a circle",
        "The repo descends from itself, so nobody can tell which tokenizer came first.",
        "Correct `base_model` in the card.",
    ),
    Cause(
        "no-tokenizer",
        "It has no tokenizer to compare",
        "That takes a `tokenizer.json` or a GGUF header with tokens. Adapters often have neither.",
        "For a GGUF file, scan with `--gguf`. Nothing, if it is used with the base model's tokenizer.",
    ),
    Cause(
        "unread",
        "Its own tokenizer has not been read",
        "It is gated, too large, unreachable or not reached yet.",
        "`tokscan query untested` says which.",
    ),
    Cause(
        "not-loaded",
        "Its own tokenizer does not load",
        _RUN_TO_COMPARE,
        _OTHER_VERSIONS,
    ),
    Cause(
        "pending",
        "The comparison is still to be made",
        "Both repos have been read, but the scan ended first, or could not get their files again.",
        "Scan either repo again. `repo_files` shows a config file that cannot be read.",
    ),
    Cause(
        "unfinished",
        "The comparison did not finish",
        "It reached a limit or was disturbed, or tokscan itself failed.",
        "Run `tokscan check` on the repo to see which. For a limit, raise `--timeout` or `--max-memory`.",
    ),
    Cause(
        "base-not-scanned",
        "The base model has not been scanned",
        "A scan compares only what is in the store. A public report also leaves out a private base.",
        "Scan with `--with-bases`.",
    ),
    Cause(
        "base-missing",
        "The base model is gone",
        "It was deleted or made private, or the card misspells it.",
        "Correct `base_model` in the card, or set `HF_TOKEN` to a token that can see it.",
    ),
    Cause(
        "base-disabled",
        "The base model has been disabled",
        "The Hub serves none of its files.",
        "Name a copy of it with `tokscan check --base`.",
    ),
    Cause(
        "base-gated",
        "The base model is gated",
        "Its files are served only to those who have accepted its terms.",
        "Ask for access on the Hub, set `HF_TOKEN`, and scan with `--with-bases`.",
    ),
    Cause(
        "base-unreachable", "The base model could not be reached", "The Hub kept failing.", "Run again later."
    ),
    Cause(
        "base-too-large",
        "The base model's file is too large",
        "tokscan reads no file beyond its limit.",
        "Raise `--max-file-size`.",
    ),
    Cause(
        "base-no-tokenizer",
        "The base model has no `tokenizer.json` to compare with",
        "It has none, or several of which none is at its top or in a folder of the same name.",
        "Name one with `tokscan check --base`. For a GGUF file, `--transformers` has a scan read "
        "other kinds of vocabulary too.",
    ),
    Cause(
        "base-not-loaded",
        "The base model's tokenizer does not load",
        _RUN_TO_COMPARE,
        _OTHER_VERSIONS,
    ),
)
LINEAGE_CAUSES = {cause.id: cause for cause in _CAUSES}
