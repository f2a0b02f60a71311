PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/pip" install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint schema

demo: .venv/installed
	@home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
	env -u LITSIFT_DATABASE_URL -u LITSIFT_CONFIG LITSIFT_HOME="$$home" "$(BIN)/litsift" run examples/update.xml

test: lint
	"$(BIN)/pytest" --numprocesses 2 --dist loadgroup

# mypy and import-linter cannot follow an editable install that maps folders to other names, and
# mypy would then pass without checking anything. They get a copy laid out as it is installed.
lint: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -pR app build/lint/litsift && cp -pR schemas pipeline worker build/lint/litsift/
	cd build/lint && "$(BIN)/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache \
		litsift ../../examples ../../benchmarks
	cd build/lint && "$(BIN)/lint-imports" --config ../../pyproject.toml --no-cache

schema: .venv/installed
	"$(BIN)/python" -m litsift.schemas.events > schemas/event.schema.json

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) '.[service]'
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) '.[dev]'
	@touch $@ .venv/installed
