"""The line from a pair to its findings, and to one word for how the derivative stands to its base."""

from collections.abc import Sequence

import msgspec

from tokscan._examine.chats import try_chat
from tokscan._examine.conversion.examination import examine_conversion
from tokscan._examine.lab import Lab
from tokscan._examine.pair.bench import Bench, NotLoadedError
from tokscan._examine.pair.kinship import UncomparableError, kinship_by
from tokscan._examine.pair.search import ProofSearch
from tokscan._formats.chat.conversations import PROMPT
from tokscan._formats.folder.chat_setup import chat_setup
from tokscan._formats.pair.files import FilePair
from tokscan._formats.pair.pair import FolderPair, has_sound_tokens
from tokscan._formats.parsed import parse_unit
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER
from tokscan._model.lineage import Contrast, Kinship
from tokscan._model.pairing import is_conversion
from tokscan._model.records import Examination, Finding
from tokscan._model.unit import Unit
from tokscan._rules.engine.findings import apply_rules, conclude
from tokscan._rules.engine.verdict import is_own_failure
from tokscan._rules.pair.steps import start_token_added
from tokscan._rules.pair.tokens import vocabulary_replaced

_MAX_PROBLEM = 200


def examine_pair(unit: Unit, contents: Sequence[bytes], lab: Lab) -> Examination:
    """It runs in an analyst. The result holds findings and a `Kinship`, and no results."""
    if is_conversion(unit):
        return examine_conversion(unit, contents, lab)
    pair = parse_unit(unit, contents)
    assert isinstance(pair, FolderPair)
    try:
        contrast = _of_files(pair, lab)
    except UncomparableError as error:
        return Examination(details=msgspec.json.encode(error.kinship).decode())
    evidence = Evidence(pair, contrast=contrast._replace(prompt=_lost_prompt(pair, lab)))
    findings = conclude(evidence, apply_rules(evidence)).findings
    return Examination(findings=findings, details=msgspec.json.encode(_kinship(pair, findings)).decode())


def kinship_of(examination: Examination) -> Kinship:
    """One whose analysis did not finish has no details."""
    for finding in filter(is_own_failure, examination.findings):
        return Kinship("unknown", "unfinished", f"{finding.message} {finding.remedy}")
    return msgspec.json.decode(examination.details or "", type=Kinship)


def _lost_prompt(pair: FolderPair, lab: Lab) -> str | None:
    setup = chat_setup(pair.base) if pair.lost_templates else None
    transcript = try_chat(setup, lab.prober, None).main if setup else None
    return transcript.text_of(PROMPT) if transcript else None


def _of_files(pair: FolderPair, lab: Lab) -> Contrast:
    own, base = pair.derivative.tokenizer, pair.base.tokenizer
    if own is None or base is None or own.data == base.data:
        return Contrast()
    if pair.files is not None:
        return _in_some_release(pair.files, lab)
    if has_sound_tokens(base):
        raise UncomparableError(f"Its {TOKENIZER} is damaged.", of_base=False)
    raise UncomparableError(f"The base's {TOKENIZER} is damaged.", of_base=True)


def _in_some_release(files: FilePair, lab: Lab) -> Contrast:
    refusals = []
    for runtime in lab.most_usual_first():
        try:
            return ProofSearch(files, Bench(lab, runtime)).run()
        except NotLoadedError as refusal:
            refusals.append(refusal)
    problem = "No release that was tried loads both files."
    of_base = [refusal for refusal in refusals if refusal.file is files.base]
    if refusals:
        shown = (of_base or refusals)[0]
        whose = "The base's" if of_base else "Its own"
        problem += f" {whose} fails in {str(shown)[:_MAX_PROBLEM]}"
    raise UncomparableError(problem, of_base=bool(of_base))


def _kinship(pair: FolderPair, findings: Sequence[Finding]) -> Kinship:
    settled = kinship_by(findings, replaced=vocabulary_replaced.id)
    if settled is not None:
        return settled
    tokens = pair.files.tokens if pair.files else None
    if tokens and len({*tokens.new, *tokens.newly_added}) > len(tokens.renamed):
        return Kinship("extended", "added-tokens")
    if tokens and tokens.renamed:
        return Kinship("extended", "renamed-reserved-tokens")
    for finding in findings:
        if finding.rule == start_token_added.id:
            return Kinship("extended", finding.cause, finding.message)
    return Kinship("same")
