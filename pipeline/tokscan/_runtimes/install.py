"""Turns what the user calls a version into an installed runtime."""

import logging
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distributions
from pathlib import Path

from msgspec.structs import replace
from packaging.version import Version

from tokscan._errors import IncompleteError, InputError, TokscanError
from tokscan._records import Library
from tokscan._runtimes import builds, cache
from tokscan._runtimes.interpreters import other_python, running_python
from tokscan._runtimes.releases import newest_release, parse_release
from tokscan._runtimes.runtime import Runtime
from tokscan._runtimes.uv import NoWheelError, UnknownReleaseError, redact, run_uv

log = logging.getLogger(__name__)

# What transformers needs, beyond its own requirements, for slow tokenizers and GGUF files.
_COMPANIONS = ("sentencepiece", "protobuf", "gguf", "tiktoken", "jinja2")


def provide_all(library: Library, names: Iterable[str], *, python_download: bool = True) -> list[Runtime]:
    """Return a runtime for each name, oldest first, with unreleased builds last."""
    with ThreadPoolExecutor(4) as pool:
        runtimes = list(pool.map(lambda name: provide(library, name, python_download=python_download), names))
    by_version = {runtime.version: runtime for runtime in runtimes}
    for runtime in runtimes:
        if by_version[runtime.version].key != runtime.key:
            raise InputError(f"The label {runtime.version} names two builds. Give each its own label.")
    return sorted(by_version.values(), key=lambda each: (not each.published, Version(each.release)))


def provide(library: Library, name: str, *, python_download: bool = True) -> Runtime:
    """Return the runtime for a release, `latest` or `LABEL=SOURCE`, installing it on first use."""
    name = name.strip()
    if "=" in name:
        label, source = builds.parse_build(name)
        wheel = builds.wheel_for(library, label, source)
        return replace(_install(library, wheel.parent.name, wheel, None, python_download), version=label)
    release = newest_release(library) if name == "latest" else parse_release(library, name)
    return _install(library, release, None, None, python_download)


def reproduce(runtime: Runtime, wheel: bytes | None, *, python_download: bool = True) -> Runtime:
    """Return the same runtime on this machine. `wheel` is the content of an unreleased build's."""
    name = runtime.key.partition("+")[0]
    path = None
    if runtime.wheel:
        filename = Path(runtime.wheel).name
        path = builds.keep(name, filename, wheel) if wheel else builds.folder_of(name) / filename
    pin = runtime.tokenizers if runtime.library == "transformers" else None
    return replace(_install(runtime.library, name, path, pin, python_download), version=runtime.version)


def _install(library: Library, name: str, wheel: Path | None, pin: str | None, download: bool) -> Runtime:
    """Install the release `name`, or a build's `wheel` under that name, with `tokenizers` at `pin`."""
    folder = cache.runtime_folder(f"{library}-{name}")
    if pin and (usual := cache.load(folder)) and usual.tokenizers != pin:
        folder = cache.runtime_folder(f"{library}-{name}+{pin}")
    if runtime := cache.load(folder):
        return runtime
    arguments = ["--no-build", str(wheel) if wheel else f"{library}=={name}"]
    if library == "tokenizers":
        arguments.append("--no-deps")
    else:
        arguments += [*_COMPANIONS, *([f"tokenizers=={pin}"] if pin else [])]
    with cache.locked(folder):
        if runtime := cache.load(folder):
            return runtime
        title = f"{library} {(wheel and builds.last_label(wheel)) or name}"
        log.info("Installing %s", title)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            python = _install_packages(title, arguments, folder / "site", download)
            runtime = _describe(library, name, wheel, python, folder / "site")
            cache.save(folder, runtime)
        except UnknownReleaseError as error:
            raise _unknown(title, f"{library}=={name}", str(error)) from None
        finally:
            if runtime is None:
                shutil.rmtree(folder, ignore_errors=True)
    return runtime


def _unknown(title: str, requirement: str, refusal: str) -> TokscanError:
    if f"no version of {requirement}" in refusal:
        return InputError(f"{title} is not a published release. Check the number, or use latest.")
    cause = redact(refusal).removeprefix("error: ")[:400]
    return IncompleteError(
        f"{title} needs a package that the index lacks. Leave that version out. uv: {cause}"
    )


def _install_packages(title: str, arguments: list[str], site: Path, download: bool) -> str:
    """Return the interpreter that they were installed for."""
    command = ["pip", "install", "--compile-bytecode", "--target", str(site), *arguments, "--python"]
    python = running_python()
    try:
        run_uv(*command, python)
    except NoWheelError:
        python = other_python(title, arguments, download=download)
        try:
            run_uv(*command, python)
        except NoWheelError:
            raise IncompleteError(f"{title} has no wheel for {python}. Leave that version out.") from None
    return python


def _describe(library: Library, name: str, wheel: Path | None, python: str, site: Path) -> Runtime:
    versions = {package.name: package.version for package in distributions(path=[str(site)])}
    if "tokenizers" not in versions or not (site / library).is_dir():
        raise InputError(f"{library} {name} installs no {library} package that can run. Name a whole build.")
    return Runtime(
        library=library,
        version=name,
        key=name if library == "tokenizers" else f"{name}+tokenizers-{versions['tokenizers']}",
        release=versions[library],
        tokenizers=versions["tokenizers"],
        python=python,
        site=str(site),
        wheel=str(wheel) if wheel else None,
    )
