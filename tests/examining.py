"""Examines bytes that are in no repo. A rule that crashes fails the test."""

from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._model.unit import LONE_FILE, Unit, UnitKind, units_of


def examine_file(data, prober, runtimes, *, corpus=None, **options):
    return _whole(examine(LONE_FILE, [data], Lab(prober, runtimes, corpus), **options))


def examine_files(files, prober, runtimes, *, corpus=None, **options):
    """Examine a folder's files, or the GGUF file among them."""
    paths = tuple(files)
    units = units_of(paths, [UnitKind.FOLDER, UnitKind.GGUF])
    unit = units[-1] if units else Unit(UnitKind.FOLDER, "tokenizer_config.json", paths, paths)
    contents = [files[path] for path in unit.paths]
    return _whole(examine(unit, contents, Lab(prober, runtimes, corpus), **options))


def examine_configured(files, prober, runtimes, *, corpus=None, **options):
    """Examine a `tokenizer.json` with its config, as for tokenizers.js."""
    unit = Unit(UnitKind.CONFIGURED, "tokenizer.json", tuple(files))
    return _whole(examine(unit, list(files.values()), Lab(prober, runtimes, corpus), **options))


def _whole(examination):
    assert not [finding for finding in examination.findings if finding.rule == "tokscan-failed"]
    return examination
