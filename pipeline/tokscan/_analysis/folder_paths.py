"""Keeps the paths in config files inside their folder.

transformers passes what it reads there to the tokenizer's constructor, `vocab_file` included.
"""

import json
import re
from collections.abc import Mapping

from tokscan._analysis.folder import MODEL_CONFIG, SPECIAL_TOKENS, TOKENIZER_CONFIG

_OUTSIDE = re.compile(r"\A[/~].|(?:\A|/)\.\.(?:/|\Z)|\A\w+://", re.DOTALL)
_HOLDS_TEXT = re.compile(r".*_tokens?|added_tokens_decoder|chat_template")
# To anyone but the repo's author, such a path is a file that is not there. So it is to the probe.
_NOWHERE = "outside-the-folder"


def confined(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files as a probe may have them. One with no such path keeps its bytes."""
    configs = (TOKENIZER_CONFIG, SPECIAL_TOKENS, MODEL_CONFIG)
    return {name: _confine_file(data) if name in configs else data for name, data in files.items()}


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
        return {key: each if _HOLDS_TEXT.fullmatch(key) else _confine(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_confine(each) for each in value]
    return _NOWHERE if isinstance(value, str) and _OUTSIDE.search(value) else value
