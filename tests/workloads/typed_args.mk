# SPDX-License-Identifier: MIT
# One program of two source files; the same unoptimised, without DWARF, and with a library.

TYPED_ARGS := $(O)/workloads/typed_args
TYPED_ARGS_BUILDS := $(addprefix $(TYPED_ARGS),_O0 _bare _shared)
SECOND_SOURCE := -x c tests/workloads/typed_args_library.inc

workloads: $(TYPED_ARGS_BUILDS)

$(TYPED_ARGS): WORKLOAD_FLAGS := -Wno-missing-field-initializers $(SECOND_SOURCE)
$(TYPED_ARGS)_O0: WORKLOAD_FLAGS := -O0 -g $(SECOND_SOURCE)
$(TYPED_ARGS)_bare: WORKLOAD_FLAGS := -O2 $(SECOND_SOURCE)
$(TYPED_ARGS)_shared: WORKLOAD_FLAGS := -O2 -g -fno-pie -no-pie -L$(O)/workloads -ltyped_args \
	-Wl,-rpath,'$$ORIGIN'
$(TYPED_ARGS)_shared: $(O)/workloads/libtyped_args.so
$(TYPED_ARGS): tests/workloads/typed_args_library.inc

$(TYPED_ARGS_BUILDS): tests/workloads/typed_args.c tests/workloads/typed_args_library.inc
	$(call step,CC)
	$(Q)$(CC) $(LDFLAGS) -o $@ $< $(WORKLOAD_FLAGS)

$(O)/workloads/libtyped_args.so: tests/workloads/typed_args_library.inc
	$(call step,CC)
	$(Q)$(CC) -O2 -g -shared -fPIC $(LDFLAGS) -o $@ $(SECOND_SOURCE)
