PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# A value left by another Django project would be picked up by pytest.
unexport DJANGO_SETTINGS_MODULE

.PHONY: run test lint install lock

# `make run ARGS="--port 8080"` passes options to `vibes serve`.
run: install
	$(BIN)/vibes prepare
	$(BIN)/vibes serve --demo $(ARGS)

# `make test ARGS="tests/jobs -x"` passes options to pytest.
test: install
	$(BIN)/pytest $(ARGS)

# mypy loads the Django settings, which make a data folder.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	VIBES_DATA_DIR=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("VIBES needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# --no-deps: the list is complete, and ultralytics and sahi would add opencv-python on top of the headless build.
$(INSTALLED): requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --no-deps --requirement requirements.txt
	$(BIN)/pip install --disable-pip-version-check --no-deps --no-build-isolation --editable .
	touch $@

# Keeps the present pins where it can; `make lock ARGS=--upgrade` renews them.
# opencv-python needs libGL, which servers lack and only root can install, so its headless build takes its place.
lock:
	$(BIN)/uv pip compile pyproject.toml --group pinned --universal --python-version 3.11 \
		--no-emit-package opencv-python --no-annotate --custom-compile-command "make lock" \
		--quiet --output-file requirements.txt $(ARGS)
