PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run demo test test-tools test-agents lint bench dist soak data-fixture

# Pass flags with ARGS, as in: make run ARGS="--bind 127.0.0.1:9000"
run: $(VENV)/.run
	@$(BIN)/python -m storage.git.program || echo "Rooms work without it." >&2
	@$(BIN)/signalbox serve --quickstart $(ARGS)

# With ARGS, as in ARGS=tests/rooms, no system package is installed.
test: $(if $(ARGS),,test-tools) $(VENV)/.dev $(VENV)/.npm
	$(BIN)/pytest --numprocesses auto $(ARGS)

test-tools:
	@PYTHON=$(PYTHON) sh tests/support/system-packages.sh

# The real agents, against a scripted model. ARGS="-k codex" picks one; ARGS=--record renews fixtures.
test-agents: $(VENV)/.dev $(VENV)/.agents
	sh tests/agents/isolated.sh $(BIN)/pytest tests/agents/proof.py --agents $(VENV)/agents $(ARGS)

# Eight scripted agents, a runner and a queue, on a throwaway server. It needs bubblewrap.
demo: $(VENV)/.dev
	@$(BIN)/python -m tests.demo

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy packaging/*.py
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m tests.bench $(ARGS)

# One executable that holds Python and every dependency. Building it needs micromamba.
dist:
	$(PYTHON) packaging/build.py dist/signalbox

# 30 minutes, or as in: make soak ARGS="--minutes 5"
soak: $(VENV)/.dev
	$(BIN)/python -m tests.soak $(ARGS)

# Writes the data folder of this format that later releases must be able to open.
data-fixture: $(VENV)/.dev
	$(BIN)/python -m tests.storage.make_fixture

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
		{ echo "Signalbox needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) -m venv $(VENV) || \
		{ rm -f $@; echo "Python's venv module is needed. On Debian: apt-get install python3-venv"; exit 1; }

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.run

$(VENV)/.npm: tests/support/npm/package.json tests/support/npm/install.sh | $(BIN)/python
	sh tests/support/npm/install.sh $(VENV)/npm
	@touch $@

$(VENV)/.agents: tests/agents/package.json tests/agents/install.sh | $(BIN)/python
	sh tests/agents/install.sh $(VENV)/agents
	@touch $@
