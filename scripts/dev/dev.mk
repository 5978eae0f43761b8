# SPDX-License-Identifier: MIT
#
#   make deps         install the packages that building and testing need; FOR='lint vm' for others
#   make demo         run both tools on an example program
#   make lint         check layout, includes and warnings, and run clang-tidy and shellcheck
#   make format       lay the C files out as lint wants them
#   make test-fresh   make demo and make test, on a minimal Debian

FOR := workloads test install package

# $(call need,GROUPS) installs what is missing to build, and of those groups of packages.txt.
need = $(Q)scripts/dev/deps build libraries $(1)
# A make that starts after the packages are in, on all CPUs unless -j says otherwise.
submake = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

C_FILES := $(sort $(wildcard bpf/*.[ch] vmlinux/*.h user/*/*.[ch] user/*/*/*.[ch] \
	tests/*/*.[ch] tests/*/*.cc))
SHELL_FILES = $(shell grep -rlIE '^(\#!.*\b(ba)?sh|\#!.*bats|\# shellcheck shell=.*)$$' .ci scripts tests)
# clang-tidy's analyzer takes nine tenths of its time, so it can be kept to some of the files.
TIDIED := $(filter %.c %.cc,$(C_FILES))
ANALYZED := $(TIDIED)
TIDY_STAMPS = $(patsubst %,$(O)/tidy/%.analyzed,$(filter $(ANALYZED),$(TIDIED))) \
	$(patsubst %,$(O)/tidy/%.ok,$(filter-out $(ANALYZED),$(TIDIED)))

.PHONY: deps demo test-fresh lint format lint-format lint-includes lint-shell lint-tidy

deps:
	$(call need,$(FOR))

demo:
	$(call need,workloads)
	$(Q)+$(submake) all $(O)/workloads/event_loop
	$(Q)scripts/dev/as-root scripts/dev/demo $(O)

test-fresh:
	$(Q)scripts/dev/deps fresh
	$(Q)scripts/dev/as-root scripts/dev/fresh-debian demo test

lint:
	$(call need,workloads test lint)
	$(Q)+$(submake) -k -Otarget O=$(O)/lint WERROR=-Werror lint-format lint-includes lint-shell \
		all workloads lint-tidy

format:
	$(Q)clang-format -i $(C_FILES)

lint-format:
	$(Q)clang-format --dry-run -Werror $(C_FILES)

lint-includes:
	$(Q)scripts/dev/check-includes

lint-shell:
	$(Q)shellcheck -x -P SCRIPTDIR $(SHELL_FILES)

lint-tidy: $(TIDY_STAMPS)

# The compiler's warnings are among the checks, which covers the tests that lint does not build.
$(O)/tidy/%: TIDY_FLAGS = $(USER_CPPFLAGS) $(WARNINGS)
$(O)/tidy/tests/workloads/%: TIDY_FLAGS = $(if $(filter %.c,$<),-std=gnu11) -D_GNU_SOURCE
$(O)/tidy/bpf/%: TIDY_FLAGS = $(BPF_CPPFLAGS)
TIDY_INPUTS = .clang-tidy $(filter %.h,$(C_FILES)) | $(O)/libbttools.a

# $(call tidy,OPTIONS)
define tidy
$(call step,TIDY)
$(Q)clang-tidy --quiet $(1) $< -- $(TIDY_FLAGS) -fno-caret-diagnostics
$(Q)touch $@
endef

$(O)/tidy/%.analyzed: % $(TIDY_INPUTS)
	$(call tidy)

$(O)/tidy/%.ok: % $(TIDY_INPUTS)
	$(call tidy,'--checks=-clang-analyzer-*')
