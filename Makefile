# Each target sets up what it needs in .venv, the first time and after sources change.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := $(shell find csrc src -type f) setup.py

.PHONY: demo test lint wheel platforms sanitize fuzz clean

demo: $(VENV)/built
	$(BIN)/python -m wordvane demo

test: $(VENV)/built $(VENV)/with-test
	$(BIN)/python -m pytest

lint: $(VENV)/built $(VENV)/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(abspath $(BIN)):$$PATH" cython-lint src/*.pyx src/*.pxd
	$(BIN)/mypy

# The sdist, a wheel built from it and repaired, and a trial of that wheel outside the checkout.
wheel: $(VENV)/with-wheel
	rm -rf dist build/unrepaired
	$(BIN)/python -m build --quiet --outdir build/unrepaired
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --strip -w dist build/unrepaired/*.whl
	mv build/unrepaired/*.tar.gz dist
	tools/try-install $(PYTHON) dist/*.whl

# Other compilers and CPUs. docs/platforms.md lists what each check needs.
CHECKS ?= clang cross avx512 no-avx neon
platforms: $(VENV)/built $(VENV)/with-test $(VENV)/with-platforms
	PYTHON=$(abspath $(BIN))/python tools/check-platforms $(CHECKS)

sanitize: $(VENV)/built $(VENV)/with-test
	PYTHON=$(BIN)/python tools/sanitize address
	PYTHON=$(BIN)/python tools/sanitize thread

FUZZ_SECONDS ?= 300
fuzz: $(VENV)/built $(VENV)/with-fuzz
	for target in corpus vector-text vector-binary model-file gensim-pickle; do \
		PYTHON=$(BIN)/python tools/sanitize fuzz $$target $(FUZZ_SECONDS) || exit; \
	done

clean:
	rm -rf $(VENV) build dist python/*.egg-info python/wordvane/_native/*.so

$(VENV)/created: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade "pip>=25.1" "setuptools>=77" "Cython>=3.1"
	touch $@

$(VENV)/built: $(VENV)/created $(NATIVE)
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@

# with-test, with-lint and so on: a dependency group of pyproject.toml.
$(VENV)/with-%: $(VENV)/created
	$(BIN)/pip install --quiet --group $*
	touch $@
