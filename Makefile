PYTHON ?= python3
BIN := .venv/bin
FOLDERS := serving export training engine ingest quality records urdu
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: setup demo test lint kafka check-k8s

setup: .venv/.everything

demo: .venv/.runtime
	$(BIN)/khulasa demo

test: setup
	$(BIN)/pytest

kafka: .venv/.runtime
	$(BIN)/python -m tests.brokers.kafka

check-k8s: setup
	$(BIN)/python k8s/check.py --crds "$(CRDS)"

# mypy and import-linter cannot follow package-dir, so they read the package as a tree of links.
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	$(BIN)/python -c "import os, shutil; [shutil.copytree(os.path.abspath(folder), 'build/lint/khulasa/' + name, copy_function=os.symlink) for folder, name in [('app', ''), *((f, f) for f in '$(FOLDERS)'.split())]]"
	MYPYPATH=build/lint $(BIN)/mypy --package khulasa
	PYTHONPATH=build/lint $(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[train,dev]'
	touch $@ .venv/.runtime
