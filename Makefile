PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
WHEEL_TOOLS := build/wheels/tools
ARCHITECTURES ?= x86_64 aarch64
PLACES ?= venv oldest aarch64

# Python sources are used in place. A change to any of these files needs another install.
BUILT_FROM := pyproject.toml CMakeLists.txt $(shell find hooks sim examples -type f -not -name '*.pyc')
C_FILES := $(shell find hooks sim examples benchmarks tests msdump -name '*.[ch]' -o -name '*.cpp')
BIOME := npx --yes @biomejs/biome@2.6.11

.PHONY: demo test soak test-unprivileged sanitize test-aarch64 bench lint format wheels check-wheels clean bytecode

demo: $(VENV)/installed
	$(BIN)/msdump demo

test: bytecode
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile

soak: bytecode
	MSDUMP_TEST_KILLS=200 $(BIN)/pytest tests/faults

test-unprivileged: $(VENV)/installed
	VENV=$(VENV) tests/faults/unprivileged.sh

sanitize: $(VENV)/linters
	VENV=$(VENV) tests/faults/sanitize.sh address,undefined
	VENV=$(VENV) tests/faults/sanitize.sh thread

test-aarch64: ARCHITECTURES = aarch64
test-aarch64: wheels
	$(WHEEL_TOOLS)/bin/python -m tests.aarch64.run $(if $(CPU),--cpu $(CPU)) $(TESTS)

bench: bytecode
	$(BIN)/python -m benchmarks $(ROWS)

lint: $(VENV)/linters
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIOME) ci
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/cmake -S . -B build/lint -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	PATH="$(abspath $(BIN)):$$PATH" run-clang-tidy.py -p build/lint -quiet

format: $(VENV)/linters
	$(BIN)/ruff format
	$(BIOME) format --write
	@$(BIN)/clang-format -i $(C_FILES)

wheels: $(WHEEL_TOOLS)/installed
	$(WHEEL_TOOLS)/bin/python -m wheels.build $(ARCHITECTURES)

# Installs the wheels far from this folder, and uses them with no compiler.
check-wheels: wheels
	$(WHEEL_TOOLS)/bin/python -m tests.installed.check $(PLACES)

clean:
	rm -rf $(VENV) build dist

# As pip leaves a package. Where PYTHONDONTWRITEBYTECODE is set, every msdump command would compile itself anew.
bytecode: $(VENV)/installed
	$(BIN)/python -m compileall -q msdump tests/programs

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(BUILT_FROM) | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

$(VENV)/linters: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	touch $@ $(VENV)/installed

$(WHEEL_TOOLS)/installed: wheels/requirements.txt
	$(PYTHON) -m venv $(WHEEL_TOOLS)
	$(WHEEL_TOOLS)/bin/pip install --quiet --requirement $<
	touch $@
