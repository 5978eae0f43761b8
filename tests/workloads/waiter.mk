# SPDX-License-Identifier: MIT

$(O)/workloads/waiter: WORKLOAD_FLAGS := -fomit-frame-pointer -fno-optimize-sibling-calls \
	-Wno-missing-field-initializers

# Here wait_for_it() leaves by a jump through a pointer, which takes the kernel's return probe.
workloads: $(O)/workloads/waiter_jumping

$(O)/workloads/waiter_jumping: tests/workloads/waiter.c tests/workloads/threads.h
	$(call step,CC)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -pthread $(LDFLAGS) -o $@ $<
