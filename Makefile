PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(PYTHON_VERSION)
GENSIM_PYTHON ?= 3.13
TORCH ?= auto
BIN := .venv/bin

# uv finds or downloads the right Python. Without uv on the PATH, any python3 installs a copy here.
UV := $(or $(shell command -v uv),.venv-uv/bin/uv)
INSTALL := $(UV) pip install --compile-bytecode --python .venv

HAS_VERSION := import sys; assert "%d.%d" % sys.version_info[:2] == "$(PYTHON_VERSION)"
NEW_VENV_IF_NEEDED := $(shell $(BIN)/python -E -c '$(HAS_VERSION)' >/dev/null 2>&1 || echo new-venv)

.PHONY: run test lint check-js messages record-gensim test-setup new-venv

run: .venv/app
	$(BIN)/w2v-explorer

# Many tests start Python, which compiles the source each time if PYTHONDONTWRITEBYTECODE is set.
test: test-setup
	$(BIN)/python -m compileall -q pages w2v_core
	$(BIN)/pytest --numprocesses=logical --maxprocesses=4

lint: .venv/checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Only this needs Node.js: a linter, a type check, and tests of the scripts that compute.
check-js:
	cd tests/js && npm ci && npm run check

# Lists each new string in the translations' files, and drops those that are gone.
messages: .venv/app
	$(BIN)/python -m pages.language.extraction

# Runs the comparisons against gensim itself, and records its results for `make test`.
record-gensim: .venv/checks .venv-gensim/installed
	rm -f tests/gensim_reference/recordings/*.json
	RECORD_GENSIM=1 $(BIN)/pytest $$(grep -rl "gensim_reference\." tests --include="test_*.py")

# Without a browser the tests in tests/browser say so and are skipped, except in CI.
test-setup: .venv/checks
	-$(BIN)/python tests/browser/chromium.py

.venv-uv/bin/uv:
	python3 -m venv --clear .venv-uv
	.venv-uv/bin/pip install --quiet uv

# The old .venv is deleted only when there is a Python for the new one.
new-venv: | $(UV)
	@$(UV) run --quiet --no-project --python $(PYTHON) python -E -c '$(HAS_VERSION)' || { \
		echo "Python $(PYTHON_VERSION) is needed, and $(PYTHON) is missing or another version;" \
			"install it, or name it as in: make run PYTHON=/path/to/python" >&2; exit 1; }
	rm -rf .venv
	$(UV) venv --seed --python $(PYTHON) .venv

# uv picks the build of torch that suits this machine. If PyTorch's index cannot be reached, the
# second command takes PyPI's build, which on Linux brings 3 GB of CUDA.
.venv/app: requirements.txt pyproject.toml $(NEW_VENV_IF_NEEDED) | $(UV)
	-$(INSTALL) --torch-backend $(TORCH) -c requirements.txt torch
	$(INSTALL) -r requirements.txt -e .
	touch $@

# Compiling here saves every worker of the tests from doing the same.
.venv/checks: .venv/app
	$(INSTALL) -r requirements.txt -e ".[test,lint]"
	$(BIN)/python -c "from w2v_core.training import training_run; training_run.warm_up_engines()"
	$(BIN)/python -c "from w2v_core.analysis.maps.worker import warm_up; warm_up()"
	touch $@

# gensim has no build for Python 3.14, so the benchmarks and record-gensim run it here.
.venv-gensim/installed: tests/gensim_reference/requirements.txt | $(UV)
	$(UV) venv --clear --python $(GENSIM_PYTHON) .venv-gensim
	$(UV) pip install --compile-bytecode --python .venv-gensim -r $<
	touch $@
