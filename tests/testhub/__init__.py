"""A Hugging Face Hub on loopback, for tests and benchmarks.

with Hub() as hub:
    hub.add_repo("org/name", {"tokenizer.json": b"{}"})
    HfApi(endpoint=hub.url).model_info("org/name")
"""

from .content import SparseFile
from .faults import Fault
from .hub import Hub
from .messages import Request
from .repo import Repo
from .threads import Discussion

__all__ = ["Discussion", "Fault", "Hub", "Repo", "Request", "SparseFile"]
