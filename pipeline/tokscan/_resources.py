"""Finds the SQL files, templates and stock jobs, in a wheel or in a checkout."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def resource_folder(name: str) -> Path:
    """Return `jobs`, `queries` or `reports/templates`."""
    bundled = _PACKAGE / "_bundled"
    return (bundled if bundled.is_dir() else _PACKAGE.parents[1]) / name


def sql_beside(module_file: str) -> Callable[[str], str]:
    """Return a function that reads a statement, by name, from the `sql` folder beside a module."""
    return cache(lambda name: (Path(module_file).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8"))
