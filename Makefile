# The first use builds .venv with the pinned versions. docs/install.md says what it needs.
PYTHON ?= python3
BIN := .venv/bin
# The pinned numpy and scipy, the last for Python 3.11, have no wheels for 3.15.
PINS = $(shell test -d .venv/lib/python3.15 || echo -c constraints.txt)
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PINS) -e

.PHONY: run demo test test-install lint bench chaos model pins

run: .venv/.kernels  ## live posts, with the dashboard; flags go in ARGS="--port 9000"
	@exec $(BIN)/eurosent run $(ARGS)

demo: .venv/.kernels  ## the same on synthetic posts, offline
	@exec $(BIN)/eurosent demo $(ARGS)

test: .venv/.dev .venv/.kernels
	$(BIN)/pytest -n 2 --dist loadfile --ignore tests/install $(ARGS)

test-install: .venv/.dev  ## installs as a stranger would; needs the network and micromamba
	$(BIN)/pytest -n 2 --dist loadfile --timeout 600 tests/install $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench .venv/.kernels  ## needs the reference data: see docs/contributing.md
	$(BIN)/python -m benchmarks $(ARGS)

chaos: .venv/.dev .venv/.kernels  ## needs Kafka and Redis: see docs/contributing.md
	$(BIN)/python -m benchmarks.chaos $(ARGS)

model: .venv/.dev  ## rebuilds the default model from the reference data
	$(BIN)/python -m training.build $(ARGS)

pins:  ## needs uv
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 16) or sys.exit("eurosent needs Python 3.11 to 3.15. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing eurosent into .venv; this takes a few minutes, once." >&2
	$(INSTALL) .
	@touch $@

.venv/.kernels: .venv/.product $(wildcard eurosent_core/*.py eurosent_core/*/*.py)
	@echo "Compiling the kernels; this takes about half a minute, once." >&2
	@$(BIN)/python -m compileall -q eurosent_core services
	@$(BIN)/python -m eurosent_core.precompile
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.product

.venv/.bench: .venv/.dev
	$(INSTALL) '.[dev,bench]'
	@touch $@
