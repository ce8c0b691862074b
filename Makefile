PYTHON ?= python3
TORCH ?= 2.13.0
BIN := .venv/bin

.PHONY: demo install test

demo: .venv/.demo
	@$(BIN)/python assets/demo.py

install: .venv/.install

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[hpo]"
	@touch $@

.venv/.install: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet "torch==$(TORCH)"
	$(BIN)/pip install --quiet --editable ".[dev,hpo,neural,scispacy]"
	@touch $@ .venv/.demo
