# SPDX-License-Identifier: MIT

# Without the clones that -O2 makes.
$(O)/workloads/defined: WORKLOAD_FLAGS := -O1
