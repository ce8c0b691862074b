PYTHON ?= python3
TORCH ?= 2.13.0
BIN := .venv/bin
KERNELS := setup.py $(shell grep -rlE --include='*.py' --include='*.pxd' '^(c?import|from) (cython|libc)' spacy_clusterlink)
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Compiling all of torch and Ray takes minutes, so Python compiles and keeps just what the tests import.
INSTALL_FOR_TESTS := $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install lint check test

demo: .venv/.demo
	@$(BIN)/python assets/demo.py

install: .venv/.install .venv/.kernels

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

check: lint
	$(PYTEST) -m "not slow"

test: lint
	$(PYTEST)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: setup.cfg $(KERNELS) | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[hpo]"
	@touch $@

.venv/.install: setup.cfg | $(BIN)/python
	$(INSTALL_FOR_TESTS) "torch==$(TORCH)"
	$(INSTALL_FOR_TESTS) --editable ".[dev,hpo,negation,neural,ray,scispacy,serve]"
	@touch $@ && touch .venv/.kernels .venv/.demo

# Installing builds them all. After that, only those whose source has changed are built again.
.venv/.kernels: $(KERNELS) | .venv/.install
	$(BIN)/python setup.py --quiet build_ext --inplace $(if $(filter setup.py,$?),--force)
	@touch $@ .venv/.demo
