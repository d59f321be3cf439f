"""What is left when no other rule explains what tokenizers.js did."""

from tokscan._model.records import LOADING, RUNNING
from tokscan._rules.families import javascript_rule
from tokscan._rules.leftover.unexplained import limit_reached
from tokscan._rules.rule import CatchAll

fails = javascript_rule(
    "js-fails",
    title="tokenizers.js fails for a reason that no rule knows",
    explanation="The Rust library reads the file. tokscan swapped components for neutral ones until the "
    "failure went away, and points at the one that matters. It is only a note if a later release works.",
    remedy="Report it to the maintainers of tokenizers.js. `tokscan shrink` writes a reproduction.",
    fault="library",
)

fails_too = javascript_rule(
    "js-fails-too",
    title="tokenizers.js fails on a file that no Rust release runs either",
    explanation="No reader runs it, so tokscan does not look for a cause in tokenizers.js.",
    remedy="Mend the errors that `tokenizers` has with it, and check again.",
)

output_differs = javascript_rule(
    "js-output-differs",
    title="tokenizers.js gives other output than the Rust library",
    explanation="No rule knows why. tokscan added one component after another in both readers, and points at "
    "the one from which they differ. Its cause names that component.",
    remedy="Test your own text with `--texts`. `tokscan shrink` writes a reproduction for a bug report.",
    severity="warning",
    fault="library",
)

other_tables = javascript_rule(
    "js-unicode-tables",
    title="Node and the Rust library carry different Unicode tables",
    explanation="Characters that Unicode added or reclassified lately count as punctuation, digits or "
    "letters in one and not in the other. In a browser they go by that browser's tables.",
    remedy="Nothing, unless your text holds such characters: test it with `--texts`.",
    severity="note",
    fault="library",
)

follows_another_release = javascript_rule(
    "js-follows-another-release",
    title="tokenizers.js sides with one Rust release against another",
    explanation="It agrees with the last tested release before 1.0.0, and this release gives other output "
    "than that one. Such a divergence gets no finding here, since the file has one about the Rust releases.",
    remedy="See the findings about `tokenizers`.",
    severity="note",
    fault="library",
)

FOR_JAVASCRIPT = CatchAll(
    failure=fails,
    untested=limit_reached,
    difference=output_differs,
    outgrown_at=LOADING + RUNNING,
    names_slot=True,
)
