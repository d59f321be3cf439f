import pytest

from tokscan._examine.folder import examine_folder
from tokscan._examine.gguf import examine_gguf
from tokscan._runtimes import provide_all


@pytest.fixture(scope="session")
def releases():
    """The last transformers 4, and a transformers 5."""
    return provide_all("transformers", ("4.57.6", "5.27.1"), python_download=False)


@pytest.fixture
def examine(prober):
    """Examine a folder's files, or the GGUF file among them."""

    def run(files, runtimes=(), **options):
        if "model.gguf" in files:
            return examine_gguf(files["model.gguf"], prober, runtimes, **options)
        return examine_folder(files, files, prober, runtimes, **options)

    return run
