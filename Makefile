# Everything is installed into .venv, so only Python 3.11 or later and make are needed.
PYTHON ?= python3
BIN := .venv/bin
KERNEL_TESTS := tests/_base/test_kernels.py tests/engine/test_engine.py tests/engine/test_depth_first.py \
	tests/tree/test_prediction.py tests/algorithms/test_peers.py tests/algorithms/test_branch_order.py

.PHONY: example test test-firefox test-floors test-bounds test-installed test-slow lint benchmark

example: .venv/has-example
	mkdir -p build
	$(BIN)/python examples/penguins.py build/penguins.csv
	$(BIN)/whytree fit build/penguins.csv --target species --out build/penguins.json --report build/penguins.html

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

test-firefox: .venv/has-test
	WHYTREE_BROWSER=firefox $(BIN)/pytest tests/draw/test_report.py

# At the lowest versions that pyproject.toml allows, in an environment of its own. It includes test-bounds.
test-floors:
	PYTHON=$(PYTHON) .ci/floors $(KERNEL_TESTS)

# Compiled kernels check no bounds unless they are told to.
test-bounds: .venv/has-test
	NUMBA_BOUNDSCHECK=1 WHYTREE_COMPILE=always $(BIN)/pytest $(KERNEL_TESTS)

test-installed:
	.ci/installed

# The SQL exports in Spark.
test-slow: .venv/has-slow
	$(BIN)/pytest -m slow

lint: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/has-benchmark
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	WHYTREE_COMPILE=never $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
