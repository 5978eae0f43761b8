# SPDX-License-Identifier: MIT
# Functions with random signatures, as either compiler makes them. arguments.bats has the same numbers.

SIGNATURES := $(O)/workloads/signatures
SIGNATURES_BUILDS := $(addprefix $(SIGNATURES)_,gcc_O0 gcc_O2 clang_O0 clang_O2)

workloads: $(SIGNATURES_BUILDS)

ifeq ($(ARCH),$(shell uname -m))
$(SIGNATURES)_gcc_%: SIGNATURES_CC := gcc
$(SIGNATURES)_clang_%: SIGNATURES_CC := $(CLANG)
else
$(SIGNATURES)_gcc_%: SIGNATURES_CC := $(ARCH)-linux-gnu-gcc
$(SIGNATURES)_clang_%: SIGNATURES_CC := $(CC) $(LDFLAGS)
endif

$(SIGNATURES).c: tests/signatures.py
	$(call step,GEN)
	$(Q)python3 $< source 1 40 >$@

$(SIGNATURES_BUILDS): $(SIGNATURES).c
	$(call step,CC)
	$(Q)$(SIGNATURES_CC) -w -Wno-psabi -g -$(lastword $(subst _, ,$@)) -o $@ $<
