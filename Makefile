PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Python sources are used in place. A change to any of these files needs another install.
BUILT_FROM := pyproject.toml CMakeLists.txt $(shell find hooks sim examples -type f -not -name '*.pyc')
C_FILES := $(shell find hooks sim examples benchmarks tests msdump -name '*.[ch]' -o -name '*.cpp')
BIOME := npx --yes @biomejs/biome@2.6.11

.PHONY: demo test soak test-unprivileged sanitize test-aarch64 bench lint format cross check-install clean bytecode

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

test-aarch64: | $(BIN)/python
	$(BIN)/python tests/aarch64/run.py $(if $(CPU),--cpu $(CPU)) $(TESTS)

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

cross: $(VENV)/linters
	$(BIN)/cmake -S . -B build/aarch64 -DCMAKE_BUILD_TYPE=Release -DMSDUMP_WERROR=ON \
		-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
		-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
	$(BIN)/cmake --build build/aarch64 --parallel 4

# Builds a wheel from the last commit through a git URL, and runs it far from this folder.
check-install:
	place=$$(mktemp -d) && trap 'rm -rf "$$place"' EXIT && cd "$$place" && \
	$(PYTHON) -m venv venv && \
	venv/bin/pip wheel --quiet --no-deps "git+file://$(CURDIR)" && \
	venv/bin/pip install --quiet --no-compile msdump-*.whl && \
	venv/bin/msdump demo

clean:
	rm -rf $(VENV) build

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
