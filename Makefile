PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo install test lint docs

demo: $(INSTALLED)
	$(BIN)/delib run menu allocation -m bot:honest -m bot:silent -m bot:random --name demo

install: $(INSTALLED)

# Many tests wait on a server or a screen, so even two cores keep three workers busy.
test: $(INSTALLED)
	$(BIN)/pytest -q -n 3 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(INSTALLED)
	$(BIN)/python docs/make_reference.py

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable ".[dev]"
	touch $@
