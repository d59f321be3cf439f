"""Real releases, each installed apart, and the child processes that load files in them."""

from tokscan._runtimes.install import provide, provide_all, reproduce
from tokscan._runtimes.prober import Outcome, Prober
from tokscan._runtimes.runtime import Runtime

__all__ = ["Outcome", "Prober", "Runtime", "provide", "provide_all", "reproduce"]
