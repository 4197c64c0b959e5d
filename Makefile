# Each target does its own set-up, in .venv. It needs Python 3.11+ and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
CYTHON_SOURCES := $(wildcard kbandit/kernels/*.pyx kbandit/kernels/*.pxd)

.PHONY: run test lint benchmark validation screenshots

run: .venv/installed
	$(BIN)/python installer/qt_libraries.py
	$(BIN)/kbandit

test: .venv/installed
	$(BIN)/python installer/qt_libraries.py --headless
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# mypy and import-linter do not follow setuptools' package-dir, so they get a copy laid out as it is installed.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint $(CYTHON_SOURCES)
	rm -rf build/lint && mkdir -p build/lint && cp -Rp kbandit build/lint && cp -Rp gui resources build/lint/kbandit
	cd build/lint && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy kbandit \
		../../benchmarks ../../installer ../../setup.py
	cd build/lint && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

benchmark: .venv/installed
	$(BIN)/python installer/qt_libraries.py --headless
	$(BIN)/pip install --quiet numba mabwiser tea-tasting polars
	$(BIN)/python -m benchmarks $(ONLY)

validation screenshots: .venv/installed
	$(BIN)/python -m benchmarks.$@

# Compiles only the modules that an edit affects.
.venv/installed: .venv/dependencies $(CYTHON_SOURCES) kbandit/kernels/lanes.h
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

# Cython comes first: were its own .pxd files newer than the kernels, those would all be built a second time.
.venv/dependencies: pyproject.toml setup.py
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "kbandit needs Python 3.11 or newer")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check 'setuptools>=77' 'cython>=3.1'
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
