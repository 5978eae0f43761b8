# SPDX-License-Identifier: MIT

# Whichever linker is the default, no RELRO segment shadows the semaphore.
SUBJECT_FLAGS := -Wl,-z,norelro -Wno-missing-field-initializers

workloads: $(O)/workloads/subject_rebuilt

$(O)/workloads/subject: WORKLOAD_FLAGS := $(SUBJECT_FLAGS)
$(O)/workloads/subject_rebuilt: tests/workloads/subject.c
	$(call step,CC)
	$(Q)$(probed_cc) $< -DOTHER_BUILD $(SUBJECT_FLAGS)
