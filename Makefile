# Needs only Python 3.11 or newer. Node.js comes from a wheel, into .venv.
PYTHON ?= python3
PORT ?= 8000
# Tests that go through a whole study, train for long, or start and kill servers.
SLOW := $(wildcard tests/browser/test_*.py) tests/browser/drafts tests/faults tests/releases \
	tests/extending tests/test_deployment.py tests/test_shared_storage.py tests/backend/demo \
	tests/backend/analysis/test_random_actions.py tests/backend/security/test_fuzzing.py \
	tests/backend/cli/test_serve.py tests/backend/cli/test_sharing.py \
	tests/backend/operations/test_backup.py tests/backend/operations/test_upgrade.py \
	tests/ml/detection/aa_unet/test_training.py
# Some of the Python tests, such as TESTS=tests/ml. By default, all but the slow ones.
TESTS ?= $(addprefix --ignore ,$(SLOW))
export PATH := $(CURDIR)/.venv/bin:$(PATH)

# Else each of the many processes that tests start would compile all the source again.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
NPM := $(BIN)/npm --prefix frontend
# A process for each core, with one thread.
PYTEST := env OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 --maxschedchunk 20
PACKAGES := .venv/.installed
NODE_MODULES := frontend/node_modules/.package-lock.json
BUNDLE := backend/web/bundle/index.html
FRONT_END := $(shell find frontend/src frontend/public -type f ! -name schema.ts) \
	frontend/index.html frontend/vite.config.ts
# Tools that load Django's settings must not touch the user's own data folder.
SCRATCH := CONELOOP_DATA=$(CURDIR)/.venv/scratch

.PHONY: install demo test test-slow test-lab test-install lint types format

install: $(BUNDLE)

demo: install
	$(BIN)/coneloop demo --port $(PORT)

test: install
	$(NPM) test
	$(PYTEST) $(TESTS)

test-slow: install
	$(PYTEST) $(SLOW)

test-lab: install
	$(BIN)/python -m tests.lab_servers $(PYTEST) tests/backend tests/browser/test_whole_loop.py \
		--ignore tests/backend/cli --ignore tests/backend/demo/test_iterations.py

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
