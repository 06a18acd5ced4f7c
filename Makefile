# Every target sets up what it needs, so each works on a fresh clone.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test test-extension bench lint format generate docs browser test-tools

demo: browser
	@$(BIN)/tabwarden demo $(ARGS)

# With bytecode, so that pytest rewrites the tests' assertions once, and not in each worker of each run.
# A third worker keeps two cores busy while a test waits for a process or a timeout.
quick: .venv/.installed test-tools node_modules/.installed test-extension
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 3 --dist worksteal -m "not browser" -ra $(ARGS)

test: browser test-tools node_modules/.installed test-extension
	$(BIN)/pytest -n 3 --dist loadfile -ra $(ARGS)

test-extension: test-tools
	node --test tests/extension/*.test.js

bench: browser test-tools
	$(BIN)/python -m bench $(ARGS)

lint: .venv/.installed node_modules/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/secret_table.py --check
	$(BIN)/python scripts/change_words.py --check
	$(BIN)/python scripts/protocol_types.py --check
	npx biome ci
	npx tsc

format: .venv/.installed node_modules/.installed
	$(BIN)/ruff check --fix --quiet || true
	$(BIN)/ruff format
	npx biome check --write

generate: .venv/.installed
	$(BIN)/python scripts/protocol_types.py
	$(BIN)/python scripts/secret_table.py
	$(BIN)/python scripts/change_words.py

docs: .venv/.installed
	$(BIN)/python scripts/tool_reference.py

browser: .venv/.installed
	@scripts/install-browser

test-tools:
	@scripts/install-test-tools

# Debian ships venv's pip as a package of its own.
$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tabwarden needs Python 3.11+. Name one: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-debian python3-venv || true
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# Compiled now, because under PYTHONDONTWRITEBYTECODE every start would compile it all again.
.venv/.installed: pyproject.toml Makefile | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable . --group dev
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps miniwob==1.1.0
	@$(BIN)/python -m compileall -q bridge console
	@touch $@

node_modules/.installed: package-lock.json | test-tools
	@if command -v npm >/dev/null; then npm ci --silent && touch $@; \
	else echo "npm is missing. The linters and some tests need it: install Node.js 20+." >&2; fi
