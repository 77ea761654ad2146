# Needs only Python 3.11 or newer. Node.js comes from a wheel, into .venv.
PYTHON ?= python3
PORT ?= 8000
# Some of the Python tests, such as TESTS=tests/ml. By default, all.
TESTS ?=
export PATH := $(CURDIR)/.venv/bin:$(PATH)

# Else each of the many processes that tests start would compile all the source again.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
NPM := $(BIN)/npm --prefix frontend
PACKAGES := .venv/.installed
NODE_MODULES := frontend/node_modules/.package-lock.json
BUNDLE := backend/web/bundle/index.html
FRONT_END := $(shell find frontend/src frontend/public -type f ! -name schema.ts) \
	frontend/index.html frontend/vite.config.ts
# Tools that load Django's settings must not touch the user's own data folder.
SCRATCH := CONELOOP_DATA=$(CURDIR)/.venv/scratch

.PHONY: install demo test test-lab test-install lint types format

install: $(BUNDLE)

demo: install
	$(BIN)/coneloop demo --port $(PORT)

test: install
	$(NPM) test
	$(BIN)/pytest $(TESTS)

test-lab: install
	$(BIN)/python -m tests.lab_servers $(BIN)/pytest tests/backend tests/browser/test_whole_loop.py \
		--ignore tests/backend/cli

test-install: install
	$(BIN)/pytest -m packaging tests/test_installation.py

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run typecheck
	$(NPM) run lint

types: $(NODE_MODULES)
	$(SCRATCH) $(BIN)/python manage.py spectacular --validate --fail-on-warn \
		--format openapi-json --file frontend/openapi.json
	$(NPM) run types

format: $(NODE_MODULES)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(NPM) run format

$(PACKAGES): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt
	$(BIN)/pip install --no-deps --no-build-isolation --editable .
	touch $@

$(NODE_MODULES): frontend/package-lock.json | $(PACKAGES)
	$(NPM) ci

$(BUNDLE): $(PACKAGES) $(NODE_MODULES) $(FRONT_END)
	$(NPM) run build
