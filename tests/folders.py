"""Makes variations on the folders in `cases/repos`."""

import json

from samples import repo_case


def folder(name="healthy-byte-level", **changes):
    """Each keyword names a JSON file: a dict updates it, bytes replace it, and None removes it.

    In a dict, `...` drops a key.
    """
    files = repo_case(name)
    for stem, change in changes.items():
        old = files.pop(f"{stem}.json", b"{}")
        if isinstance(change, dict):
            merged = {key: value for key, value in (json.loads(old) | change).items() if value is not ...}
            change = json.dumps(merged, indent=2).encode()
        if change is not None:
            files[f"{stem}.json"] = change
    return files


def without(files, *names):
    return {name: data for name, data in files.items() if name not in names}
