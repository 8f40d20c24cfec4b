# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.15 ...`.
VENV ?= .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif
INSTALL := "$(BIN)/python" -m pip install --quiet --no-compile --disable-pip-version-check
STAMP := "$(BIN)/python" -c "import sys; open(sys.argv[1], 'w').close()"

.PHONY: demo test lint docs dev

demo: $(VENV)/installed
	"$(BIN)/tausik" demo

# Hooks and trials write no bytecode, so each would compile the modules that only they import.
test: dev
	"$(BIN)/python" -m compileall -q tausik pytest_tausik precommit_hooks
	"$(BIN)/python" -m pytest -n auto --dist worksteal $(ARGS)

lint: dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" --strict
	"$(BIN)/lint-imports"

docs: dev
	"$(BIN)/python" docs/reference.py

dev: $(VENV)/installed-dev

$(VENV)/pyvenv.cfg:
	@"$(PYTHON)" -c "import sys; sys.version_info >= (3, 11) or sys.exit('Needs Python 3.11+: make PYTHON=...')"
	"$(PYTHON)" -m venv "$(VENV)"

$(VENV)/installed: $(VENV)/pyvenv.cfg pyproject.toml pytest_tausik/tausik.pth
	$(INSTALL) --editable .
	@$(STAMP) $@

# PINS narrows the versions, as in `make dev PINS="pytest==8.*"`.
$(VENV)/installed-dev: $(VENV)/pyvenv.cfg pyproject.toml pytest_tausik/tausik.pth
	$(INSTALL) --editable ".[dev]" $(patsubst %,"%",$(PINS))
	@$(STAMP) $@
