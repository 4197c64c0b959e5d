# Each target does its own set-up, in .venv. It needs Python 3.11+ and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(wildcard kbandit/kernels/*.p[xy][xid] kbandit/kernels/*.h)

.PHONY: run test lint benchmark validation screenshots

run: .venv/installed
	$(BIN)/python installer/qt_libraries.py
	$(BIN)/kbandit

test: .venv/installed
	$(BIN)/python installer/qt_libraries.py --headless
	$(BIN)/pytest

# mypy and import-linter do not follow setuptools' package-dir, so they get a copy laid out as it is installed.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint kbandit/kernels/*.pyx kbandit/kernels/*.pxi
	rm -rf build/lint && mkdir -p build/lint && cp -Rp kbandit build/lint && cp -Rp gui resources build/lint/kbandit
	cd build/lint && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy kbandit \
		../../benchmarks ../../installer ../../setup.py
	cd build/lint && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

benchmark: .venv/installed
	$(BIN)/python installer/qt_libraries.py --headless
	$(BIN)/pip install --quiet numba mabwiser
	$(BIN)/python -m benchmarks $(ONLY)

validation screenshots: .venv/installed
	$(BIN)/python -m benchmarks.$@

.venv/installed: $(BUILD_INPUTS)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "kbandit needs Python 3.11 or newer")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
