"""What is left when no other rule knows the reason. The examination makes the hits, as only it knows that."""

from collections.abc import Iterable

from tokscan._analysis.rule import Hit, Rule, rule


def _nothing(_: object) -> Iterable[Hit]:
    return ()


unexplained_failure: Rule[object] = rule(
    "unexplained-failure",
    title="A failure that no rule knows",
    explanation="tokscan swapped components for neutral ones in the failing release until the failure went "
    "away, and points at the one that matters. It is the library's fault if an earlier release works, and "
    "only a note if every later release does. Its cause is made from the component and the error's fixed "
    "words.",
    remedy="Compare this component with one that the library saves itself. `tokscan shrink` cuts the file "
    "down for a bug report.",
)(_nothing)

limit_reached: Rule[object] = rule(
    "limit-reached",
    title="The limits are too low for a file of this size",
    explanation="The probe ran out of time or memory, as it could on a sound file that is as large. "
    "That says nothing about the file, so it counts as untested.",
    remedy="Raise `--timeout` or `--max-memory`.",
    severity="note",
)(_nothing)

output_differs: Rule[object] = rule(
    "output-differs",
    title="Releases give different output",
    explanation="Two releases both load the file and disagree on everyday text, for a reason that no rule "
    "knows. Offsets that differ are recorded, and get no finding.",
    remedy="Pin the release that the model was trained with. `tokscan bisect` finds where the output "
    "changed.",
    severity="warning",
    fault="library",
)(_nothing)

unicode_tables: Rule[object] = rule(
    "unicode-tables",
    title="Releases carry different Unicode tables",
    explanation="Characters that Unicode added or reclassified lately count as punctuation, digits or "
    "letters in one release and not in another. Such divergences are marked `rare`, and get no finding.",
    remedy="Nothing, unless your text holds such characters: test it with `--texts`.",
    severity="note",
    fault="library",
)(_nothing)

required_version: Rule[object] = rule(
    "required-version",
    title="The file does not work on a required version",
    explanation="`tokscan check --require` names the releases that must work. One of them fails, or ignores "
    "an option that the file uses. The other findings say why.",
    remedy="Mend those findings, or narrow the requirement. `tokscan fix --rule` can respell some files for "
    "older releases.",
)(_nothing)
