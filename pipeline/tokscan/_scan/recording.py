"""Puts examinations in the store, and keeps the stored ones in step with labels and reference versions."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace
from packaging.version import Version

from tokscan._analysis.probes import PROBE_SET
from tokscan._analysis.rules import RULE_SET
from tokscan._analysis.verdict import judge
from tokscan._errors import InputError
from tokscan._records import Examination, Result
from tokscan._runtimes import Runtime
from tokscan._scan.goal import Goal, signature
from tokscan._store import Writer, fetch
from tokscan._store.examinations import add_examinations, load_examinations
from tokscan._store.rows import Content, RuntimeRow, SubjectKind

Stored = tuple[Content, Examination]
_BATCH = 500


class Recorder:
    def __init__(self, writer: Writer, goal: Goal, run_id: int, *, set_reference: bool) -> None:
        self._writer, self._goal, self._run_id = writer, goal, run_id
        self._waiting: list[Stored] = []
        rows = fetch(writer.sql, "SELECT library, version, runtime FROM stored.runtimes")
        keys = {(row["library"], row["version"]): row["runtime"] for row in rows}
        new = [each for each in goal.runtimes if keys.get((each.library, each.version)) != each.key]
        writer.add("runtimes", map(self._runtime_row, new))
        keys |= {(each.library, each.version): each.key for each in new}
        self._current = {signature(library, version, key) for (library, version), key in keys.items()}
        published = tuple(each.version for each in goal.runtimes_for("file") if each.published)
        if set_reference and not published:
            raise InputError("--set-reference needs a published release in --versions. Add one.")
        if set_reference or not writer.manifest.reference:
            writer.manifest.reference = published

    def reusable(self, kind: SubjectKind, stored: Examination) -> Examination:
        """Return what need not be probed again, under today's labels."""
        runtimes = self._goal.runtimes_for(kind)
        again = {each.runtime for each in stored.results if self._is_outdated(each)}
        again &= {runtime.key for runtime in runtimes}
        kept = [each for each in stored.results if each.runtime not in again]
        relabelled = [
            replace(each, version=runtime.version)
            for runtime in runtimes
            for each in kept
            if each.runtime == runtime.key
        ]
        results = {(each.version, each.variant): each for each in filter(self._is_current, kept + relabelled)}
        corpus_results = tuple(each for each in stored.corpus_results if each.runtime not in again)
        return replace(stored, results=tuple(results.values()), corpus_results=corpus_results)

    def record(
        self, content: str, kind: SubjectKind, examination: Examination, stored: Stored | None
    ) -> None:
        before = stored[0] if stored else None
        runtimes = {*self._goal.signatures(kind), *(before.runtimes if before else ())} & self._current
        row = Content(
            content=content,
            examination=0,
            kind=kind,
            run_id=self._run_id,
            rule_set=RULE_SET,
            runtimes=tuple(sorted(runtimes)),
            corpora=tuple(sorted({*self._goal.corpora(kind), *(before.corpora if before else ())})),
            vocabulary=examination.vocabulary,
            vocabulary_size=examination.vocabulary_size,
            random=examination.random,
            details=examination.details,
            **self._standing(kind, examination),
        )
        # The results of a build whose label has moved stay, hidden, in case it comes back.
        parked = [each for each in stored[1].results if not self._is_current(each)] if stored else []
        self._waiting.append((row, replace(examination, results=(*examination.results, *parked))))

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        add_examinations(self._writer, waiting)

    def reconcile(self) -> None:
        """Judge again, from stored rows alone, what a moved label or a new reference has outdated."""
        query = "SELECT content FROM stored.contents WHERE NOT list_has_all($current, runtimes)"
        for batch in self._batches(query, current=sorted(self._current)):
            stored = load_examinations(self._writer.sql, batch).values()
            add_examinations(self._writer, [self._without_moved_labels(*each) for each in stored])
            self._writer.commit()
        query = "SELECT content FROM stored.contents WHERE kind = 'file' AND reference <> $reference"
        for batch in self._batches(query, reference=list(self._writer.manifest.reference)):
            stored = load_examinations(self._writer.sql, batch, outputs=False).values()
            self._writer.add(
                "contents", [replace(row, **self._standing("file", each)) for row, each in stored]
            )
        self._writer.commit()

    def _batches(self, query: str, **parameters: Sequence[str]) -> list[list[str]]:
        contents = (row["content"] for row in fetch(self._writer.sql, query, parameters))
        return list(iter(lambda: list(islice(contents, _BATCH)), []))

    def _without_moved_labels(self, row: Content, examination: Examination) -> Stored:
        moved = {each.partition(" ")[2].partition("=")[0] for each in set(row.runtimes) - self._current}
        findings = tuple(
            replace(each, versions=versions)
            for each in examination.findings
            if (versions := tuple(v for v in each.versions if v not in moved)) or not each.versions
        )
        divergences = tuple(
            d for d in examination.divergences if moved.isdisjoint((d.version, d.other_version))
        )
        examination = replace(examination, findings=findings, divergences=divergences)
        runtimes = tuple(each for each in row.runtimes if each in self._current)
        return replace(row, runtimes=runtimes, **self._standing(row.kind, examination)), examination

    def _standing(self, kind: SubjectKind, examination: Examination) -> dict[str, Any]:
        reference = self._writer.manifest.reference
        verdict, works_on = judge(examination, reference) if kind == "file" else (None, ())
        results = (each for each in examination.results if each.library == "tokenizers" and each.conclusive)
        tested = [each for each in results if self._is_current(each)]
        return {
            "reference": reference,
            "verdict": verdict,
            "works_on": works_on,
            "tested_on": tuple(each.version for each in tested),
            "fails_on": tuple(each.version for each in tested if each.status != "ok"),
        }

    def _is_current(self, result: Result) -> bool:
        return signature(result.library, result.version, result.runtime) in self._current

    def _is_outdated(self, result: Result) -> bool:
        limits = self._goal.limits
        return (
            result.probe_set != PROBE_SET
            or (result.limit_hit == "time" and result.timeout < limits.timeout)
            or (result.limit_hit == "memory" and result.max_memory < limits.max_memory)
        )

    def _runtime_row(self, runtime: Runtime) -> RuntimeRow:
        return RuntimeRow(
            library=runtime.library,
            version=runtime.version,
            runtime=runtime.key,
            release=runtime.release,
            sort_key=_sort_key(runtime.release),
            tokenizers=runtime.tokenizers,
            published=runtime.published,
            first_run=self._run_id,
        )


def _sort_key(release: str) -> tuple[int, ...]:
    """Numbers that SQL can order releases by. A pre-release comes before its release."""
    version = Version(release)
    if version.is_prerelease:
        return *version.release, 0, version.pre[1] if version.pre else 0
    return *version.release, 1, version.post or 0
