PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

DATA = $(or $(FACTORLOOM_DATA),../shared/data)

.PHONY: demo test lint models

demo: $(VENV)/.installed
	@$(BIN)/coref resolve examples/article.txt

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto --maxprocesses 4

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

# Of GUM, only the genres whose licence allows commercial use.
models: $(VENV)/.installed
	grep -E '"licence": "CC BY(-SA)? [0-9]' $(DATA)/pronouns/train.jsonl | $(BIN)/coref train \
		$(DATA)/news/en/train.jsonl - --dev $(DATA)/news/en/dev.jsonl -o coref/models/en.model
	$(BIN)/coref train $(DATA)/news/zh/train.jsonl --dev $(DATA)/news/zh/dev.jsonl \
		-o coref/models/zh.model
