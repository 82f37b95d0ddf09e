# A thin front for CMake and the test tools. Each goal first installs what it lacks.
BUILD := build
TOOLS := $(BUILD)/tools
# Debian's pytest, flake8 and mypy belong to Debian's Python.
PYTHON := /usr/bin/python3
export PATH := $(abspath $(TOOLS)/bin):$(PATH)
export DOTNET_NOLOGO := 1
export DOTNET_CLI_TELEMETRY_OPTOUT := 1

C_FILES = $(shell find include src tests -name '*.[ch]')

.PHONY: all demo test programs lint format bench clean
.NOTPARALLEL:

all:
	@scripts/install-missing build
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja
	@cmake --build $(BUILD)

include tests/programs/programs.mk

programs: $(TEST_PROGRAMS)

demo: all
	@scripts/install-missing dotnet
	@echo "Building examples/Anagrams..."
	@dotnet publish examples/Anagrams -c Release -v quiet --disable-build-servers \
		--artifacts-path $(BUILD)/demo/obj -o $(BUILD)/demo
	$(BUILD)/corscope record -o $(BUILD)/demo/Anagrams.html -- dotnet $(BUILD)/demo/Anagrams.dll
	@echo "Open the flame graph: $(abspath $(BUILD)/demo/Anagrams.html)"

$(BUILD)/checked/build.ninja:
	cmake -S . -B $(@D) -G Ninja -DCORSCOPE_CHECKED=ON

test: all
	@scripts/install-missing dotnet node test
	@$(MAKE) --no-print-directory $(BUILD)/checked/build.ninja programs
	cmake --build $(BUILD)/checked
	cd $(BUILD)/checked && ctest --output-on-failure
	npm test
	$(PYTHON) -m pytest

lint:
	@scripts/install-missing build node lint
	@$(MAKE) --no-print-directory $(BUILD)/checked/build.ninja
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	cmake --build $(BUILD)/checked
	@echo clang-tidy; printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P $$(nproc) -n 1 clang-tidy --quiet -p $(BUILD)/checked
	$(PYTHON) -m black --check --quiet --line-length 100 bench tests
	$(PYTHON) -m flake8 bench tests
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy bench
	shellcheck .ci/run scripts/*
	npm run lint

# Twice, because clang-format 14 needs two passes over some function pointers.
format:
	clang-format -i $(C_FILES) && clang-format -i $(C_FILES)
	$(PYTHON) -m black --quiet --line-length 100 bench tests

bench: all
	@scripts/install-missing dotnet bench
	@$(MAKE) --no-print-directory $(BENCH_PROGRAMS)
	$(PYTHON) bench/bench.py $(BENCH_OPTIONS)

clean:
	rm -rf $(BUILD)
