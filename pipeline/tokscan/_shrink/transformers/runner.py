"""Runs a script on a runtime's packages. As in a probe, it can neither connect nor unpickle."""

import runpy
import sys


def refuse(event: str, _: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "pickle.find_class"):
        raise ImportError(f"tokscan does not let a tokenizer use {event}")


if __name__ == "__main__":
    site, script = sys.argv[1:]
    sys.path.insert(0, site)
    sys.addaudithook(refuse)
    runpy.run_path(script, run_name="__main__")
