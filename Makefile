# Each target sets up .venv for itself. Only Python 3.11 or later is needed.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
PYTEST := $(BIN)/pytest --numprocesses auto --dist loadfile -rs

.PHONY: demo site learn marks test test-end-to-end lint lab bench bench-quick constraints

demo: .venv/.engine
	$(BIN)/chalkgrad demo

# Serves the demo's course, and prints a student's link and an instructor's. PORT=8001 picks another port.
site: .venv/.engine
	@test -d chalkgrad-demo || $(BIN)/chalkgrad demo
	@cd chalkgrad-demo && ../$(BIN)/python ../scripts/demo_site.py $(PORT)

# NAME=08_logistic picks the assignment. Otherwise `learn` opens the first, and `marks` takes the one saved last.
# `marks` gives no key away, so that a second try is still worth making. KEYS=1 shows all.
learn: .venv/.engine
	@$(BIN)/python scripts/learn.py open $(NAME)

marks: .venv/.engine
	@$(BIN)/python scripts/learn.py mark $(NAME) $(if $(KEYS),,--hints)

test: .venv/.dev
	$(PYTEST) -m 'not end_to_end'

test-end-to-end: .venv/.dev
	$(PYTEST) -m end_to_end

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

lab: .venv/.engine
	$(BIN)/python scripts/lab.py

# Otter has an environment of its own, so that its requirements cannot change ours.
bench: .venv/.engine .venv-otter/.otter
	$(BIN)/python -m benchmarks.against_stock
	$(BIN)/python -m benchmarks --otter .venv-otter/bin/otter

# The headline ratios, in about five minutes. The PyTorch assignment is left out unless .venv has torch.
bench-quick: .venv/.engine
	@$(BIN)/python -m benchmarks.against_stock --quick

# Pins the newest versions that pyproject.toml allows. Not PyTorch's: the right build of it depends on the machine.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra cluster --extra dev --universal --python-version 3.11 \
		--upgrade --quiet --no-header --no-annotate --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(PIP) uv

.venv/.engine: WANTED := --constraint constraints.txt --editable .
.venv/.dev: WANTED := --constraint constraints.txt --editable '.[cluster,dev]'
# uv takes a fraction of pip's time, but does not read pip's settings, which may name the only index within reach.
.venv/.engine .venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python $(WANTED) || $(PIP) $(WANTED)
	$(BIN)/python -m compileall -q src
	touch $@

.venv-otter/.otter:
	$(PYTHON) -m venv .venv-otter
	.venv-otter/bin/python -m pip install --quiet otter-grader==7.0.0 ipykernel matplotlib pytest
	touch $@
