"""Sizes and durations as people write them."""

import re

from tokscan._errors import InputError

_QUANTITY = re.compile(r"\s*(\d+(?:\.\d+)?|\.\d+)\s*([a-z]*)\s*")
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", start=1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}


def parse_size(text: str | float) -> int:
    """Return the bytes in `100MB`, `4 GiB` or `2048`."""
    match = _QUANTITY.fullmatch(str(text).lower())
    if not match or match[2] not in _BYTES or float(match[1]) * _BYTES[match[2]] < 1:
        raise InputError(f"{text!r} is not a size. Write it like 100MB or 4GiB.")
    return int(float(match[1]) * _BYTES[match[2]])


def parse_duration(text: str | float) -> float:
    """Return the seconds in `90`, `45m`, `5h30m` or `7d`."""
    written = str(text).lower()
    parts = _QUANTITY.findall(written)
    if not parts or _QUANTITY.sub("", written) or any(unit not in _SECONDS for _, unit in parts):
        raise InputError(f"{text!r} is not a duration. Write it like 90s, 45m, 5h30m or 7d.")
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)


def parse_share(text: str | float) -> float:
    """Return the fraction in `20%` or `0.2`."""
    match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(%?)\s*", str(text))
    share = float(match[1]) / (100 if match[2] else 1) if match else 1
    if share >= 1:
        raise InputError(f"{text!r} is not a share below 100%. Write it like 20% or 0.2.")
    return share


def format_size(size: float) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size:.0f} bytes"


def format_duration(seconds: float) -> str:
    for unit, scale in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * scale:
            return f"{seconds / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.0f} s"


def counted(count: int, noun: str) -> str:
    """Return `1 repo` or `1,200 repos`."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
