PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow lint reference benchmark benchmark-gpu

demo: $(VENV)/.installed
	$(BIN)/gnnsearch run quickstart

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile

test-slow: $(VENV)/.installed-dev
	$(BIN)/pytest -q -m slow

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: $(VENV)/.installed
	$(BIN)/python -m gnnsearch.spec.reference > docs/reference.md

benchmark: $(VENV)/.installed
	$(BIN)/python -m benchmarks.speed $(WORKLOADS)

benchmark-gpu: $(VENV)/.installed-dev
	$(BIN)/pytest -q tests/training tests/models -k cuda
	$(BIN)/python -m benchmarks.speed --gpu $(WORKLOADS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/.installed
