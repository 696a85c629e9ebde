# Each target first makes .venv, with the pinned versions, if it is missing or out of date.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
SPACY_MODEL := .venv/spacy/en_core_web_sm/en_core_web_sm-3.8.0

.PHONY: install spacy-model demo test lint benchmarks constraints

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# spaCy's English model is not on PyPI. The tests look for it here.
spacy-model: $(READY)
	test -d $(SPACY_MODEL) || micromamba create --yes --quiet --no-deps --prefix "$(CURDIR)/.venv/spacy" \
		--channel conda-forge spacy-model-en_core_web_sm=3.8.0

demo: $(READY)
	$(BIN)/peerwell demo

test: $(READY)
	$(BIN)/pytest --numprocesses auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

# Pins the newest versions that work on the oldest supported Python.
constraints:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev,bench]'
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip > constraints.txt
