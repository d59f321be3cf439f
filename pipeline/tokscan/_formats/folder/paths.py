"""Keeps the paths in config files inside their folder.

transformers passes what it reads there to the tokenizer's constructor, `vocab_file` included.
"""

import json
import re
from collections.abc import Mapping

from tokscan._formats.folder.folder import MODEL_CONFIG, SPECIAL_TOKENS
from tokscan._model.layout import TOKENIZER_CONFIG

_CONFIGS = (TOKENIZER_CONFIG, SPECIAL_TOKENS, MODEL_CONFIG)
# An absolute or home path, a path with a `..` in it, or a URL.
_OUTSIDE = re.compile(r"\A[/~]|(?:\A|/)\.\.(?:/|\Z)|\A\w+://")
_HOLDS_TEXT = re.compile(r".*_tokens?|added_tokens_decoder|chat_template")
# To anyone but the repo's author, such a path is a file that is not there. So it is to the probe.
_NOWHERE = "outside-the-folder"


def confined(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files as a probe may have them. One with no such path keeps its bytes."""
    safe_files = dict(files)
    for name in _CONFIGS:
        if name in files:
            safe_files[name] = _confine_file(files[name])
    return safe_files


def _confine_file(data: bytes) -> bytes:
    try:
        config = json.loads(data.decode())
        safe = _confine(config)
        return data if safe == config else json.dumps(safe).encode()
    except (json.JSONDecodeError, UnicodeDecodeError):
        return data
    except (ValueError, RecursionError):
        # Too deep or too long to check here, and a runtime's Python might still read it.
        return b"unreadable"


def _confine(value: object) -> object:
    if isinstance(value, dict):
        return _confine_members(value)
    if isinstance(value, list):
        return [_confine(item) for item in value]
    if isinstance(value, str) and _OUTSIDE.search(value):
        return _NOWHERE
    return value


def _confine_members(members: dict[str, object]) -> dict[str, object]:
    safe_members = {}
    for key, value in members.items():
        safe_members[key] = value if _HOLDS_TEXT.fullmatch(key) else _confine(value)
    return safe_members
