# SPDX-License-Identifier: MIT
# Functions as either compiler inlines and clones them, and Go with and without its symbols.

COPIES := $(addprefix $(O)/workloads/copies_,gcc_O0 gcc_O2 gcc_O3 clang_O2)
GO_WORKLOADS := $(addprefix $(O)/workloads/,goroutines goroutines_stripped parked preempted)

workloads: $(COPIES) $(GO_WORKLOADS) $(O)/workloads/loop_first

ifeq ($(ARCH),$(shell uname -m))
$(O)/workloads/copies_gcc_% $(O)/workloads/loop_first: COPIES_CC := gcc
$(O)/workloads/copies_clang_%: COPIES_CC := $(CLANG)
else
$(O)/workloads/copies_gcc_% $(O)/workloads/loop_first: COPIES_CC := $(ARCH)-linux-gnu-gcc
$(O)/workloads/copies_clang_%: COPIES_CC := $(CC) $(LDFLAGS)
endif

$(COPIES): tests/workloads/copies.c
	$(call step,CC)
	$(Q)$(COPIES_CC) -Wall -Wextra $(WERROR) -g -$(lastword $(subst _, ,$@)) -o $@ $<

$(O)/workloads/goroutines_stripped: GO_FLAGS := -ldflags='-s -w'

$(O)/workloads/goroutines $(O)/workloads/goroutines_stripped: tests/workloads/goroutines.go
$(O)/workloads/parked: tests/workloads/parked.go
$(O)/workloads/preempted: tests/workloads/preempted.go
$(GO_WORKLOADS):
	$(call step,GO)
	$(Q)GOCACHE=$${GOCACHE:-$(abspath $(O))/go-cache} CGO_ENABLED=0 \
		GOARCH=$(if $(filter x86_64,$(ARCH)),amd64,arm64) go build $(GO_FLAGS) -o $@ $^

# GNU as describes the functions of a source that has lines of its own.
$(O)/workloads/loop_first: tests/workloads/loop_first.S
	$(call step,AS)
	$(Q)$(COPIES_CC) -Wa,--gdwarf-4 -o $@ $<
