# A thin front for CMake and the test tools. Each goal first installs what it lacks.
BUILD := build
PREFIX := /usr/local
TOOLS := $(BUILD)/tools
# Debian's pytest, flake8 and mypy belong to Debian's Python.
PYTHON := /usr/bin/python3
export PATH := $(abspath $(TOOLS)/bin):$(PATH)
export DOTNET_NOLOGO := 1
export DOTNET_CLI_TELEMETRY_OPTOUT := 1

C_FILES = $(shell find examples include src tests -name '*.[ch]')
PYTHON_SCRIPTS = $(wildcard scripts/*.py)
SHELL_SCRIPTS = .ci/run $(filter-out $(PYTHON_SCRIPTS),$(wildcard scripts/*))
TIMED := scripts/timed

.PHONY: all install package demo test soak sanitize fuzz programs checked lint linters format bench clean
.NOTPARALLEL:

all:
	@scripts/install-missing build
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja
	@cmake --build $(BUILD)

install: all
	DESTDIR=$(DESTDIR) cmake --install $(BUILD) --prefix $(PREFIX)

package:
	@scripts/install-missing build package
	@test -f $(BUILD)/package/build.ninja || cmake -S . -B $(BUILD)/package -G Ninja \
		-DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE="-O2 -DNDEBUG" \
		-DCORSCOPE_SYSROOT=$(abspath $(TOOLS))/sysroot/x86_64-conda-linux-gnu/sysroot
	@cmake --build $(BUILD)/package --target packages
	@ls $(BUILD)/packages/*

MAKE_PROGRAMS = scripts/with-compiler-server \
	$(MAKE) --no-print-directory -j2 -f tests/programs/programs.mk BUILD=$(BUILD)

programs:
	@+$(MAKE_PROGRAMS) for-tests

demo: all
	@scripts/install-missing dotnet
	@for example in Anagrams Bookshop; do echo "Building examples/$$example..."; \
		dotnet publish examples/$$example -c Release -v quiet --disable-build-servers \
			--artifacts-path $(BUILD)/demo/obj -o $(BUILD)/demo || exit; done
	cd $(BUILD)/demo && ../corscope record -o Bookshop.corscope -- dotnet Bookshop.dll
	cd $(BUILD)/demo && ../corscope report Bookshop.corscope --by-route -o Bookshop.html
	@echo "Open the report: $(abspath $(BUILD)/demo/Bookshop.html)"

# With sanitizers, unit tests, and warnings as errors. `lint` and `test` may both be asking for it.
checked:
	@mkdir -p $(BUILD)
	@flock $(BUILD) sh -c 'test -f $(BUILD)/checked/build.ninja || \
		cmake -S . -B $(BUILD)/checked -G Ninja -DCORSCOPE_CHECKED=ON && cmake --build $(BUILD)/checked'

# The tests marked `alone` need idle cores, so they wait for a `make lint` that runs beside them.
WITH_THE_CORES = flock --close $(BUILD)/cores.lock

# Each run of pytest adds to this file what it deselected or skipped.
LEFT_OUT = $(abspath $(BUILD))/left-out.txt
PYTEST = env CORSCOPE_LEFT_OUT=$(LEFT_OUT) $(PYTHON) -m pytest tests/e2e

test:
	@$(TIMED) build $(MAKE) --no-print-directory all
	@$(TIMED) "test tools" scripts/install-missing dotnet node test
	@$(TIMED) "test programs" $(MAKE) --no-print-directory programs
	@$(TIMED) "checked build" $(MAKE) --no-print-directory checked
	@$(TIMED) "unit tests" env -C $(BUILD)/checked ctest -j2 --output-on-failure
	@$(TIMED) "page tests" npm test
	@: >$(LEFT_OUT)
	@$(TIMED) "end-to-end tests" $(PYTEST) -n 3 --dist loadgroup -m "not alone"
	@$(TIMED) "wait for idle cores" $(WITH_THE_CORES) true
	@$(WITH_THE_CORES) $(TIMED) "end-to-end tests on idle cores" $(PYTEST) -m alone
	@echo "== Left out"
	@sort -u $(LEFT_OUT)
	@echo 'Not run, because they take too long: `make soak`, `make fuzz` and `make sanitize`.'

SOAK_SECONDS := 1800

soak: all
	@scripts/install-missing dotnet test
	@+$(MAKE_PROGRAMS) for-soak
	CORSCOPE_SOAK_SECONDS=$(SOAK_SECONDS) CORSCOPE_TEST_SCALE=10 \
		$(PYTHON) -m pytest -n 13 --dist loadgroup -rP tests/e2e/test_soak.py

SANITIZED := allocations async_callers callbacks calls clients counters env events \
	exceptions exports gc gcdump harmlessness heap_checks jit locks memory native_alloc nettrace \
	open_requests push record_events report request_outputs requests routes series soak stacks \
	wall watch_values

sanitize: all
	@scripts/install-missing dotnet test
	@$(MAKE) --no-print-directory programs checked
	rm -rf $(BUILD)/sanitizers && mkdir $(BUILD)/sanitizers
	CORSCOPE_SANITIZER_LOGS=$(abspath $(BUILD))/sanitizers \
		$(PYTHON) -m pytest -n 3 -m "not alone" $(SANITIZED:%=tests/e2e/test_%.py); \
		status=$$?; ! grep -r . $(BUILD)/sanitizers && exit $$status

FUZZ_SECONDS := 600

fuzz:
	@scripts/install-missing build dotnet test fuzz
	@test -f $(BUILD)/fuzz/build.ninja || cmake -S . -B $(BUILD)/fuzz -G Ninja \
		-DCMAKE_C_COMPILER=clang -DCORSCOPE_CHECKED=ON -DCORSCOPE_FUZZ=ON
	@cmake --build $(BUILD)/fuzz --target fuzzer
	@+$(MAKE_PROGRAMS) for-tests
	$(PYTHON) tests/fuzz/run.py $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@$(TIMED) "lint tools" scripts/install-missing build node lint
	@mkdir -p $(BUILD)
	@$(WITH_THE_CORES) $(MAKE) --no-print-directory linters

# clang-tidy is last because it can use every core that the tests give up.
linters:
	@$(TIMED) "checked build" $(MAKE) --no-print-directory checked
	@$(TIMED) layers $(PYTHON) scripts/check_layers.py src $(BUILD)/checked
	@$(TIMED) platform $(PYTHON) scripts/check_platform.py src
	@$(TIMED) clang-format clang-format --dry-run --Werror $(C_FILES)
	@$(TIMED) black $(PYTHON) -m black --check --quiet --line-length 100 bench tests $(PYTHON_SCRIPTS)
	@$(TIMED) flake8 $(PYTHON) -m flake8 bench tests $(PYTHON_SCRIPTS)
	@$(TIMED) mypy $(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy bench $(PYTHON_SCRIPTS)
	@$(TIMED) shellcheck shellcheck $(SHELL_SCRIPTS)
	@$(TIMED) "eslint and tsc" npm run lint
	@printf '%s\n' $(filter %.c,$(C_FILES)) | \
		$(TIMED) clang-tidy xargs -P $$(nproc) -n 1 clang-tidy --quiet -p $(BUILD)/checked

# Twice, because clang-format 14 needs two passes over some function pointers.
format:
	clang-format -i $(C_FILES) && clang-format -i $(C_FILES)
	$(PYTHON) -m black --quiet --line-length 100 bench tests $(PYTHON_SCRIPTS)

bench: all
	@scripts/install-missing dotnet node bench
	@+$(MAKE_PROGRAMS) for-bench
	$(PYTHON) bench/bench.py $(BENCH_OPTIONS)

clean:
	rm -rf $(BUILD)
