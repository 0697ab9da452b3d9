PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-live lint

setup: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Assay needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	@echo 'Installing Assay and its dependencies into .venv. This takes a few minutes, and pip prints nothing meanwhile.'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.lock -e .
	@touch $@
	@echo 'Installed.'

demo: setup
	$(BIN)/assay demo $(ARGS)

# Hundreds of processes start, so none should compile the project again or start idle threads.
test: setup
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 4 --dist loadfile $(ARGS)

# Spends a little money with whichever providers have a key.
test-live: setup
	$(BIN)/python -m tests.live

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	home=$$(mktemp -d) && ASSAY_HOME=$$home $(BIN)/python manage.py makemigrations --check --dry-run
