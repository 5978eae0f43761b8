# SPDX-License-Identifier: MIT

$(O)/workloads/load_all: WORKLOAD_FLAGS = -shared -fPIC -lbpf
