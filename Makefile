PYTHON ?= python$(file < .python-version)
BIN := .venv/bin

KILTED_PYTHON ?= python3.12
OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= python3.15
UV_PIP := $(BIN)/uv pip install --quiet --compile-bytecode

.PHONY: setup demo test lint lock matrix

setup: .venv/ready

.venv/ready: .python-version requirements/dev.txt setup.py
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	$(UV_PIP) --python .venv --requirement requirements/dev.txt
	$(UV_PIP) --python .venv --no-deps --editable .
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

# The whole suite on Jazzy, the nodes on Kilted, and the core on the oldest libraries and on the newest Python.
matrix: test
	$(call test-with,kilted,$(KILTED_PYTHON),test/*node*.py test/test_messages.py test/test_paper_descriptors.py)
	$(call test-with,oldest,$(OLDEST_PYTHON),)
	$(call test-with,newest,$(NEWEST_PYTHON),)

define test-with
$(BIN)/uv venv --quiet --clear --python $(2) .venv-$(1)
$(UV_PIP) --python .venv-$(1) --editable '.[test]' pytest-xdist --requirement requirements/$(1).in
.venv-$(1)/bin/pytest --numprocesses 2 $(3)
endef

lock:
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version $(file < .python-version) --no-annotate --all-extras \
		--custom-compile-command "make lock" --output-file requirements/dev.txt setup.py requirements/dev.in
