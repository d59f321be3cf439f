"""Reads the templates of post-processors."""

from typing import Any, NamedTuple

from tokscan._analysis.components import Step
from tokscan._analysis.spans import join


class Piece(NamedTuple):
    pointer: str
    special: bool
    name: str
    """`A`, `B`, or the special token's key."""
    type_id: object


class TokenUse(NamedTuple):
    pointer: str
    """Of the id."""
    token: str
    id: int


def pieces(step: Step, template: str) -> list[Piece]:
    """Return the readable pieces of the `single` or `pair` template."""
    found = []
    items = step.get(template)
    for index, item in enumerate(items if isinstance(items, list) else ()):
        for kind, body in item.items() if isinstance(item, dict) else ():
            if (
                kind in ("SpecialToken", "Sequence")
                and isinstance(body, dict)
                and type(body.get("id")) is str
            ):
                pointer = step.pointer + join(template, index, kind)
                found.append(Piece(pointer, kind == "SpecialToken", body["id"], body.get("type_id")))
    return found


def token_uses(step: Step) -> list[TokenUse]:
    """Return each token that the step adds, with the id that it adds for it."""
    uses: list[tuple[Any, ...]] = []
    if step.type != "TemplateProcessing":
        named = ((step.pointer + join(role, 1), step.get(role)) for role in ("cls", "sep"))
        uses = [(pointer, *pair) for pointer, pair in named if isinstance(pair, list) and len(pair) == 2]
    else:
        table = step.get("special_tokens")
        used = {piece.name for name in ("single", "pair") for piece in pieces(step, name) if piece.special}
        for key, entry in table.items() if isinstance(table, dict) else ():
            tokens, ids = (entry.get("tokens"), entry.get("ids")) if isinstance(entry, dict) else (None, None)
            if key in used and isinstance(tokens, list) and isinstance(ids, list):
                pairs = enumerate(zip(tokens, ids, strict=False))
                uses += [(step.pointer + join("special_tokens", key, "ids", n), *pair) for n, pair in pairs]
    return [TokenUse(*use) for use in uses if type(use[1]) is str and type(use[2]) is int]


def tokens_added(step: Step) -> int:
    """Return how many tokens the step adds to a single text, counting one for each special piece."""
    if step.type in ("BertProcessing", "RobertaProcessing"):
        return 2
    return sum(piece.special for piece in pieces(step, "single"))
