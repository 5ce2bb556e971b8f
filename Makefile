PYTHON ?= python$(shell cat .python-version)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed

.PHONY: demo test test-windows test-consumers lint docs sample-data bench clean

demo: $(INSTALLED)
	$(BIN)/dl-split split sample_data -o splits

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto

test-windows: $(INSTALLED)
	scripts/test_windows.sh

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(INSTALLED)
	$(BIN)/python scripts/generate_docs.py

sample-data: $(INSTALLED)
	$(BIN)/python scripts/draw_sample_data.py sample_data

# The peers get an environment of their own. CASES picks some, as in: make bench CASES="photos-1000 help"
bench: $(INSTALLED)
	$(PYTHON) -m venv .venv-bench
	$(subst .venv,.venv-bench,$(BIN))/python -m pip install --quiet -r benchmarks/peers.txt
	$(BIN)/python benchmarks/speed.py --peers $(subst .venv,.venv-bench,$(BIN))/python $(CASES)

# The real trainers are large, so they get an environment of their own.
test-consumers:
	$(PYTHON) -m venv .venv-consumers
	$(subst .venv,.venv-consumers,$(BIN))/python -m pip install --quiet --editable . -r tests/consumers/requirements.txt
	$(subst .venv,.venv-consumers,$(BIN))/pytest -q tests/consumers

clean:
	rm -rf .venv .venv-* .bench splits dist

$(INSTALLED): pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev,dask,deep,heic]"
	$(BIN)/python -m compileall -q dl_split
	touch $@
