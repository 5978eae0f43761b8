# SPDX-License-Identifier: MIT
$(O)/workloads/stand_in_pmu: WORKLOAD_FLAGS := -shared -fPIC
