PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-newest format lock

demo: .venv/core-installed
	$(BIN)/bias-audit report
	$(BIN)/bias-audit report -o report.html

test: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

# The newest release of every dependency, without torch. Give the newest Python as PYTHON.
# The simulations are slow, and only repeat code that the other tests run.
test-newest:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/python -m pip install --quiet -e '.[test]'
	.venv-newest/bin/pytest -q -n 2 -m 'not simulation' \
		-W error::DeprecationWarning -W error::FutureWarning

# Lock the newest releases, with the oldest supported Python. Torch is moved by hand, and the
# packages that its build for GPUs needs are left to it, since they differ between machines.
lock:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/python -m pip install --quiet $$(grep ^torch== requirements.lock) -e '.[hf,dev]'
	.venv-newest/bin/python -m pip freeze --all --exclude-editable --exclude pip \
		| grep -Ev '^(nvidia|cuda|triton)' | sed 's/+.*//' > requirements.lock

format: .venv/dev-installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core-installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

# With no index, the second step fails if setup.cfg asks for anything that is not locked.
.venv/dev-installed: setup.cfg requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-index --no-build-isolation -e '.[hf,dev]'
	touch $@ .venv/core-installed
