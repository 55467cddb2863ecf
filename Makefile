PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-cluster lint generate benchmark

demo: $(VENV)/installed
	$(BIN)/graphfarm run examples/billing/sample-data.yaml examples/billing/reconcile.yaml

test: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -q

test-cluster: $(VENV)/installed-dev
	$(BIN)/pytest tests/cluster -v --tb=short

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(VENV)/installed-dev
	$(BIN)/python tools/generate.py
	$(BIN)/python tools/node_reference.py
	$(BIN)/python tools/python_api.py
	$(BIN)/python tools/dashboard.py
	$(BIN)/python tools/values_schema.py

benchmark: $(VENV)/installed-dev .venv-peers/installed
	$(BIN)/python -m benchmarks $(SUITES)

.venv-peers/installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet 'pip>=25.1'
	.venv-peers/bin/python -m pip install --quiet --group peers
	touch $@

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) --editable '.[dev]'
	touch $@
