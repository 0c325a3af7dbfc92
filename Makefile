PYTHON ?= python3
BIN := .venv/bin
export DAGSTER_HOME ?= $(CURDIR)/.dagster

.PHONY: build test ui lint

build: .venv/ready
	$(BIN)/han2han build

test: .venv/ready-test
	$(BIN)/pytest -n 2 --dist worksteal

ui: .venv/ready
	$(BIN)/han2han ui

lint: .venv/ready-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Activating the environment also tells `dagster` which module to load and where the history is.
.venv/ready: pyproject.toml constraints.txt
	@test -x $(BIN)/pip || $(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit( \
		"Dagster needs Python 3.11 to 3.14, and this is %d.%d. Name another: make PYTHON=python3.13" % sys.version_info[:2])'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable .
	$(BIN)/python -c 'from han2han_assets.orchestration.home import prepare_home; prepare_home()'
	grep -q DAGSTER_MODULE_NAME $(BIN)/activate || printf '%s\n' \
		'export DAGSTER_MODULE_NAME=han2han_assets.definitions' \
		'export DAGSTER_HOME="$${DAGSTER_HOME:-$${VIRTUAL_ENV%/*}/.dagster}"' >> $(BIN)/activate
	touch $@

.venv/ready-%: .venv/ready
	$(BIN)/pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable '.[$*]'
	touch $@
