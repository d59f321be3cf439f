"""The fields that only describe a repo can be anything, and cast no doubt on it."""

import json
from datetime import datetime

import msgspec
import pytest

from tokscan._hub.entries import read_entry

SOUND = {"id": "a/b", "sha": "c0ffee", "siblings": [{"rfilename": "tokenizer.json"}], "downloads": 1}
SOUND |= {"private": False, "gated": False, "lastModified": "2025-01-01T00:00:00.000Z"}


def described(library, task, created, relation):
    base = {"relation": relation, "models": [{"id": "a/base"}]}
    entry = SOUND | {"library_name": library, "pipeline_tag": task, "createdAt": created, "baseModels": base}
    repo = read_entry(msgspec.Raw(json.dumps(entry).encode()))
    assert (repo.garbled, repo.base_model) == (False, "a/base")
    return repo.library_name, repo.pipeline_tag, repo.created_at, repo.base_relation


def test_they_are_read():
    read = described("peft", "fill-mask", "2024-03-02T01:00:00+01:00", "adapter")

    assert read == ("peft", "fill-mask", datetime(2024, 3, 2), "adapter")


@pytest.mark.parametrize(
    "odd", [None, 7, True, ["peft"], {"a": 1}, "", "x" * 201], ids=lambda odd: ascii(odd)[:9]
)
def test_an_odd_one_counts_as_absent(odd):
    assert described(odd, odd, odd, odd) == (None, None, None, None)
