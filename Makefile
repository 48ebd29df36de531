PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
READY_FOR_TESTS := .venv/ready-for-tests
SYSTEM_PACKAGES := chromium fonts-dejavu-core git iproute2 munge slurm-client slurmctld slurmd
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: run test test-slow test-system lint bench baseline

run: $(READY)
	$(BIN)/rparity run --out results

test: $(READY_FOR_TESTS)
	$(PYTEST) -m 'not slow'

test-slow: $(READY_FOR_TESTS)
	$(PYTEST) -m slow

# As root, on Debian.
test-system: $(READY_FOR_TESTS)
	dpkg --status $(SYSTEM_PACKAGES) > /dev/null 2>&1 || \
	  (apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(SYSTEM_PACKAGES))
	$(BIN)/pytest --numprocesses 3 --dist loadfile tests/system

lint: $(READY_FOR_TESTS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy rparity pyimpl benchmarks
	for pair in workflow/pairs/*/; do $(BIN)/mypy $$pair || exit 1; done
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/python tests/lint_r.py

bench: $(READY_FOR_TESTS)
	$(BIN)/python -m benchmarks

# Only when R's results are meant to change: review what it says has moved.
baseline: $(READY)
	$(BIN)/rparity run --out results --record results/baseline

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(READY_FOR_TESTS): $(READY)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
