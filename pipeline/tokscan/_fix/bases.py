"""Gets the files of the base model that a repair restores from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from tokscan._archive.claimant import Claimant
from tokscan._errors import IncompleteError, InputError
from tokscan._fix.reading import RepoFiles
from tokscan._fix.records import Unrepaired
from tokscan._fix.scope import Scope, is_pair_rule
from tokscan._hub import Snapshot
from tokscan._hub.snapshot import open_named_base
from tokscan._model.layout import TOKENIZER
from tokscan._model.pairing import pair_of
from tokscan._model.unit import Unit
from tokscan._rules.catalogue import RULES

_WITHHELD = "Nothing from a gated, private or local base model goes into a pull request. Use --out instead."


class NoCounterpartError(IncompleteError):
    """The base has nothing to hold one of the repo's tokenizers against."""


@dataclass(frozen=True)
class Bases:
    files: RepoFiles
    scope: Scope
    named: Snapshot | None

    @classmethod
    def of(cls, files: RepoFiles, scope: Scope, argument: str | None) -> Self:
        return cls(files, scope, None if argument is None else open_named_base(files.client, argument))

    def of_repo(self, snapshot: Snapshot) -> Snapshot | None:
        """A declared base costs requests, so it is opened only for a rule that is named."""
        rules = self._named_rules
        if self.named or not rules:
            return self.named
        if snapshot.repo.base_model is not None:
            return snapshot.open_base()
        if len(rules) == len(self.scope.named) and not self.scope.for_pull_requests:
            raise InputError(f"{rules[0]} needs a base model, and none is declared. Add --base.")
        return None

    def is_withheld(self, base: Snapshot) -> bool:
        """Its files are then not even read, so that no finding can quote them."""
        return self.scope.for_pull_requests and not Claimant.of(base.repo).is_public

    def refusals(self) -> Iterator[Unrepaired]:
        for rule in map(RULES.__getitem__, self._named_rules):
            problem = "It was not compared with its base."
            yield Unrepaired(rule=rule.id, severity=rule.severity, problem=problem, reason=_WITHHELD)

    def read(self, base: Snapshot, unit: Unit) -> dict[str, bytes]:
        """Return the counterparts of the unit's files, by plain name."""
        pair = pair_of(unit, base.repo.paths, base.named)
        if pair is None or pair.base is None or (unit.has_file and not pair.base.has_file):
            raise NoCounterpartError(
                f"The base, {base.repo.name}, has no {TOKENIZER} for {unit.path}. Name another."
            )
        return {pair.base.name_of(path): self.files.read(base, path) for path in pair.base.paths}

    @property
    def _named_rules(self) -> list[str]:
        return sorted(filter(is_pair_rule, self.scope.named))
