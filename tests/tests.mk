# SPDX-License-Identifier: MIT
#
#   make test             the unit tests and the live tests; TESTS='tests/a.bats ...' for only those
#   make test-sanitized   the live tests, on tools built with ASan and UBSan
#   make test-compilers   builds with each of COMPILERS and tests that, and checks OLDEST_GLIBC
#   make test-pythons     tests --python on each of PYTHONS, from conda-forge

TESTS := tests
COMPILERS := clang-14 clang-19 clang-22
OLDEST_GLIBC := 2.34
PYTHONS := 3.11 3.12 3.13 3.14

# A workload that needs other flags sets WORKLOAD_FLAGS, or has a rule, in tests/workloads/*.mk.
WORKLOADS := $(patsubst tests/%.c,$(O)/%,$(wildcard tests/workloads/*.c))
UNIT_TESTS := $(patsubst tests/%.c,$(O)/%,$(wildcard tests/unit/*_test.c))
SANITIZED := O=$(O)/sanitized SANITIZE=1 CFLAGS='-O1 -g'

# $(call bats,BUILD[,ENVIRONMENT]) runs bats, as root, on the tools in that directory.
bats = scripts/dev/as-root env CI=$(CI) $(2) BUILD=$(abspath $(1)) WORKLOADS=$(abspath $(O))/workloads \
	bats --print-output-on-failure --timing

.PHONY: test test-sanitized test-compilers test-pythons workloads unit-programs unit-tests

test:
	$(call need,workloads test install package)
	$(Q)+$(submake) all workloads unit-tests $(O)/servers
	$(Q)$(call bats,$(O)) --filter-tags '!pmu' $(TESTS)

test-sanitized:
	$(call need,workloads test)
	$(Q)+$(submake) workloads $(O)/servers
	$(Q)+$(submake) $(SANITIZED) all
	$(Q)$(call bats,$(O)/sanitized) --filter-tags '!pmu,!unsanitized' $(TESTS)

test-compilers:
	$(call need,workloads test compilers)
	$(Q)+$(submake) workloads
	$(Q)+for cc in $(COMPILERS); do \
		$(submake) O=$(O)/$$cc CC=$$cc CLANG=$$cc WERROR=-Werror all && \
		$(call bats,$(O)/$$cc) tests/demo.bats && \
		$(call bats,$(O)/$$cc) --filter-tags smoke tests || exit; \
	done
	$(Q)+$(submake) all
	$(Q)scripts/dev/check-old-glibc $(OLDEST_GLIBC) gcc $(USER_CPPFLAGS) $(WARNINGS) $(USER_SOURCES)

# $(call with_python,VERSION,FILE[,ENVIRONMENT])
with_python = python=$$(scripts/dev/conda-python $(1)) && $(call bats,$(O),PYTHON="$$python" $(3)) $(2)

test-pythons:
	$(call need,workloads test)
	$(Q)+$(submake) all $(addprefix $(O)/workloads/,call_chain embed_python fake_python)
	$(Q)for version in $(PYTHONS); do $(call with_python,$$version,tests/python_frames.bats) || exit; done
	$(Q)$(call with_python,3.10,tests/pythons,WHAT='a Python older than 3.11')
	$(Q)$(call with_python,3.13t,tests/pythons,WHAT='a free-threaded Python 3.13')

workloads: $(WORKLOADS)

$(O)/workloads/%: tests/workloads/%.c $(wildcard tests/workloads/*.h)
	$(call step,CC)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -g -Wall -Wextra $(WERROR) -pthread $(LDFLAGS) \
		-o $@ $< $(WORKLOAD_FLAGS)

# Where apt cannot supply them, the tests look on PATH, and say what is missing.
$(O)/servers: scripts/dev/packages.txt
	$(call step,FETCH)
	-$(Q)scripts/dev/deps --unpack $@ servers && touch $@

unit-tests:
	$(Q)+$(submake) $(SANITIZED) unit-programs

unit-programs: $(UNIT_TESTS)

$(O)/unit/%: tests/unit/%.c $(wildcard tests/unit/*.h) $(O)/libbttools.a
	$(call step,CC)
	$(Q)$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $< $(O)/libbttools.a $(USER_LIBS)
