"""Makes a costly fixture once for all the processes of a test run."""

import os
import pickle
import shutil

from filelock import FileLock


def made_once(name, request, make):
    """`make` gets an empty folder, and may scan. No test may change what it leaves there."""
    base = request.getfixturevalue("tmp_path_factory").getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "made").exists():
            request.getfixturevalue("shared_ray")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            (folder / "made").write_bytes(pickle.dumps(make(folder)))
    return pickle.loads((folder / "made").read_bytes())
