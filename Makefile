PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install scan test test-slow test-llama-cpp lint bench docs real-build

install: $(READY)

# Ray starts several times faster from compiled bytecode.
$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("tokscan needs Python 3.11 to 3.14, and this is %d.%d. Name another: make PYTHON=python3.12" % sys.version_info[:2])'
	@$(PYTHON) -c 'import platform, sys; (sys.platform, platform.machine()) != ("darwin", "x86_64") or sys.exit("Ray has no wheel for Intel Macs. Use Linux, or on Apple silicon an arm64 Python: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[dev]'
	@touch $@

scan: $(READY)
	$(BIN)/tokscan scan --job quickstart

# One more than the cores of a small machine, since many tests wait for a process or a timeout.
test: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist loadscope -m "not slow"

test-slow: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist loadscope -m slow

# Needs llama-tokenize on the PATH. Takes VOCABULARIES=FOLDER, such as the models folder of llama.cpp.
test-llama-cpp: $(READY)
	VOCABULARIES="$(VOCABULARIES)" $(BIN)/pytest -rs tests/real_llama_cpp.py tests/real_llama_cpp_conversions.py tests/shrink/real_llama_cpp_shrink.py

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY)
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(ONLY)

# Compiles a release's Rust source, so it needs cargo and some minutes. Takes RELEASE=0.23.3 or SDIST=FILE.
real-build: $(READY)
	RELEASE="$(RELEASE)" SDIST="$(SDIST)" $(BIN)/pytest --verbose --exitfirst --durations 0 tests/real_build.py

docs: $(READY)
	$(BIN)/python docs/generate.py
