# Every target sets up what it needs, so each works on a fresh clone.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format docs browser

demo: browser
	@$(BIN)/tabwarden demo

test: browser node_modules/.installed
	@scripts/install-test-tools
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.installed node_modules/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx biome ci
	npx tsc

format: .venv/.installed node_modules/.installed
	$(BIN)/ruff check --fix --quiet || true
	$(BIN)/ruff format
	npx biome check --write

browser: .venv/.installed
	@scripts/install-browser

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable . --group dev
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps miniwob==1.1.0
	@touch $@

node_modules/.installed: package-lock.json
	npm ci --silent
	@touch $@
