"""Two real releases of tokenizers.js, from each side of its translation of patterns."""

import json

import pytest

from examining import examine_configured
from tokscan._readers.provision import provide_all
from tokscan._readers.tokenizers_js import TOKENIZERS_JS


@pytest.fixture(scope="session")
def javascript():
    return provide_all(TOKENIZERS_JS, ("0.1.3", "0.2.0"))


@pytest.fixture(scope="session")
def rust(runtimes):
    return {runtime.version: runtime for runtime in runtimes}


@pytest.fixture
def examined(prober, rust, javascript):
    def run(data, config=None, *, releases=("0.2.0",), against=("0.23.3",), **options):
        files = {"tokenizer.json": data}
        if config is not None:
            files["tokenizer_config.json"] = (
                config if isinstance(config, bytes) else json.dumps(config).encode()
            )
        chosen = [rust[version] for version in against]
        chosen += [runtime for runtime in javascript if runtime.version in releases]
        return examine_configured(files, options.pop("prober", prober), chosen, **options)

    return run
