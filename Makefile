PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lowest newest benchmark

demo: .venv/.installed
	$(BIN)/sidelight demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lowest newest:
	PYTHON=$(PYTHON) .ci/$@

benchmark: .venv/.installed-dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

# The tests run the deep method on the CPU, at the torch release that its figures were measured with.
.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q torch==2.13.0 -e ".[cluster,deep,heic,dev]"
	touch $@ .venv/.installed
