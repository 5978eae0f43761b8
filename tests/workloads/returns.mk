# SPDX-License-Identifier: MIT
# One program as either compiler makes it, and code that no compiler would make.

RETURNS := $(O)/workloads/returns
RETURNS_BUILDS := $(addprefix $(RETURNS)_,gcc_O0 gcc_O2 gcc_stripped clang_O0 clang_O2)

workloads: $(RETURNS_BUILDS) $(O)/workloads/tail_pointer_cancels

ifeq ($(ARCH),$(shell uname -m))
$(RETURNS)_gcc_%: RETURNS_CXX := g++
$(RETURNS)_clang_%: RETURNS_CXX := $(CLANG) --driver-mode=g++
else
$(RETURNS)_gcc_%: RETURNS_CXX := $(ARCH)-linux-gnu-g++
$(RETURNS)_clang_%: RETURNS_CXX := $(CXX) $(LDFLAGS)
endif
$(RETURNS)_%_O0: RETURNS_FLAGS := -O0
$(RETURNS)_%_O2: RETURNS_FLAGS := -O2
$(RETURNS)_gcc_stripped: RETURNS_FLAGS := -O2 -freorder-blocks-and-partition -s -rdynamic

$(RETURNS_BUILDS): tests/workloads/returns.cc
	$(call step,CXX)
	$(Q)$(RETURNS_CXX) -Wall -Wextra $(WERROR) -pthread $(RETURNS_FLAGS) -o $@ $<

$(O)/workloads/tail_pointer_cancels: tests/workloads/tail_pointer.c
	$(call step,CC)
	$(Q)$(CC) -O2 -Wall -Wextra $(WERROR) -pthread $(LDFLAGS) -DUSES=pthread_cancel -o $@ $<

unit-programs: $(O)/unit/list_exits \
	$(foreach arch,x86_64 aarch64,$(addprefix $(O)/unit/exits_$(arch),.so _stripped.so))

$(O)/unit/exits_%.so: tests/unit/exits_%.S tests/unit/exits.inc
	$(call step,AS)
	$(Q)$(CLANG) --target=$*-linux-gnu -fuse-ld=lld -nostdlib -shared -o $@ $<

$(O)/unit/exits_%_stripped.so: tests/unit/exits_%.S tests/unit/exits.inc
	$(call step,AS)
	$(Q)$(CLANG) --target=$*-linux-gnu -fuse-ld=lld -nostdlib -shared -s -o $@ $<
