PYTHON ?= python3
TORCH ?= 2.13.0
BIN := .venv/bin

# Compiling all of torch and Ray takes minutes, so Python compiles and keeps just what the tests import.
INSTALL_FOR_TESTS := $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test

demo: .venv/.demo
	@$(BIN)/python assets/demo.py

install: .venv/.install

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# The kernels compile meanwhile, once for all the test processes.
	$(BIN)/python tests/command_server.py & $(BIN)/mypy && wait $$!
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[hpo]"
	@touch $@

.venv/.install: setup.cfg | $(BIN)/python
	$(INSTALL_FOR_TESTS) "torch==$(TORCH)"
	$(INSTALL_FOR_TESTS) --editable ".[dev,hpo,neural,ray,scispacy]"
	@touch $@ .venv/.demo
