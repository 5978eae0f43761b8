# SPDX-License-Identifier: MIT

workloads: $(O)/workloads/generator.so

$(O)/workloads/generator.so: tests/workloads/generator.c
	$(call step,CC)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -shared -fPIC $(LDFLAGS) -o $@ $<
