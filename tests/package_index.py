"""A package index in a folder, with a runtime cache of its own, for tests that decide what is published."""

import os

from wheels import stand_in


class PackageIndex:
    def __init__(self, folder, monkeypatch):
        self.folder, self.cache = folder / "index", folder / "cache"
        self.folder.mkdir()
        for name in [name for name in os.environ if name.startswith("UV_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_DEFAULT_INDEX", self.folder.as_uri())
        monkeypatch.setenv("UV_CACHE_DIR", str(folder / "uv"))
        monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
        monkeypatch.setenv("TOKSCAN_CACHE", str(self.cache))

    def publish(self, version, code="", *, name="tokenizers", yanked=False, **options):
        wheel = stand_in(self.folder / name, code, version=version, name=name, **options)
        with (wheel.parent / "index.html").open("a") as page:
            page.write(f'<a href="{wheel.name}"{" data-yanked" * yanked}>{wheel.name}</a>\n')
        return wheel

    def installed(self):
        return sorted(path.name for path in self.cache.glob("runtimes/*/"))


def same_as(runtime):
    """Code for a stand-in release that hands over to a real one."""
    return f"""
import sys
sys.path.insert(0, {runtime.site!r})
del sys.modules["tokenizers"]
import tokenizers
Tokenizer = tokenizers.Tokenizer
sys.modules["tokenizers"] = type(sys)("tokenizers")
sys.modules["tokenizers"].__getattr__ = lambda name, own=globals(): own.get(name) or getattr(tokenizers, name)
"""
