# The front door to CMake and the checks; docs/contributing.md describes each target.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
VENV ?= build/venv

export CMAKE_BUILD_PARALLEL_LEVEL = $(JOBS)
export CTEST_PARALLEL_LEVEL = $(JOBS)
export CMAKE_GENERATOR ?= $(if $(shell command -v ninja),Ninja,Unix Makefiles)

# The lists named test*, bench* and fuzz* are not needed to build.
lists = $(wildcard $(1:%=scripts/packages/%*.txt))
BUILD_PACKAGES = $(filter-out $(call lists,test bench fuzz),$(wildcard scripts/packages/*.txt))
cpu_has = $(shell grep -qsw $(1) /proc/cpuinfo && echo $(2))
KERNELS ?= baseline $(call cpu_has,avx2,avx2) $(call cpu_has,avx512vl,avx512)
BENCHMARKS ?= $(basename $(notdir $(shell grep -l '^if __name__' bench/*.py)))
FORMATS ?= $(notdir $(wildcard tests/fuzz/seeds/*))
FUZZ_SECONDS ?= 600

.PHONY: all demo test lint format test-c test-sanitizers test-cli test-python bench fuzz study install clean \
	build-tools test-tools checked
.NOTPARALLEL:

all: build-tools
	@cmake --preset release --log-level=WARNING >/dev/null
	@cmake --build --preset release

demo: all
	build/cofactor simulate tissue -o build/demo/tissue --force
	build/cofactor cocluster build/demo/tissue/data.csv --segments 7 --modules 8 \
		-o build/demo/result --force
	build/cofactor score build/demo/result --labels build/demo/tissue/pixels.csv
	@echo "The map is $(CURDIR)/build/demo/result/segments.png, and report.html beside it has all figures"
	@echo "The truth is $(CURDIR)/build/demo/tissue/truth.png"

test: test-c test-python test-cli test-sanitizers lint
	@echo "All checks passed."

test-c: checked
	@for kernels in $(KERNELS); do \
		echo "C tests with the $$kernels kernels"; \
		COFACTOR_KERNELS=$$kernels ctest --preset checked || exit; \
	done

test-cli: checked
	$(VENV)/bin/python -m pytest -q -rs tests

test-python: checked
	$(VENV)/bin/python -m pytest -q -rs python/tests

test-sanitizers: test-tools
	@cmake --preset sanitizers --log-level=WARNING >/dev/null
	@cmake --build --preset sanitizers
	ctest --preset sanitizers

lint: test-tools
	@cmake --preset checked --log-level=WARNING >/dev/null
	JOBS=$(JOBS) PATH="$(abspath $(VENV))/bin:$$PATH" scripts/lint.sh $(FILES)

format: test-tools
	PATH="$(abspath $(VENV))/bin:$$PATH" scripts/lint.sh --format $(FILES)

bench: checked
	@scripts/install-packages.sh $(call lists,bench)
	@scripts/install-python.sh $(VENV) $(wildcard bench/requirements*.txt)
	@for name in $(filter-out study,$(BENCHMARKS)); do $(VENV)/bin/python bench/$$name.py || exit; done

fuzz: build-tools
	@scripts/install-packages.sh $(call lists,fuzz)
	@cmake --preset fuzz --log-level=WARNING >/dev/null
	@cmake --build build/fuzz --target $(FORMATS:%=fuzz_%)
	@for format in $(FORMATS); do mkdir -p build/fuzz/$$format && build/fuzz/fuzz_$$format \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/fuzz/ -timeout=20 \
		-malloc_limit_mb=1000 build/fuzz/$$format tests/fuzz/seeds/$$format || exit; done

study: checked
	$(VENV)/bin/python bench/study.py $(STUDY)

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build

# The packaging tests take the core's objects from this build's cache.
checked: export CCACHE_BASEDIR = $(CURDIR)
checked: test-tools
	@cmake --preset checked -DCMAKE_C_COMPILER_LAUNCHER=ccache --log-level=WARNING >/dev/null
	@cmake --build --preset checked

build-tools:
	@scripts/install-packages.sh $(BUILD_PACKAGES)

test-tools: build-tools
	@scripts/install-packages.sh $(call lists,test)
	@scripts/install-python.sh $(VENV) $(wildcard tests/requirements*.txt)
