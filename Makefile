PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint lock

setup: .venv/ready

.venv/ready: requirements/dev.txt setup.py
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python .venv --requirement requirements/dev.txt
	$(BIN)/uv pip install --quiet --python .venv --no-deps --editable .
	touch $@

demo: setup
	$(BIN)/vpr demo

test: setup
	$(BIN)/pytest --numprocesses 2

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.10 --no-annotate --all-extras \
		--custom-compile-command "make lock" --output-file requirements/dev.txt setup.py requirements/dev.in
