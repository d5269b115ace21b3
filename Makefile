PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: run test lint bench train

run: $(VENV)/.run
	$(BIN)/leafcheck serve $(ARGS)

test: $(VENV)/.test
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks.compare $(ARGS)

# glibc would otherwise return every large tensor to the kernel, and fault it in again, and torch's
# idle threads would spin on the core that prepares the next batch.
train: $(VENV)/.train
	MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000 \
		OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 $(BIN)/python -m training $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.test $(VENV)/.bench $(VENV)/.train: $(VENV)/.%: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
