# Each target makes its own environment; it needs only Python 3.11 or later.
PYTHON ?= python3

.PHONY: demo test lint docs

demo: .venv/made
	.venv/bin/foldwise demo

test: .venv-dev/made
	.venv-dev/bin/pytest -q -n auto --dist loadfile

lint: .venv-dev/made
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports

docs: .venv-dev/made
	.venv-dev/bin/mkdocs build
	.venv-dev/bin/python -m docs.notebook

.venv-dev/made: EXTRAS = [all,test,lint,docs]
.venv/made .venv-dev/made: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --editable '.$(EXTRAS)'
	touch $@
